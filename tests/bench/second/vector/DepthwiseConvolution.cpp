// C++ twin of DepthwiseConvolution.java.
#include <algorithm>

#include "../../harness/harness.h"

namespace {

void convolve(int8_t* __restrict output, const int8_t* __restrict input, const int8_t* __restrict weights,
              const int16_t* __restrict biases, int channels) {
  for (int c = 0; c < channels; c++) {
    const int sum = biases[c] + input[c] * weights[c] + input[channels + c] * weights[channels + c] +
                    input[2 * channels + c] * weights[2 * channels + c];
    output[c] = int8_t(std::max(-128, std::min(127, (sum + 128) >> 8)));
  }
}

struct DepthwiseConvolution final : Benchmark {
  const int channels = opaque(520);
  const int steps = opaque(499);
  Rng rng{206};
  std::vector<int8_t> input = rng.integers<int8_t>((steps + 2) * channels);
  std::vector<int8_t> weights = rng.integers<int8_t>(3 * channels);
  std::vector<int16_t> biases = rng.integers<int16_t>(channels);
  std::vector<int8_t> output = std::vector<int8_t>(steps * channels);

  int run() override {
    for (int step = 0; step < steps; step++) {
      convolve(&output[step * channels], &input[step * channels], weights.data(), biases.data(), channels);
    }
    return output[channels];
  }

  int drain() override { return checksum::drain(0, output); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("DepthwiseConvolution", DepthwiseConvolution(), argc, argv);
}
