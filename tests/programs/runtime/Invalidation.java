import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.concurrent.Semaphore;

/** Compiled frames that are deep in a stack, or in another thread, notice when what they assumed stops being true. */
public class Invalidation {
    static class Shape {
        long area() {
            return 1L << 40;
        }
    }

    static class Late extends Shape {
        @Override
        long area() {
            return 7;
        }
    }

    static class Signal {
        boolean isSet() {
            return false;
        }
    }

    static class SetSignal extends Signal {
        @Override
        boolean isSet() {
            return true;
        }
    }

    static Shape shape = new Shape();
    static volatile Signal signal = new Signal();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle NUMBER = SITE.dynamicInvoker();

    static long descend(int depth, Runnable atBottom) {
        if (depth == 0) {
            atBottom.run();
            return 0;
        }
        long[] local = {shape.area()};
        synchronized (local) {
            try {
                local[0] += descend(depth - 1, atBottom);
            } catch (IllegalStateException thrown) {
                if (depth % 4 != 0) throw thrown;
            }
            return local[0] + shape.area();
        }
    }

    static int twice(Runnable between) throws Throwable {
        int before = (int) NUMBER.invokeExact();
        between.run();
        return 100 * before + (int) NUMBER.invokeExact();
    }

    static <T> T make(String name, Class<T> type) {
        try {
            return type.cast(Class.forName(name).getDeclaredConstructor().newInstance());
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    public static void main(String[] args) throws Throwable {
        Runnable[] idle = {() -> {}, () -> {}, () -> {}, () -> {}};
        long total = 0;
        for (int i = 0; i < 10_000; i++) total += descend(10, idle[i & 3]) + twice(idle[i & 3]);
        System.out.println(total);
        System.out.println(descend(50, () -> {
            shape = make("Invalidation$Late", Shape.class);
            System.gc();
            throw new IllegalStateException();
        }));
        System.out.println(twice(() -> SITE.setTarget(MethodHandles.constant(int.class, 2))));

        Semaphore spinning = new Semaphore(0);
        Thread spinner = Thread.ofPlatform().start(() -> {
            for (long i = 0; !signal.isSet(); i++) {
                if (i % 500_000 == 0) spinning.release();
            }
        });
        spinning.acquire(4);
        signal = make("Invalidation$SetSignal", Signal.class);
        spinner.join();
        System.out.println("the spinner stopped");
    }
}
