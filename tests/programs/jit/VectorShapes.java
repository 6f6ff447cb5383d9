// Each shape of loop that the vectorizer takes, compiled on long runs and then given every length up to 300, all
// alignments, arrays that overlap, the very ends of arrays, and an index that fails midway.
public class VectorShapes {

    static final int LONGEST = 300, SIZE = 4 * LONGEST + 400;

    interface Kernel {
        long run(int to, int from, int count);
    }

    static byte[] b, b2;
    static short[] s, s2;
    static char[] c, c2;
    static int[] w, w2;
    static float[] f, f2;
    static short gain = -23170;
    static int shift = 3, level = 77;

    static int clamp(int value, int low, int high) {
        return Math.max(low, Math.min(high, value));
    }

    static void maps() {
        check("fill", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] = (byte) u; return 0; });
        check("copy", (t, u, n) -> { for (int i = 0; i < n; i++) f[t + i] = f2[u + i]; return 0; });
        check("shift down", (t, u, n) -> { for (int i = t; i < t + n; i++) s[i] = s[i + 1]; return 0; });
        check("far back", (t, u, n) -> { for (int i = t; i < t + n; i++) w[i + 40] = w[i] + 1; return 0; });
        check("bits", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] ^= ~b2[u + i] & 0x5A | 1; return 0; });
        check("byte product", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] *= b2[u + i] - 3; return 0; });
        check("word product", (t, u, n) -> { for (int i = 0; i < n; i++) w[t + i] = w[t + i] * w2[u + i] - level; return 0; });
        check("shifts", (t, u, n) -> {
            for (int i = 0; i < n; i++) w[t + i] = (w2[u + i] << shift) + (w2[u + i] >>> 5) + (w[t + i] >> w2[u + i]);
            return 0;
        });
        check("narrow shifts", (t, u, n) -> {
            for (int i = 0; i < n; i++) b[t + i] = (byte) ((b2[u + i] >> 2) + ((b[t + i] & 0xFF) >> 3) + (b2[u + i] >>> 27));
            return 0;
        });
        check("casts", (t, u, n) -> { for (int i = 0; i < n; i++) w[t + i] = (byte) w2[u + i] + (char) w[t + i]; return 0; });
        check("inflate", (t, u, n) -> { for (int i = 0; i < n; i++) c[t + i] = (char) (b2[u + i] & 0xFF); return 0; });
        check("compress", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] = (byte) c2[u + i]; return 0; });
        check("three widths", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                w[t + i] += b2[u + i] * s2[t + i];
                s[u + i] = (short) (w[t + i] >> 16);
                b[t + i + 1] = (byte) (w[t + i] >> 3);
            }
            return 0;
        });
        check("accumulate", (t, u, n) -> { for (int i = 0; i < n; i++) w[t + i] += s2[u + i] * gain; return 0; });
        check("mixed signs", (t, u, n) -> { for (int i = 0; i < n; i++) w[t + i] = c2[u + i] * s2[t + i] + c[u + i] * c2[t + i]; return 0; });
        check("stencil", (t, u, n) -> {
            for (int i = 0; i < n; i++) b[t + i] = (byte) ((b2[u + i] & 0xFF) + 2 * (b2[u + i + 1] & 0xFF) + (b2[u + i + 2] & 0xFF) + 2 >> 2);
            return 0;
        });
        check("sharpen", (t, u, n) -> {
            for (int i = 0; i < n; i++) b[t + i] = (byte) clamp(5 * (b2[u + i + 1] & 0xFF) - (b2[u + i] & 0xFF) - 3 * b2[u + i + 2], 0, 255);
            return 0;
        });
        check("fade", (t, u, n) -> { for (int i = 0; i < n; i++) s[t + i] = (short) (s2[u + i] * (3 * i + u) >> 9); return 0; });
        check("ramps", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                b[t + i] = (byte) (u - i);
                w[u + i] = t > u ? i : w2[t + i];
            }
            return 0;
        });
        check("taps", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                int sum = 0;
                for (int k = 0; k < 4; k++) sum += s2[u + i + k] * c2[k];
                w[t + i] = sum;
            }
            return 0;
        });
    }

    static void saturation() {
        check("add", (t, u, n) -> { for (int i = 0; i < n; i++) s[t + i] = (short) clamp(s[t + i] + s2[u + i], -32768, 32767); return 0; });
        check("subtract", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] = (byte) Math.max((b[t + i] & 0xFF) - (b2[u + i] & 0xFF), 0); return 0; });
        check("round", (t, u, n) -> { for (int i = 0; i < n; i++) s[t + i] = (short) clamp(s2[u + i] * gain + 4096 >> 13, -32768, 32767); return 0; });
        check("to char", (t, u, n) -> { for (int i = 0; i < n; i++) c[t + i] = (char) clamp(w2[u + i] >> 14, 0, 65535); return 0; });
        check("to byte", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] = (byte) clamp(w2[u + i] >> 23, -128, 127); return 0; });
        check("by branches", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                int value = s2[u + i] >> 6;
                if (value > 255) value = 255;
                else if (value < 0) value = 0;
                b[t + i] = (byte) value;
            }
            return 0;
        });
        check("average", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                b[t + i] = (byte) ((b[t + i] & 0xFF) + (b2[u + i] & 0xFF) + 1 >> 1);
                s[t + i] = (short) (s[t + i] + s2[u + i] >> 1);
            }
            return 0;
        });
        check("distance", (t, u, n) -> { for (int i = 0; i < n; i++) c[t + i] = (char) (Math.abs(s[t + i] - s2[u + i]) + Math.abs(b2[u + i])); return 0; });
    }

    static void conditions() {
        check("threshold", (t, u, n) -> { for (int i = 0; i < n; i++) b[t + i] = (byte) ((b2[u + i] & 0xFF) >= 130 ? 255 : 0); return 0; });
        check("masked", (t, u, n) -> { for (int i = 0; i < n; i++) if (s2[u + i] < 0) s[t + i] = 7; return 0; });
        check("wide mask", (t, u, n) -> { for (int i = 0; i < n; i++) if (w2[u + i] > level && b2[t + i] != 0) b[t + i] += 3; return 0; });
        check("either", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                if (c2[u + i] > 40000) w[t + i] = c2[u + i];
                else c[u + i] = (char) w2[t + i];
            }
            return 0;
        });
    }

    static void reductions() {
        check("sum", (t, u, n) -> { int sum = t; for (int i = 0; i < n; i++) sum += b2[u + i] + 3 * w2[t + i] - s2[u + i] + 1; return sum; });
        check("long sum", (t, u, n) -> { long sum = 1L << 40; for (int i = 0; i < n; i++) sum += c2[u + i]; return sum; });
        check("dot", (t, u, n) -> { int sum = 0; for (int i = 0; i < n; i++) sum += b[t + i] * b2[u + i] + (b[t + i] & 0xFF) * b2[t + i]; return sum; });
        check("energy", (t, u, n) -> { int sum = 0; for (int i = 0; i < n; i++) sum += s[t + i] * s2[u + i]; return sum; });
        check("differences", (t, u, n) -> { int sum = 0; for (int i = 0; i < n; i++) sum += Math.abs((b[t + i] & 0xFF) - (b2[u + i] & 0xFF)); return sum; });
        check("count", (t, u, n) -> { int count = 0; for (int i = 0; i < n; i++) if (b2[u + i] < -50) count++; return count; });
        check("extremes", (t, u, n) -> {
            int low = 9999, high = -9999, peak = 0;
            for (int i = 0; i < n; i++) {
                low = Math.min(low, s2[u + i]);
                if (w2[t + i] > high) high = w2[t + i];
                peak = Math.max(peak, b2[u + i] & 0xFF);
            }
            return low * 31L + high * 961L + peak;
        });
        check("folds", (t, u, n) -> {
            int parity = 1, any = 0, all = -1, i = 0;
            for (; i < n; i++) {
                parity ^= b2[u + i];
                any |= c2[u + i] & 0x8421;
                all &= s2[t + i] | 0x7FF0;
            }
            return ((parity * 31L + any) * 31 + all) * 31 + i;
        });
    }

    static void channels() {
        check("downmix", (t, u, n) -> { for (int i = 0; i < n; i++) s[t + i] = (short) (s2[u + 2 * i] - 3 * s2[u + 2 * i + 1] >> 2); return 0; });
        check("upmix", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                s[t + 2 * i] = s2[u + i];
                s[t + 2 * i + 1] = b2[u + i];
            }
            return 0;
        });
        check("swap pairs", (t, u, n) -> {
            for (int i = t; i < t + 2 * n; i += 2) {
                int first = w[i];
                w[i] = w[i + 1];
                w[i + 1] = first;
            }
            return 0;
        });
        check("luma", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                int at = u + 3 * i;
                b[t + i] = (byte) (77 * (b2[at] & 0xFF) + 150 * (b2[at + 1] & 0xFF) + 29 * (b2[at + 2] & 0xFF) + 128 >> 8);
            }
            return 0;
        });
        check("three channels", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                s[t + 3 * i] = (short) w2[u + 3 * i + 1];
                s[t + 3 * i + 1] = s2[u + 3 * i + 2];
                s[t + 3 * i + 2] = s2[u + 3 * i];
            }
            return 0;
        });
        check("drop alpha", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                b[t + 3 * i] = b2[u + 4 * i + 2];
                b[t + 3 * i + 1] = b2[u + 4 * i + 1];
                b[t + 3 * i + 2] = b2[u + 4 * i];
            }
            return 0;
        });
        check("unpack", (t, u, n) -> {
            for (int i = 0; i < n; i++) {
                b[t + 4 * i] = (byte) (w2[u + i] >> 24);
                b[t + 4 * i + 1] = (byte) (w2[u + i] >> 16);
                b[t + 4 * i + 2] = (byte) (w2[u + i] >> 8);
                b[t + 4 * i + 3] = (byte) w2[u + i];
            }
            return 0;
        });
    }

    static final byte[] BYTES = new byte[2 * SIZE];
    static final short[] SHORTS = new short[2 * SIZE];
    static final char[] CHARS = new char[2 * SIZE];
    static final int[] INTS = new int[2 * SIZE];
    static final float[] FLOATS = new float[2 * SIZE];

    static {
        int x = 12345;
        for (int i = 0; i < 2 * SIZE; i++) {
            x = x * 1103515245 + 12345;
            int edge = x >> 31 ^ Integer.MAX_VALUE * (x >> 20 & 1);
            INTS[i] = (x >> 9 & 7) == 0 ? edge : x ^ x >>> 15;
            BYTES[i] = (byte) (INTS[i] >> 24);
            SHORTS[i] = (short) (INTS[i] >> 16);
            CHARS[i] = (char) (INTS[i] >> 7);
            FLOATS[i] = INTS[i] / 7f;
        }
        b = new byte[SIZE];
        s = new short[SIZE];
        c = new char[SIZE];
        w = new int[SIZE];
        f = new float[SIZE];
    }

    static void separateSources() {
        b2 = java.util.Arrays.copyOfRange(BYTES, SIZE, 2 * SIZE);
        s2 = java.util.Arrays.copyOfRange(SHORTS, SIZE, 2 * SIZE);
        c2 = java.util.Arrays.copyOfRange(CHARS, SIZE, 2 * SIZE);
        w2 = java.util.Arrays.copyOfRange(INTS, SIZE, 2 * SIZE);
        f2 = java.util.Arrays.copyOfRange(FLOATS, SIZE, 2 * SIZE);
    }

    /** Hashes the targets, and gives them their first contents again. */
    static long drain(long hash) {
        for (int i = 0; i < SIZE; i++) hash = hash * 31 + (b[i] + 3 * s[i] + 5 * c[i] ^ w[i] ^ Float.floatToRawIntBits(f[i]));
        System.arraycopy(BYTES, 0, b, 0, SIZE);
        System.arraycopy(SHORTS, 0, s, 0, SIZE);
        System.arraycopy(CHARS, 0, c, 0, SIZE);
        System.arraycopy(INTS, 0, w, 0, SIZE);
        System.arraycopy(FLOATS, 0, f, 0, SIZE);
        return hash;
    }

    static long attempt(Kernel kernel, int to, int from, int count) {
        try {
            return drain(kernel.run(to, from, count));
        } catch (ArrayIndexOutOfBoundsException e) {
            return drain(-1);
        }
    }

    static void check(String name, Kernel kernel) {
        separateSources();
        for (int round = 0; round < 150; round++) kernel.run(round % 5, round % 7, LONGEST + 60);
        drain(0);
        long lengths = 0, overlaps = 0, edges = 0;
        for (int count = 0; count <= LONGEST; count++) lengths = lengths * 31 + drain(kernel.run(count * 37 % 128, count * 5 % 131, count));
        b2 = b;
        s2 = s;
        c2 = c;
        w2 = w;
        f2 = f;
        for (int distance : new int[] { 0, 1, -1, 2, -3, 31, -32, 64, -127, 128, 129 }) overlaps = overlaps * 31 + drain(kernel.run(130 + distance, 130, 257));
        separateSources();
        for (int past = -2; past <= 1; past++) edges = edges * 31 + attempt(kernel, SIZE - 200 + past, 0, 200) + attempt(kernel, 0, SIZE - 200 + past, 200);
        System.out.println(name + " " + lengths + " " + overlaps + " " + edges + " " + attempt(kernel, 3, SIZE - 100, 200));
    }

    public static void main(String[] args) {
        maps();
        saturation();
        conditions();
        reductions();
        channels();
    }
}
