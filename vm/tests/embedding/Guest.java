import java.io.*;
import java.lang.foreign.MemorySegment;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Phaser;

/** The plug-in that the tests of the embedding API drive. */
public class Guest extends Base {
    static int counter;
    static ByteBuffer kept;
    final String name;
    CharSequence note;

    Guest(String name) { this.name = name; }

    @Override String greet(String other) { return name + " greets " + other; }

    static double mix(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
        return (z ? 1 : 0) + b + c + s + i + j + (double) f + d;
    }

    static int divide(int a, int b) { return a / b; }
    static synchronized int count() { return ++counter; }
    static int recurse() { return recurse() + 1; }
    static void hoard() { for (List<Object> all = new ArrayList<>(); ; ) all.add(new byte[10_000]); }
    static void exit(int status) { System.exit(status); }
    static void echo() throws IOException { System.out.print(new String(System.in.readAllBytes()).toUpperCase()); }

    static native int sample(int channel);
    static native String label(Object value);
    static native Guest forge();
    native String describe();

    static String callHost(int channel) {
        try {
            return "got " + sample(channel);
        } catch (Throwable thrown) {
            return thrown.toString();
        }
    }

    static void negate(ByteBuffer buffer) {
        kept = buffer;
        for (int i = 0; i < buffer.limit(); i++) buffer.put(i, (byte) -buffer.get(i));
    }

    static byte peek() { return kept.get(0); }

    /** Never returns by itself, whatever is thrown at it. */
    static void resist(String how) {
        for (; ; ) {
            try {
                switch (how) {
                    case "loop" -> { for (; ; ) counter++; }
                    case "sleep" -> Thread.sleep(Long.MAX_VALUE);
                    case "read" -> Pipe.open().source().read(ByteBuffer.allocate(1));
                    case "deadlock" -> deadlock();
                    default -> { synchronized (how) { how.wait(); } }
                }
            } catch (Throwable ignored) {
            }
        }
    }

    static void deadlock() {
        Object one = new Object(), other = new Object();
        Phaser bothHold = new Phaser(2);
        new Thread(() -> lockBoth(other, one, bothHold)).start();
        lockBoth(one, other, bothHold);
    }

    static void lockBoth(Object first, Object second, Phaser bothHold) {
        synchronized (first) {
            bothHold.arriveAndAwaitAdvance();
            synchronized (second) { counter++; }
        }
    }

    static void leaveThingsBehind() throws IOException {
        Pipe.open();
        for (String how : new String[] {"sleep", "read", "wait"}) new Thread(() -> resist(how)).start();
    }

    static String read(String path) throws IOException { return new BufferedReader(new FileReader(path)).readLine(); }
    static void write(String path) throws IOException { Files.writeString(Path.of(path), "written"); }
    static void link(String path, String target) throws IOException { Files.createSymbolicLink(Path.of(path), Path.of(target)); }
    static void connect(int port) throws IOException { new Socket(InetAddress.getLoopbackAddress(), port).close(); }
    static int spawn() throws Exception { return new ProcessBuilder("sh", "-c", "exit 7").start().waitFor(); }
    static boolean seesEnvironment() { return System.getenv("PATH") != null; }
    static void loadUnsafe() throws Exception { Class.forName("sun.misc.Unsafe"); }
    static void reinterpret() { MemorySegment.NULL.reinterpret(8); }
}

class Base {
    String greet(String other) { return "nobody"; }
}
