// Walking stacks, here and in other threads; virtual threads, scoped values and shared arenas.
import java.lang.StackWalker.Option;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

public class StacksAndScopes {
    static final ScopedValue<String> USER = ScopedValue.newInstance();
    static final StackWalker CLASSES = StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE));

    static <T> T nested(int depth, Supplier<T> action) { return depth == 0 ? action.get() : nested(depth - 1, action); }

    static List<String> ownFrames() {
        return CLASSES.walk(frames -> frames.filter(frame -> frame.getDeclaringClass() == StacksAndScopes.class)
            .map(frame -> frame.getMethodName() + frame.getDescriptor() + ":" + frame.getLineNumber()).toList());
    }

    static class Callee {
        static Class<?> caller() { return CLASSES.getCallerClass(); }
    }

    static void walks() throws Throwable {
        System.out.println(nested(1, StacksAndScopes::ownFrames));
        long deep = nested(300, () -> StackWalker.getInstance(Option.DROP_METHOD_INFO).walk(frames -> frames.count()));
        System.out.println(deep);
        int inner = CLASSES.walk(frames -> frames.limit(2).mapToInt(frame -> ownFrames().size()).sum());
        System.out.println(inner);
        var method = Callee.class.getDeclaredMethod("caller");
        System.out.println(Callee.caller() + " " + method.invoke(null));
        System.out.println(MethodHandles.lookup().unreflect(method).invoke());
    }

    static void otherThread() throws InterruptedException {
        Thread parked = new Thread(() -> { while (!Thread.interrupted()) LockSupport.park(); });
        System.out.println(parked.getStackTrace().length);
        parked.start();
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println(Arrays.stream(parked.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        System.out.println(Thread.getAllStackTraces().get(parked)[0].isNativeMethod());
        parked.interrupt();
        parked.join();
        System.out.println(parked.getStackTrace().length);
    }

    static void virtualThread() throws InterruptedException {
        Thread virtual = Thread.ofVirtual().unstarted(() -> ScopedValue.where(USER, "outer").run(() -> {
            System.gc();
            System.out.println(ScopedValue.where(USER, "inner").call(USER::get) + " " + USER.get());
            System.out.println(Thread.currentThread().isVirtual() + " " + ownFrames().size());
            System.out.println(Thread.getAllStackTraces().containsKey(Thread.currentThread()));
        }));
        virtual.start();
        virtual.join();
        System.out.println(USER.isBound());
    }

    static void sharedArena() throws InterruptedException {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1 << 20, 8);
        CountDownLatch started = new CountDownLatch(1);
        Thread writer = new Thread(() -> {
            try {
                for (long value = 0; ; value++) {
                    segment.set(ValueLayout.JAVA_LONG_UNALIGNED, 3, value);
                    started.countDown();
                }
            } catch (IllegalStateException closed) {
                System.out.println(closed.getMessage());
            }
        });
        writer.start();
        started.await();
        arena.close();
        writer.join();
    }

    public static void main(String[] arguments) throws Throwable {
        walks();
        otherThread();
        virtualThread();
        sharedArena();
    }
}
