// Each vectorizable shape at every length up to 300 and every alignment of each array, on overlapping ranges, and with
// an index that fails midway. The elements on both sides of the target range are checked after every call.
import java.util.Arrays;
import java.util.Random;

public class VectorEdges {
    static final int LONGEST = 300, VECTOR = 128;
    /** Room for three channels, a stencil's taps and any alignment. */
    static final int SIZE = 3 * LONGEST + 2 * VECTOR;

    static final class Buffers {
        final byte[] bytes = new byte[SIZE];
        final short[] shorts = new short[SIZE];
        final char[] chars = new char[SIZE];
        final int[] ints = new int[SIZE];

        void fill(Random random) {
            for (int i = 0; i < SIZE; i++) {
                ints[i] = random.nextInt();
                bytes[i] = (byte) (ints[i] >> 3);
                shorts[i] = (short) (ints[i] >> 7);
                chars[i] = (char) (ints[i] >> 13);
            }
        }

        int hash(int from, int to) {
            int hash = 0;
            for (int i = Math.max(from, 0); i < Math.min(to, SIZE); i++) {
                hash = hash * 31 + bytes[i] + shorts[i] + chars[i] + ints[i];
            }
            return hash;
        }
    }

    enum Shape {
        AVERAGE {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] out = to.bytes, in = from.bytes;
                for (int i = 0; i < n; i++) out[t + i] = (byte) (((out[t + i] & 0xFF) + (in[f + i] & 0xFF) + 1) >> 1);
                return 0;
            }
        },
        SATURATE {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                short[] out = to.shorts, in = from.shorts;
                for (int i = 0; i < n; i++) out[t + i] = (short) Math.max(-32768, Math.min(32767, out[t + i] + in[f + i]));
                return 0;
            }
        },
        WIDEN {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                int[] out = to.ints;
                short[] in = from.shorts;
                for (int i = 0; i < n; i++) out[t + i] += in[f + i] * (short) (f - 77);
                return 0;
            }
        },
        PACK {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] out = to.bytes;
                int[] in = from.ints;
                for (int i = 0; i < n; i++) out[t + i] = (byte) Math.min(255, Math.max(0, in[f + i] >> 22));
                return 0;
            }
        },
        SELECT {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                char[] out = to.chars, in = from.chars;
                for (int i = 0; i < n; i++) out[t + i] = in[f + i] > out[t + i] ? (char) (in[f + i] >>> 1) : (char) ~in[f + i];
                return 0;
            }
        },
        STENCIL {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] out = to.bytes, in = from.bytes;
                for (int i = 0; i < n; i++) {
                    out[t + i] = (byte) (((in[f + i] & 0xFF) + 2 * (in[f + i + 1] & 0xFF) + (in[f + i + 2] & 0xFF) + 2) >> 2);
                }
                return 0;
            }
        },
        STEREO {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                short[] out = to.shorts, in = from.shorts;
                for (int i = 0; i < n; i++) out[t + i] = (short) ((in[f + 2 * i] * 5 + in[f + 2 * i + 1] * 3) >> 3);
                return 0;
            }
        },
        RGB {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] out = to.bytes, in = from.bytes;
                for (int i = 0; i < n; i++) out[t + i] = (byte) ((in[f + 3 * i] + in[f + 3 * i + 1] * 6 + in[f + 3 * i + 2]) >> 3);
                return 0;
            }
        },
        DOT {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] left = to.bytes, right = from.bytes;
                int sum = 0;
                for (int i = 0; i < n; i++) sum += left[t + i] * right[f + i];
                return sum;
            }
        },
        DIFFERENCES {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                byte[] left = to.bytes, right = from.bytes;
                int sum = 0;
                for (int i = 0; i < n; i++) sum += Math.abs((left[t + i] & 0xFF) - (right[f + i] & 0xFF));
                return sum;
            }
        },
        EXTREMES {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                short[] left = to.shorts;
                int[] right = from.ints;
                int least = Integer.MAX_VALUE, most = Integer.MIN_VALUE;
                for (int i = 0; i < n; i++) {
                    least = Math.min(least, left[t + i]);
                    most = Math.max(most, right[f + i]);
                }
                return least ^ most;
            }
        },
        LIBRARY {
            int run(Buffers to, int t, Buffers from, int f, int n) {
                System.arraycopy(from.bytes, f, to.bytes, t, n);
                Arrays.fill(to.chars, t, t + n, (char) f);
                if (n > 0) to.bytes[t + f % n]++;
                return Arrays.mismatch(to.bytes, t, t + n, from.bytes, f, f + n);
            }
        };

        abstract int run(Buffers to, int t, Buffers from, int f, int n);
    }

    static int call(int hash, Shape shape, Buffers to, int t, Buffers from, int f, int n) {
        try {
            hash += shape.run(to, t, from, f, n);
        } catch (IndexOutOfBoundsException e) {
            hash = ~hash;
        }
        return hash * 31 + to.hash(t - 2, t + n + 2);
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        Buffers to = new Buffers(), from = new Buffers();
        for (Shape shape : Shape.values()) {
            int apart = 0, overlapping = 0, failing = 0;
            to.fill(random);
            from.fill(random);
            for (int n = LONGEST; n >= 0; n--) apart = call(apart, shape, to, 0, from, 0, n % 50 + 130);
            // The odd steps take each offset through every alignment.
            for (int n = 0; n <= LONGEST; n++) {
                apart = call(apart, shape, to, n * 37 % VECTOR, from, n * 59 % VECTOR, n);
                apart = call(apart, shape, to, SIZE - n, from, random.nextInt(VECTOR), n);
                if (n % 32 == 0) apart += to.hash(0, SIZE);
            }
            for (int distance = -VECTOR - 2; distance <= VECTOR + 2; distance++) {
                if (distance % 32 == 0) to.fill(random);
                overlapping = call(overlapping, shape, to, 140 + distance, to, 140, random.nextInt(LONGEST));
            }
            for (int fitting = -1; fitting < LONGEST; fitting += 13) {
                failing = call(failing, shape, to, SIZE - fitting, from, 5, LONGEST);
                failing = call(failing, shape, to, 5, from, SIZE - fitting, LONGEST);
            }
            System.out.println(shape + " " + apart + " " + overlapping + " " + (failing + to.hash(0, SIZE)));
        }
    }
}
