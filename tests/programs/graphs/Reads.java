// One method for each capability of read elimination, and for the cases in which a read has to stay.
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;

public class Reads {
    static final class Pair {
        int left, right;
        byte small;
        volatile int flag;
    }

    static final class Counter {
        static int total;
    }

    static Pair one = new Pair(), other = new Pair();
    static long[] longs = new long[8];
    static int[] table = {3, 1, 4, 1, 5, 9, 2, 6};

    static int probe(int n) {
        return table[n & 7];
    }

    // graph: 1 load Reads$Pair
    static int field(int n) {
        Pair pair = one;
        int before = pair.left;
        pair.right = probe(n);
        return before + pair.left * pair.right;
    }

    // graph: 0 load Reads$Pair
    static int narrowStoreIsForwarded(int n) {
        Pair pair = one;
        pair.small = (byte) (n * 3);
        return probe(n) + pair.small;
    }

    // graph: 1 load Long[]
    static int array(int n) {
        long[] values = longs;
        int at = n & 3;
        long before = values[at];
        values[at + 1] = before + probe(n);
        return (int) (values[at] + values[at + 1]);
    }

    // graph: 1 load Reads$Counter
    static int staticField(int n) {
        Counter.total += probe(n);
        Counter.total ^= probe(n + 1);
        return Counter.total;
    }

    // graph: 0 load Reads$Pair
    static int throughAMerge(int n) {
        Pair pair = one;
        if (n % 3 == 0) pair.left = probe(n);
        else pair.left = probe(n + 1) - n;
        return pair.left;
    }

    // graph: 1 load Reads$Pair
    static int acrossALoop(int n) {
        Pair pair = one;
        int sum = pair.left;
        for (int i = 0; i < (n & 7); i++) pair.right = sum += pair.left + probe(i);
        return sum + pair.left;
    }

    // graph: 2 load Reads$Pair
    static int aStoreThatMayAliasKeepsTheRead(int n) {
        Pair pair = one, maybeSame = (n & 1) == 0 ? one : other;
        int before = pair.left;
        maybeSame.left = probe(n);
        return before * 31 + pair.left;
    }

    // graph: 3 load Reads$Pair
    static int aVolatileReadKeepsTheRead(int n) {
        Pair pair = one;
        return pair.left + pair.flag + probe(n) + pair.left;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        // Through reflection, so that each method is compiled by itself and not only inlined here.
        Method[] shapes = Reads.class.getDeclaredMethods();
        Arrays.sort(shapes, Comparator.comparing(Method::getName));
        for (Method shape : shapes) {
            if (!shape.toString().matches("static int .*\\(int\\)")) continue;
            int hash = 0;
            for (int n = 0; n < 4_000; n++) hash = hash * 31 + (int) shape.invoke(null, n);
            System.out.println(shape.getName() + " " + hash);
        }
    }
}
