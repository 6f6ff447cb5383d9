import java.util.Arrays;

// Expressions that become one instruction, each beside its near misses, and a switch for each strategy.
public class InstructionPatterns {

    static final long[] EDGES = {
        0, 1, -1, 7, 31, 32, 64, 127, -128, 255, 256, 511, -513, 32767, -32769, 65535, 1 << 20,
        Integer.MAX_VALUE, Integer.MIN_VALUE, 0xFFFFFFFFL, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE,
    };

    byte tiny;
    short small;
    int word;
    final byte[] bytes = {-128, -1, 0, 127};
    final short[] shorts = {-32768, -1, 0, 32767};

    static int[] accumulations(int a, int b, int c) {
        return new int[] {
            a + b * c, a - c * a, b + a * 37, b - a * -300, a * 21 + 5, a * c - 70000, b * -7, b * -700,
            a + (b << 3), a + (b << 9), c - (b >> 4), a & b >>> 7, a | c << 16, a ^ c >> 5, c ^ a >>> 31,
            a + (b << c), a - (b >> c), a | b >>> c, b ^ a << c, 5 << a, -40 << b, a & ~b, a | ~c,
            a ^ Integer.rotateLeft(b, 9), a - Integer.rotateRight(c, 3), Integer.rotateLeft(a, b),
        };
    }

    static int[] fields(int a, int b, int c) {
        return new int[] {
            a >> 5 & 63, a >> 28 & 255, b >>> 28 & 255, b >> 8 & 0xFFFF, a & 0xFFFFF, a << 7 >> 20, b << 7 >>> 7,
            c << 20 >> 7, (byte) (a >> 24), (short) (c >>> 17), (char) (b >> 16), a | 1 << 20, b & ~(1 << 20), c ^ 4096,
            Math.min(Math.max(a, -128), 127), Math.max(Math.min(b, 255), 0), Math.min(Math.max(c, -32768), 32767),
            Math.max(Math.min(a, 65535), 0), Math.min(Math.max(b, -127), 127), Integer.bitCount(c),
        };
    }

    static int[] choices(int a, int b, int c) {
        return new int[] {
            a == b ? 1 : 0, a != 700 ? 1 : 0, a < b ? 300 : -300, a <= c ? b : 9, b > 511 ? -1 : c,
            (a & 64) != 0 ? b + 1 : b, (a & 21) == 0 ? c : c ^ b, (b & 255) == 0 ? a : c, (a & b) != 0 ? c - a : c,
            Integer.compareUnsigned(a, 0) < 0 ? b : c, Integer.compareUnsigned(a, Integer.MIN_VALUE) >= 0 ? b : c,
            a < Integer.MIN_VALUE + 1 ? b : c, a < b & b < c ? 4 : 5, a >= b | b != c ? 6 : 7,
        };
    }

    static long[] wide(long x, long y, int a, int b) {
        long low = a & 0xFFFFFFFFL, high = b & 0xFFFFFFFFL;
        return new long[] {
            x + (long) a * b, y - (long) a * a, x + low * high, y - low * low, x * low, (long) b * y, x * 1000003,
            high << 32 | low, (x << 32) + a, x >>> 32, (int) (y >> 32), x >> 40 & 0xFFFFF, y >> 50 & 0xFFFFF,
            x ^ y << 13, y ^ x >>> 7, x ^ y >> 9, x - (y << a), x ^ y ^ low, x & ~y, Long.rotateLeft(x, a),
            x < 0 ? a : b, (long) a < b ? x : y, Math.multiplyHigh(x, y), Long.reverseBytes(x),
        };
    }

    int update(InstructionPatterns other, int a, int b) {
        tiny += a;
        small |= b;
        word -= a;
        other.tiny++;
        other.small -= 31;
        int old = word;
        other.word = b;
        word = old + 32;
        other.word &= a | 15;
        return (bytes[a & 3] & 0xFF) + (shorts[b & 3] & 0xFFFF) * (bytes[b & 3] & 0xFFFF) + tiny + small + word;
    }

    static int dense(int key) {
        return switch (key) {
            case -2, -1 -> 11;
            case 1 -> key * 13;
            case 2, 3, 4 -> key << 4;
            case 6 -> 17;
            case 7 -> key ^ 19;
            default -> -key;
        };
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -32769 -> 2;
            case -128 -> 3;
            case 0 -> 5;
            case 64 -> 8;
            case 511 -> 13;
            case 32767 -> 21;
            case 1 << 20 -> 34;
            case Integer.MAX_VALUE -> 55;
            default -> 89;
        };
    }

    static int clustered(int key) {
        return switch (key) {
            case -1, 0, 1 -> 1;
            case 31, 32 -> 2;
            case 255, 256 -> 3;
            case 65535 -> 4;
            case Integer.MAX_VALUE - 1, Integer.MAX_VALUE -> 5;
            default -> 6;
        };
    }

    static int masked(int key) {
        return switch (key & 7) {
            case 0 -> key + 3;
            case 1 -> key * 5;
            case 3 -> key >> 2;
            case 4 -> ~key;
            case 5 -> 77;
            default -> 0;
        };
    }

    static long seed = 1;

    static long operand() {
        seed = seed * 6364136223846793005L + 1442695040888963407L;
        int pick = (int) (seed >>> 58);
        return pick < EDGES.length ? EDGES[pick] : pick < 40 ? seed >> 60 : seed >> (pick & 15);
    }

    public static void main(String[] args) {
        InstructionPatterns first = new InstructionPatterns(), second = new InstructionPatterns();
        int[] hashes = new int[6];
        for (int round = 0; round < 30_000; round++) {
            long x = operand(), y = operand();
            int a = (int) operand(), b = (int) operand(), c = (int) operand();
            int[] results = {
                Arrays.hashCode(accumulations(a, b, c)),
                Arrays.hashCode(fields(a, b, c)),
                Arrays.hashCode(choices(a, b, c)),
                Arrays.hashCode(wide(x, y, a, b)),
                first.update(round % 3 == 0 ? first : second, a, b),
                dense(a) + 3 * sparse(b) + 7 * clustered(c) + 11 * masked(a),
            };
            for (int index = 0; index < hashes.length; index++) hashes[index] = hashes[index] * 1000003 + results[index];
        }
        System.out.println(Arrays.toString(hashes));
    }
}
