import java.util.Arrays;

// Range checks on neighbouring indices are merged, yet a failure comes at its own access, after the earlier stores.
public class MergedChecks {

    static void smear(int[] data, int at) {
        data[at] += 1;
        data[at + 2] += data[at];
        data[at - 1] += data[at + 2];
    }

    static int walk(int[] data, int at, int steps) {
        int sum = 0;
        for (; steps > 0; steps--) {
            data[at]++;
            sum += data[at + 1];
            at = (sum & 1) == 0 ? at + 2 : at - 1 & 3;
            if (at > 4) at = steps & 3;
        }
        return sum;
    }

    static void attempt(int length, int at) {
        int[] smeared = new int[length], walked = new int[length];
        try {
            smear(smeared, at);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.print(e.getMessage());
        }
        try {
            System.out.print(" " + walk(walked, at, 9));
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.print(" " + e.getMessage());
        }
        System.out.println(" " + Arrays.toString(smeared) + Arrays.toString(walked));
    }

    public static void main(String[] args) {
        int[] data = new int[8];
        int sum = 0;
        for (int round = 0; round < 30_000; round++) {
            smear(data, 1 + round % 5);
            sum += walk(data, round & 3, 6);
        }
        System.out.println(sum);
        for (int length : new int[] {3, 0, 1, 4, 8}) {
            for (int at : new int[] {2, 0, 1, -1, 6, 7, Integer.MAX_VALUE, Integer.MIN_VALUE}) attempt(length, at);
        }
    }
}
