/** Finds the lag at which 16-bit audio best matches itself, by correlation and by peak difference. */
public final class PitchDetector implements Benchmark {
    private final int window = Harness.opaque(4003);
    private final int lags = Harness.opaque(181);
    private final short[] samples = new short[window + lags];
    private final int[] scores = new int[lags];

    PitchDetector() {
        Rng rng = new Rng(202);
        for (int i = 0; i < samples.length; i++) samples[i] = (short) (i % 73 * 12 - 430 + rng.below(200));
    }

    private static int correlation(short[] samples, int lag, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += samples[i] * samples[i + lag];
        return sum;
    }

    private static int peakDifference(short[] samples, int lag, int count) {
        int peak = 0;
        for (int i = 0; i < count; i++) peak = Math.max(peak, Math.abs(samples[i] - samples[i + lag]));
        return peak;
    }

    @Override
    public int run() {
        int best = 1;
        for (int lag = 1; lag < lags; lag++) {
            scores[lag] = correlation(samples, lag, window) - 1000 * peakDifference(samples, lag, window);
            if (scores[lag] > scores[best]) best = lag;
        }
        return best;
    }

    @Override
    public int drain() {
        return Checksum.drain(0, scores);
    }

    public static void main(String[] args) {
        Harness.measure("PitchDetector", new PitchDetector(), args);
    }
}
