/** A three-tap int8 convolution over time, with a filter for each channel, a bias and requantization. */
public final class DepthwiseConvolution implements Benchmark {
    private final int channels = Harness.opaque(520);
    private final int steps = Harness.opaque(499);
    private final Rng rng = new Rng(206);
    private final byte[] input = rng.bytes((steps + 2) * channels);
    private final byte[] weights = rng.bytes(3 * channels);
    private final short[] biases = rng.shorts(channels);
    private final byte[] output = new byte[steps * channels];

    private static void convolve(byte[] output, byte[] input, int row, byte[] weights, short[] biases, int channels) {
        for (int c = 0; c < channels; c++) {
            int sum = biases[c]
                    + input[row + c] * weights[c]
                    + input[row + channels + c] * weights[channels + c]
                    + input[row + 2 * channels + c] * weights[2 * channels + c];
            output[row + c] = (byte) Math.max(-128, Math.min(127, (sum + 128) >> 8));
        }
    }

    @Override
    public int run() {
        for (int step = 0; step < steps; step++) convolve(output, input, step * channels, weights, biases, channels);
        return output[channels];
    }

    @Override
    public int drain() {
        return Checksum.drain(0, output);
    }

    public static void main(String[] args) {
        Harness.measure("DepthwiseConvolution", new DepthwiseConvolution(), args);
    }
}
