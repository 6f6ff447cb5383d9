/** Runs the generated programs named by its arguments, printing a line for each, and holds what they share. */
public final class Driver {
    interface Program {
        long run();
    }

    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            Program program = (Program) Class.forName(name).getConstructor().newInstance();
            System.out.println(name.concat(" ").concat(Long.toHexString(program.run())));
        }
    }

    static long mix(long hash, long value) {
        return (Long.rotateLeft(hash, 7) ^ value) * 0x9E3779B97F4A7C15L;
    }

    static long mix(long hash, float value) {
        return mix(hash, Float.floatToIntBits(value));
    }

    static long mix(long hash, double value) {
        return mix(hash, Double.doubleToLongBits(value));
    }

    static long mix(long hash, boolean value) {
        return mix(hash, value ? 1 : 0);
    }

    static long mix(long hash, RuntimeException thrown) {
        return mix(hash, thrown.getClass().getName().hashCode());
    }

    static int sum(int... values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    static <T> T orElse(T value, T other) {
        return value != null ? value : other;
    }

    /** Seeded values, with many small ones and many at the edges of their types. */
    static final class Inputs {
        private static final long[] EDGES = {
            0, 1, -1, 127, -128, 255, 32767, -32768, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE, 0xFFFFFFFFL,
            1L << 32, Long.MAX_VALUE, Long.MIN_VALUE, 31,
        };
        private static final double[] REAL_EDGES = {
            0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE,
            Float.MIN_VALUE, 0x1p31,
        };
        private long state;

        Inputs(long seed) {
            state = seed;
        }

        private int bits(int count) {
            state = state * 0x5851F42D4C957F2DL + 0x14057B7EF767814FL;
            return (int) (state >>> 64 - count);
        }

        long nextLong() {
            return switch (bits(2)) {
                case 0 -> EDGES[bits(4)];
                case 1 -> bits(5) - 8;
                default -> (long) bits(32) << 32 ^ bits(32);
            };
        }

        double nextDouble() {
            return switch (bits(3)) {
                case 0 -> REAL_EDGES[bits(3)];
                case 1 -> Double.longBitsToDouble(nextLong());
                default -> bits(32) * 0x1.3p-20;
            };
        }

        boolean nextBoolean() {
            return bits(1) != 0;
        }

        int nextInt() {
            return (int) nextLong();
        }

        short nextShort() {
            return (short) nextLong();
        }

        char nextChar() {
            return (char) nextLong();
        }

        byte nextByte() {
            return (byte) nextLong();
        }

        float nextFloat() {
            return (float) nextDouble();
        }

        int[] ints(int length) {
            int[] values = new int[length];
            for (int i = 0; i < length; i++) values[i] = nextInt();
            return values;
        }

        long[] longs(int length) {
            long[] values = new long[length];
            for (int i = 0; i < length; i++) values[i] = nextLong();
            return values;
        }

        float[] floats(int length) {
            float[] values = new float[length];
            for (int i = 0; i < length; i++) values[i] = nextFloat();
            return values;
        }

        double[] doubles(int length) {
            double[] values = new double[length];
            for (int i = 0; i < length; i++) values[i] = nextDouble();
            return values;
        }

        byte[] bytes(int length) {
            byte[] values = new byte[length];
            for (int i = 0; i < length; i++) values[i] = nextByte();
            return values;
        }

        short[] shorts(int length) {
            short[] values = new short[length];
            for (int i = 0; i < length; i++) values[i] = nextShort();
            return values;
        }

        char[] chars(int length) {
            char[] values = new char[length];
            for (int i = 0; i < length; i++) values[i] = nextChar();
            return values;
        }

        boolean[] booleans(int length) {
            boolean[] values = new boolean[length];
            for (int i = 0; i < length; i++) values[i] = nextBoolean();
            return values;
        }
    }
}
