import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntUnaryOperator;

/** 32 threads allocate, lock, load classes and deoptimize, checking their invariants. Takes a number of seconds. */
final class Soak {
    private static final class Account {
        long balance = 1000;
    }

    private record Tree(Tree left, Tree right, int size) {
        static Tree of(int depth) {
            return depth == 0 ? null : new Tree(of(depth - 1), of(depth - 1), (1 << depth) - 1);
        }

        static int count(Tree tree) {
            return tree == null ? 0 : 1 + count(tree.left) + count(tree.right);
        }
    }

    private static final Account[] ACCOUNTS = new Account[16];
    private static final AtomicReferenceArray<Tree> TREES = new AtomicReferenceArray<>(256);
    /** Both halves always hold the same number. */
    private static final AtomicLong STEPS = new AtomicLong();
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle EVEN_NUMBER = SITE.dynamicInvoker();
    private static volatile IntUnaryOperator plugin;
    private static volatile boolean stop;

    private static void check(boolean holds, String invariant) {
        if (!holds) throw new AssertionError(invariant);
    }

    private static void step(int random) throws Throwable {
        int low = random >>> 8 & 7;
        Account from = ACCOUNTS[low];
        Account to = ACCOUNTS[low + 1 + (random >>> 12 & 7)];
        synchronized (from) {
            from.balance -= random >> 24;
            Tree old = TREES.getAndSet(random >>> 16 & 255, Tree.of(1 + low));
            check(old == null || Tree.count(old) == old.size(), "a tree is whole");
            synchronized (to) {
                check((int) EVEN_NUMBER.invokeExact() % 2 == 0, "the call site gives an even number");
                to.balance += random >> 24;
            }
        }
        check(plugin.applyAsInt(low) == 3 * low + 1, "the plug-in works");
        long steps = STEPS.addAndGet(0x1_0000_0001L);
        check((int) steps == (int) (steps >>> 32), "a long is not torn");
        if ((int) steps % 512 == 0) plugin = Plugins.load();
        if ((int) steps % 8192 == 0) SITE.setTarget(MethodHandles.constant(int.class, 2 * random));
    }

    private static void work(int random) {
        try {
            while (!stop) step(random = random * 1664525 + 1013904223);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < ACCOUNTS.length; i++) ACCOUNTS[i] = new Account();
        plugin = Plugins.load();
        Thread[] threads = new Thread[32];
        for (int i = 0; i < threads.length; i++) {
            int seed = i;
            threads[i] = Thread.ofPlatform().start(() -> work(seed));
        }
        for (int sample = 0; sample < 20; sample++) {
            Thread.sleep(Long.parseLong(args[0]) * 1000 / 20);
            Plugins.printMemory();
        }
        stop = true;
        for (Thread thread : threads) thread.join();
        long total = 0;
        for (Account account : ACCOUNTS) total += account.balance;
        check(total == 1000 * ACCOUNTS.length, "money is conserved");
    }
}
