/** Converts rows of interleaved 8-bit RGB to luma, with the weights of BT.601. */
public final class RgbToGray implements Benchmark {
    private final int width = Harness.opaque(1277);
    private final int height = Harness.opaque(361);
    private final int stride = Harness.opaque(3 * 1277 + 5);
    private final byte[] rgb = new Rng(203).bytes(stride * height);
    private final byte[] gray = new byte[width * height];

    private static void convert(byte[] gray, int to, byte[] rgb, int from, int count) {
        for (int x = 0; x < count; x++) {
            int red = rgb[from + 3 * x] & 0xFF;
            int green = rgb[from + 3 * x + 1] & 0xFF;
            int blue = rgb[from + 3 * x + 2] & 0xFF;
            gray[to + x] = (byte) ((77 * red + 150 * green + 29 * blue + 128) >> 8);
        }
    }

    @Override
    public int run() {
        for (int y = 0; y < height; y++) convert(gray, y * width, rgb, y * stride, width);
        return gray[width] & 0xFF;
    }

    @Override
    public int drain() {
        return Checksum.drain(0, gray);
    }

    public static void main(String[] args) {
        Harness.measure("RgbToGray", new RgbToGray(), args);
    }
}
