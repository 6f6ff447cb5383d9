// Division and square roots, on operands whose results lie next to a rounding boundary or a whole number.
public class InlineDivision {

    static long seed = 88172645463325252L;

    static long next() {
        seed ^= seed << 13;
        seed ^= seed >>> 7;
        seed ^= seed << 17;
        return seed;
    }

    static int below(int limit) {
        return (int) (next() >>> 33) % limit;
    }

    /** Any magnitude, with powers of two and their neighbours common. */
    static long integer() {
        return switch (below(5)) {
            case 0 -> next() >> below(64);
            case 1 -> next() >>> below(64);
            case 2 -> (1L << below(64)) + below(5) - 2;
            case 3 -> -(1L << below(64)) + below(3) - 1;
            default -> next();
        };
    }

    /** Mostly of moderate size; sometimes at the ends of the range, or of the range that is divided inline. */
    static double real() {
        long exponent = switch (below(12)) {
            case 0 -> below(2048);
            case 1 -> (below(4) - 2) & 2047;
            case 2 -> (below(2) == 0 ? 510 : 1530) + below(8);
            default -> 1000 + below(50);
        };
        long sign = below(8) == 0 ? Long.MIN_VALUE : 0;
        return Double.longBitsToDouble(sign | exponent << 52 | integer() << below(2) * below(52) & (1L << 52) - 1);
    }

    static double nudge(double value) {
        return Double.longBitsToDouble(Double.doubleToLongBits(value) + below(5) - 2);
    }

    static void divide(long a, long b, double x, double y, long[] hashes) {
        if (b != 0 && (int) b != 0) {
            mix(hashes, 0, (int) a / (int) b);
            mix(hashes, 1, (int) a % (int) b);
            mix(hashes, 2, (short) a / (int) b + (char) a % (int) b);
            mix(hashes, 3, a / b);
            mix(hashes, 4, a % b);
        }
        mix(hashes, 5, Float.floatToIntBits(Float.intBitsToFloat((int) a) / Float.intBitsToFloat((int) b)));
        mix(hashes, 6, Float.floatToIntBits((float) Math.sqrt(Float.intBitsToFloat((int) a))));
        mix(hashes, 7, Double.doubleToLongBits(x / y));
        mix(hashes, 8, Double.doubleToLongBits(Math.sqrt(x)));
        mix(hashes, 9, Double.doubleToLongBits(x * x) + Double.doubleToLongBits(x * y));
    }

    static void mix(long[] hashes, int index, long value) {
        hashes[index] = Long.rotateLeft(hashes[index], 5) * 31 + value;
    }

    public static void main(String[] args) {
        String[] names = "int/ int% short long/ long% float/ floatRoot double/ doubleRoot double*".split(" ");
        long[] hashes = new long[names.length];
        for (int round = 0; round < 60_000; round++) {
            long a = integer(), b = integer();
            double x = real(), y = real();
            switch (round % 4) {
                case 0 -> {
                    a = (a >> below(64)) * b + below(3) - 1;
                    x = nudge(x * y);
                }
                case 1 -> x = nudge(y * y);
                case 2 -> x = nudge(y * Math.nextUp(y));
                default -> {}
            }
            divide(a, b, x, y, hashes);
        }
        for (int index = 0; index < names.length; index++) System.out.println(names[index] + " " + hashes[index]);
    }
}
