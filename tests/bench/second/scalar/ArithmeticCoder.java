import java.util.Arrays;

/** Compresses bytes with an adaptive binary arithmetic coder, modelling each bit by those before it. */
public final class ArithmeticCoder implements Benchmark {
    private final int length = Harness.opaque(20011);
    private final byte[] input = new byte[length];
    private final short[] chances = new short[256];
    private final byte[] output = new byte[2 * length];

    ArithmeticCoder() {
        Rng rng = new Rng(212);
        for (int i = 0; i < length; i++) input[i] = (byte) (32 + rng.below(1 + rng.below(90)));
    }

    private static int encode(byte[] output, byte[] input, int count, short[] chances) {
        int low = 0, high = -1, size = 0;
        for (int i = 0; i < count; i++) {
            int symbol = input[i], context = 1;
            for (int shift = 7; shift >= 0; shift--) {
                int bit = symbol >> shift & 1;
                int chance = chances[context];
                int middle = low + ((high - low) >>> 12) * chance;
                if (bit != 0) {
                    high = middle;
                    chances[context] = (short) (chance + ((4096 - chance) >> 5));
                } else {
                    low = middle + 1;
                    chances[context] = (short) (chance - (chance >> 5));
                }
                context = 2 * context + bit;
                while ((low ^ high) >>> 24 == 0) {
                    output[size++] = (byte) (high >>> 24);
                    low <<= 8;
                    high = high << 8 | 0xFF;
                }
            }
        }
        return size;
    }

    @Override
    public int run() {
        Arrays.fill(chances, (short) 2048);
        return encode(output, input, length, chances);
    }

    @Override
    public int drain() {
        return Checksum.drain(0, output);
    }

    public static void main(String[] args) {
        Harness.measure("ArithmeticCoder", new ArithmeticCoder(), args);
    }
}
