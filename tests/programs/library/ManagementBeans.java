// The platform's beans: relations between their figures, and deadlocks on monitors and on locks.
// vm-options: -Dchosen=yes -Xmx64m
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.management.ObjectName;

public class ManagementBeans {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println(runtime.getInputArguments().contains("-Dchosen=yes") + " " + (runtime.getUptime() > 0));
        System.out.println(runtime.getPid() == ProcessHandle.current().pid());

        long before = collections();
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        System.out.println((collections() > before) + " " + (heap.getUsed() > 0 && heap.getMax() <= 64 << 20));
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream().allMatch(pool -> pool.getPeakUsage() != null));
        System.out.println(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 300);

        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.out.println((system.getTotalMemorySize() > 0) + " " + (system.getProcessCpuTime() > 0));
        System.out.println((THREADS.getCurrentThreadCpuTime() > 0) + " " + (THREADS.getPeakThreadCount() > 1));
        ThreadInfo main = THREADS.getThreadInfo(Thread.currentThread().threadId(), Integer.MAX_VALUE);
        System.out.println(main.getThreadState() + " " + List.of(main.getStackTrace()).getLast().getMethodName());
        deadlock();
        var server = ManagementFactory.getPlatformMBeanServer();
        System.out.println(server.getAttribute(new ObjectName("java.lang:type=Runtime"), "SpecVersion"));
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(bean -> bean.getCollectionCount()).sum();
    }

    static void deadlock() throws Exception {
        System.out.println(THREADS.findDeadlockedThreads());
        Object monitor = new Object();
        Lock lock = new ReentrantLock();
        Phaser bothHold = new Phaser(2);
        Thread.ofPlatform().daemon().name("first").start(() -> {
            synchronized (monitor) {
                bothHold.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        Thread.ofPlatform().daemon().name("second").start(() -> {
            lock.lock();
            bothHold.arriveAndAwaitAdvance();
            synchronized (monitor) {
                System.out.println("wrong: no deadlock");
            }
        });
        long[] ids;
        while ((ids = THREADS.findDeadlockedThreads()) == null) Thread.sleep(10);
        Arrays.sort(ids);
        for (ThreadInfo info : THREADS.getThreadInfo(ids)) {
            String awaited = info.getLockInfo().getClassName();
            System.out.println(info.getThreadName() + " " + info.getThreadState() + " " + awaited + " " + info.getLockOwnerName());
        }
        System.out.println(THREADS.findMonitorDeadlockedThreads());
    }
}
