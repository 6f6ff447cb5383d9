import java.nio.ByteBuffer;

/** What `host.c` calls, and what calls it. */
public class Subject extends Parent {
    boolean z; byte b; char c; short s; int i; long j; float f; double d; Object l;
    static boolean Z; static byte B; static char C; static short S; static int I; static long J; static float F;
    static double D; static Object L;

    Subject(int i, double d) { this.i = i; this.d = d; }

    @Override String who() { return "subject " + i + " " + d; }

    boolean z(boolean x) { return !x; }
    byte b(byte x) { return (byte) -x; }
    char c(char x) { return (char) (x + 1); }
    short s(short x) { return (short) -x; }
    int i(int x) { return -x; }
    long j(long x) { return -x; }
    float f(float x) { return -x; }
    double d(double x) { return -x; }
    static boolean Z(boolean x) { return x; }
    static byte B(byte x) { return x; }
    static char C(char x) { return x; }
    static short S(short x) { return x; }
    static int I(int x) { return x; }
    static long J(long x) { return x; }
    static float F(float x) { return x; }
    static double D(double x) { return x; }

    /** Enough of both classes of argument to spill out of the registers of either machine. */
    static String many(int a, long b, float c, byte d, double e, long f, char g, Object h, double i, double j,
            double k, float l, double m, double n, double o, short p, long q, boolean r) {
        return java.util.List.of(a, b, c, d, e, f, (int) g, h, i, j, k, l, m, n, o, p, q, r).toString();
    }

    static native String manyInC(int a, long b, float c, byte d, double e, long f, char g, Object h, double i, double j,
            double k, float l, double m, double n, double o, short p, long q, boolean r);
    native float scaled(float factor);
    static native void fail(String message);
    static native int linked_in(int x);
    static native int linked_in(String[] x);

    static String callNatives() {
        System.loadLibrary("subject");
        String result = manyInC(1, 2L << 40, 3.5f, (byte) -4, 5.5, 6, '\uffff', "8", 9, 10, 11, 12, 13, 14, 15, (short) -16, -17, true);
        result += " " + new Subject(4, 0).scaled(1.5f) + " " + linked_in(20) + " " + linked_in(new String[3]);
        try {
            fail("from C");
        } catch (IllegalStateException e) {
            result += " " + e.getMessage() + " at " + e.getStackTrace()[0].getMethodName();
        }
        return result;
    }

    static void fill(ByteBuffer buffer) { buffer.put("direct".getBytes()); }
    static String threadName() { return Thread.currentThread().getName() + " " + Thread.currentThread().isDaemon(); }
    static void onExit() { Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran"))); }

    static byte[] bytesOfParent() throws Exception { return Subject.class.getResourceAsStream("Parent.class").readAllBytes(); }
    static ClassLoader newLoader() { return new ClassLoader(null) {}; }
}

class Parent {
    String who() { return "parent"; }
}
