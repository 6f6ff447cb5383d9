/** Mixes interleaved 16-bit stereo down to mono, with a Q14 gain for each channel and saturation. */
public final class StereoDownmix implements Benchmark {
    private final int frames = Harness.opaque(48017);
    private final int offset = Harness.opaque(6);
    private final int passes = Harness.opaque(8);
    private final short[] stereo = new Rng(201).shorts(offset + 2 * frames);
    private final short[] mono = new short[frames];

    private static void downmix(short[] mono, short[] stereo, int from, int frames, short left, short right) {
        for (int i = 0; i < frames; i++) {
            int sum = (stereo[from + 2 * i] * left + stereo[from + 2 * i + 1] * right + 8192) >> 14;
            mono[i] = (short) Math.max(-32768, Math.min(32767, sum));
        }
    }

    @Override
    public int run() {
        int hash = 0;
        for (int pass = 0; pass < passes; pass++) {
            downmix(mono, stereo, offset, frames, (short) (9000 + 700 * pass), (short) (15000 - 500 * pass));
            hash = Checksum.mix(hash, mono[1001 * pass]);
        }
        return hash;
    }

    @Override
    public int drain() {
        return Checksum.drain(0, mono);
    }

    public static void main(String[] args) {
        Harness.measure("StereoDownmix", new StereoDownmix(), args);
    }
}
