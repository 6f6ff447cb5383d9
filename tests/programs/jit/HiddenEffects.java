// Operations that look removable or constant, and are not.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VolatileCallSite;
import java.util.concurrent.atomic.AtomicInteger;

public class HiddenEffects {
    static final int ROUNDS = 20_000;
    static final AtomicInteger finalized = new AtomicInteger();
    static final VolatileCallSite SITE = new VolatileCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static final class Mortal {
        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            finalized.incrementAndGet();
        }
    }

    static final class Holder {
        Object held;
    }

    static void dropOne() {
        new Mortal();
    }

    static int target() throws Throwable {
        return (int) INVOKER.invokeExact();
    }

    // The field is changed through another name, after the compiler has seen what was stored in it.
    static int changedBehindItsBack(int n) {
        Holder holder = new Holder();
        holder.held = new StringBuilder("old");
        Holder[] names = {new Holder(), holder};
        for (int i = 0; i < 2; i++) if (n >= ROUNDS - 10) names[i].held = "changed";
        return holder.held.toString().length();
    }

    public static void main(String[] args) throws Throwable {
        long sum = 0;
        for (int n = 0; n < ROUNDS; n++) {
            dropOne();
            if (n == ROUNDS - 100) SITE.setTarget(MethodHandles.constant(int.class, 1000));
            sum += target() + changedBehindItsBack(n);
        }
        for (int tries = 0; tries < 2_000 && finalized.get() < ROUNDS; tries++) {
            System.gc();
            Thread.sleep(20);
        }
        System.out.println(sum + " " + finalized.get());
    }
}
