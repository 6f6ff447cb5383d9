import java.util.Arrays;

/** Schoolbook multiplication of long numbers, with 64-bit carries, and a 64-bit hash of the product. */
public final class BigMultiply implements Benchmark {
    private static final long LIMB = 0xFFFFFFFFL;

    private final int limbs = Harness.opaque(97);
    private final int rounds = Harness.opaque(53);
    private final Rng rng = new Rng(216);
    private final int[] left = rng.ints(limbs + rounds);
    private final int[] right = rng.ints(limbs);
    private final int[] product = new int[2 * limbs];

    private static void multiply(int[] product, int[] left, int from, int[] right, int limbs) {
        Arrays.fill(product, 0, limbs, 0);
        for (int i = 0; i < limbs; i++) {
            long factor = left[from + i] & LIMB, carry = 0;
            for (int j = 0; j < limbs; j++) {
                long sum = factor * (right[j] & LIMB) + (product[i + j] & LIMB) + carry;
                product[i + j] = (int) sum;
                carry = sum >>> 32;
            }
            product[i + limbs] = (int) carry;
        }
    }

    private static long digest(long hash, int[] product) {
        for (int limb : product) {
            hash = Long.rotateLeft(hash + (limb & LIMB) * 0xC2B2AE3D27D4EB4FL, 31) * 0x9E3779B185EBCA87L;
            hash ^= hash >>> 29;
        }
        return hash;
    }

    @Override
    public int run() {
        long hash = 0;
        for (int round = 0; round < rounds; round++) {
            multiply(product, left, round, right, limbs);
            hash = digest(hash, product) + Long.bitCount(hash);
        }
        return Checksum.mix(0, hash);
    }

    public static void main(String[] args) {
        Harness.measure("BigMultiply", new BigMultiply(), args);
    }
}
