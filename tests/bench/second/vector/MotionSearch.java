/** Estimates the global motion between two frames, by the sum of absolute differences at each shift. */
public final class MotionSearch implements Benchmark {
    private final int width = Harness.opaque(963);
    private final int height = Harness.opaque(58);
    private final int range = Harness.opaque(5);
    private final Rng rng = new Rng(204);
    private final byte[] previous = rng.bytes(width * height);
    private final byte[] current = rng.bytes(width * height);
    private final int[] costs = new int[range * range];

    private static int difference(byte[] left, int leftFrom, byte[] right, int rightFrom, int count) {
        int sum = 0;
        for (int x = 0; x < count; x++) sum += Math.abs((left[leftFrom + x] & 0xFF) - (right[rightFrom + x] & 0xFF));
        return sum;
    }

    @Override
    public int run() {
        int best = Integer.MAX_VALUE;
        for (int down = 0; down < range; down++) {
            for (int across = 0; across < range; across++) {
                int cost = 0;
                for (int y = 0; y < height - range; y++) {
                    cost += difference(current, y * width, previous, (y + down) * width + across, width - range);
                }
                costs[down * range + across] = cost;
                best = Math.min(best, cost);
            }
        }
        return best;
    }

    @Override
    public int drain() {
        return Checksum.drain(0, costs);
    }

    public static void main(String[] args) {
        Harness.measure("MotionSearch", new MotionSearch(), args);
    }
}
