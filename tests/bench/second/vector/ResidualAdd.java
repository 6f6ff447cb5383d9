/** Adds int8 tensors of different scales, then applies a clipped ReLU, as a residual network does. */
public final class ResidualAdd implements Benchmark {
    private final int length = Harness.opaque(50177);
    private final int offset = Harness.opaque(9);
    private final int layers = Harness.opaque(8);
    private final Rng rng = new Rng(205);
    private final byte[] input = rng.bytes(length);
    private final byte[] residuals = rng.bytes(offset * layers + length);
    private final byte[] output = new byte[length * layers];

    private static void add(byte[] output, int to, byte[] input, byte[] residuals, int from, int count, byte scale,
            byte residualScale) {
        for (int i = 0; i < count; i++) {
            int sum = (input[i] * scale + residuals[from + i] * residualScale + 32) >> 6;
            output[to + i] = (byte) Math.min(Math.max(sum, 0), 96);
        }
    }

    @Override
    public int run() {
        for (int layer = 0; layer < layers; layer++) {
            add(output, layer * length, input, residuals, layer * offset, length, (byte) (40 + layer), (byte) (57 - layer));
        }
        return output[length];
    }

    @Override
    public int drain() {
        return Checksum.drain(0, output);
    }

    public static void main(String[] args) {
        Harness.measure("ResidualAdd", new ResidualAdd(), args);
    }
}
