/** The Java side of the benchmark of calls between Rust and Java. */
public final class Crossings {
    static native int addInHost(int a, int b);

    static int add(int a, int b) {
        return a + b;
    }

    static int callHost(int times) {
        int sum = 0;
        for (int i = 0; i < times; i++) sum = addInHost(sum, i);
        return sum;
    }
}
