import java.util.Arrays;

// System.arraycopy at every alignment and around each length at which it changes its method, overlapping or not.
public class ArrayCopies {

    static final int SIZE = 900;
    static final int[] LENGTHS = {0, 1, 2, 7, 13, 14, 15, 16, 17, 23, 24, 31, 100, 511, 512, 513, 640, 700};

    static final byte[][] BYTES = new byte[2][SIZE];
    static final char[][] CHARS = new char[2][SIZE];
    static final int[][] INTS = new int[2][SIZE];
    static final long[][] LONGS = new long[2][SIZE];

    static void copy(int from, int into, int to, int length) {
        System.arraycopy(BYTES[0], from, BYTES[into], to, length);
        System.arraycopy(CHARS[0], from, CHARS[into], to, length);
        System.arraycopy(INTS[0], from, INTS[into], to, length);
        System.arraycopy(LONGS[0], from, LONGS[into], to, length);
    }

    static void refill(int seed) {
        for (int index = 0; index < SIZE; index++) {
            long value = (index + seed) * 0x9E3779B97F4A7C15L >> 8;
            BYTES[0][index] = (byte) value;
            CHARS[0][index] = (char) value;
            INTS[0][index] = (int) value;
            LONGS[0][index] = value;
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 20_000; round++) copy(round & 3, round & 1, round & 6, round % 3);
        for (int length : LENGTHS) {
            int hash = 0;
            for (int from = 0; from < 8; from++) {
                refill(length + from);
                for (int to = 0; to < 9; to++) {
                    copy(from, 1, 17 * to, length);
                    copy(from + 2, 0, to, length);
                    hash = 31 * hash + Arrays.hashCode(BYTES[1]) + Arrays.hashCode(CHARS[1]);
                }
                hash = 31 * hash + Arrays.deepHashCode(new Object[] {BYTES, CHARS, INTS, LONGS});
            }
            System.out.println(length + " " + hash);
        }
    }
}
