// C++ twin of Equalizer.java.
#include "../../harness/harness.h"

namespace {

struct Section {
  float b0, b1, b2, a1, a2;

  void filter(float* __restrict samples, int count) const {
    float first = 0, second = 0;
    for (int i = 0; i < count; i++) {
      const float in = samples[i];
      const float out = b0 * in + first;
      first = b1 * in - a1 * out + second;
      second = b2 * in - a2 * out;
      samples[i] = out;
    }
  }
};

void attenuate(float* __restrict output, const float* __restrict input, int count) {
  for (int i = 0; i < count; i++) output[i] = input[i] * 0.5f;
}

struct Equalizer final : Benchmark {
  const int length = opaque(30011);
  std::vector<Section> sections = std::vector<Section>(opaque(10));
  Rng rng{211};
  std::vector<float> input = rng.floats(length);
  std::vector<float> output = std::vector<float>(length);

  Equalizer() {
    for (Section& section : sections) {
      const std::vector<float> random = rng.floats(4);
      section = {0.75f, random[0] * 0.5f, random[1] * 0.25f, random[2] * 0.5f, random[3] * 0.25f};
    }
  }

  int run() override {
    attenuate(output.data(), input.data(), length);
    for (const Section& section : sections) section.filter(output.data(), length);
    return checksum::mix(0, output[length - 1]);
  }

  int drain() override { return checksum::drain(0, output); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("Equalizer", Equalizer(), argc, argv);
}
