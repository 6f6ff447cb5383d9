/** A cascade of floating-point biquad filters in transposed direct form II. */
public final class Equalizer implements Benchmark {
    private record Section(float b0, float b1, float b2, float a1, float a2) {
        void filter(float[] samples, int count) {
            float first = 0, second = 0;
            for (int i = 0; i < count; i++) {
                float in = samples[i];
                float out = b0 * in + first;
                first = b1 * in - a1 * out + second;
                second = b2 * in - a2 * out;
                samples[i] = out;
            }
        }
    }

    private final int length = Harness.opaque(30011);
    private final Section[] sections = new Section[Harness.opaque(10)];
    private final Rng rng = new Rng(211);
    private final float[] input = rng.floats(length);
    private final float[] output = new float[length];

    Equalizer() {
        for (int i = 0; i < sections.length; i++) {
            float[] random = rng.floats(4);
            sections[i] = new Section(0.75f, random[0] * 0.5f, random[1] * 0.25f, random[2] * 0.5f, random[3] * 0.25f);
        }
    }

    @Override
    public int run() {
        for (int i = 0; i < length; i++) output[i] = input[i] * 0.5f;
        for (Section section : sections) section.filter(output, length);
        return Checksum.mix(0, output[length - 1]);
    }

    @Override
    public int drain() {
        return Checksum.drain(0, output);
    }

    public static void main(String[] args) {
        Harness.measure("Equalizer", new Equalizer(), args);
    }
}
