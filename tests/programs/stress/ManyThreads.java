// args: 3
// vm-options: -Xmx32m
// For some seconds, 32 threads allocate, lock, load classes and invalidate each other's compiled code, checking
// invariants as they go. The resident size goes to standard error.
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntUnaryOperator;

public class ManyThreads {
    static final int THREADS = 32;
    static final long BOTH_HALVES = 0x1_0000_0001L;

    record Tree(int seed, int[] payload, Tree left, Tree right) {
        static Tree grow(int seed, int depth) {
            if (depth == 0) return null;
            return new Tree(seed, new int[] {~seed}, grow(seed * 3, depth - 1), grow(seed * 5 + 1, depth - 1));
        }

        boolean isGrownFrom(int expected) {
            return seed == expected && payload[0] == ~seed
                    && (left == null || left.isGrownFrom(seed * 3) && right.isGrownFrom(seed * 5 + 1));
        }
    }

    static final class Account {
        long balance;
    }

    /** Defined again and again, so that call sites keep meeting classes that they have not seen. */
    public static final class Doubler implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return 2 * value;
        }
    }

    static final class Loader extends ClassLoader {
        IntUnaryOperator instantiate(byte[] bytes) throws ReflectiveOperationException {
            return (IntUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static final AtomicReferenceArray<Tree> forest = new AtomicReferenceArray<>(512);
    static final Account[] accounts = {new Account(), new Account(), new Account(), new Account(), new Account()};
    static final ConcurrentHashMap<Integer, Long> tallies = new ConcurrentHashMap<>();
    static final ReentrantLock lock = new ReentrantLock();
    static final AtomicLong rounds = new AtomicLong();
    static long lockedRounds;
    static volatile long twinHalves;
    static volatile IntUnaryOperator doubler = new Doubler();
    static volatile boolean stopping;
    static volatile Throwable failure;

    static void require(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void round(Random random, byte[] doublerBytes) throws ReflectiveOperationException {
        int value = random.nextInt();
        Tree old = forest.getAndSet(random.nextInt(forest.length()), Tree.grow(value, 5));
        require(old == null || old.isGrownFrom(old.seed), "a tree changed");

        int first = random.nextInt(accounts.length - 1);
        Account from = accounts[first], to = accounts[random.nextInt(first + 1, accounts.length)];
        synchronized (from) {
            synchronized (to) {
                from.balance -= value;
                require(doubler.applyAsInt(value) == value + value, "a call went wrong");
                to.balance += value;
            }
        }
        lock.lock();
        try {
            lockedRounds++;
        } finally {
            lock.unlock();
        }
        tallies.merge(value & 63, 1L, Long::sum);
        twinHalves = (value & 0xFFFFFFFFL) * BOTH_HALVES;
        long seen = twinHalves;
        require((int) seen == (int) (seen >> 32), "a volatile long was torn");
        if (rounds.incrementAndGet() % 500 == 0) doubler = new Loader().instantiate(doublerBytes);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        byte[] doublerBytes;
        try (InputStream in = ManyThreads.class.getResourceAsStream("ManyThreads$Doubler.class")) {
            doublerBytes = in.readAllBytes();
        }
        List<Thread> threads = new ArrayList<>();
        for (int seed = 0; seed < THREADS; seed++) {
            Random random = new Random(seed);
            threads.add(Thread.ofPlatform().start(() -> {
                try {
                    do round(random, doublerBytes);
                    while (!stopping);
                } catch (Throwable thrown) {
                    failure = thrown;
                }
            }));
        }
        for (int tenth = 0; tenth < 10; tenth++) {
            Thread.sleep(100L * Integer.parseInt(args[0]));
            for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
                if (line.startsWith("VmRSS")) System.err.println(line + " after " + rounds + " rounds");
            }
        }
        stopping = true;
        for (Thread thread : threads) thread.join();

        long balance = 0, tallied = 0;
        for (Account account : accounts) balance += account.balance;
        for (long tally : tallies.values()) tallied += tally;
        System.out.println("failure: " + failure + ", balance: " + balance);
        System.out.println("rounds lost: " + (rounds.get() - lockedRounds) + " and " + (rounds.get() - tallied));
    }
}
