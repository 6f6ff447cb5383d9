// C++ twin of ResidualAdd.java.
#include <algorithm>

#include "../../harness/harness.h"

namespace {

void add(int8_t* __restrict output, const int8_t* __restrict input, const int8_t* __restrict residuals,
         int count, int8_t scale, int8_t residualScale) {
  for (int i = 0; i < count; i++) {
    const int sum = (input[i] * scale + residuals[i] * residualScale + 32) >> 6;
    output[i] = int8_t(std::min(std::max(sum, 0), 96));
  }
}

struct ResidualAdd final : Benchmark {
  const int length = opaque(50177);
  const int offset = opaque(9);
  const int layers = opaque(8);
  Rng rng{205};
  std::vector<int8_t> input = rng.integers<int8_t>(length);
  std::vector<int8_t> residuals = rng.integers<int8_t>(offset * layers + length);
  std::vector<int8_t> output = std::vector<int8_t>(length * layers);

  int run() override {
    for (int layer = 0; layer < layers; layer++) {
      add(&output[layer * length], input.data(), &residuals[layer * offset], length, 40 + layer, 57 - layer);
    }
    return output[length];
  }

  int drain() override { return checksum::drain(0, output); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("ResidualAdd", ResidualAdd(), argc, argv);
}
