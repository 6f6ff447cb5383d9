// C++ twin of ArithmeticCoder.java.
#include <algorithm>

#include "../../harness/harness.h"

namespace {

int encode(uint8_t* __restrict output, const uint8_t* __restrict input, int count,
           int16_t* __restrict chances) {
  uint32_t low = 0, high = ~0u;
  int size = 0;
  for (int i = 0; i < count; i++) {
    const int symbol = input[i];
    int context = 1;
    for (int shift = 7; shift >= 0; shift--) {
      const int bit = symbol >> shift & 1;
      const int chance = chances[context];
      const uint32_t middle = low + ((high - low) >> 12) * chance;
      if (bit) {
        high = middle;
        chances[context] = int16_t(chance + ((4096 - chance) >> 5));
      } else {
        low = middle + 1;
        chances[context] = int16_t(chance - (chance >> 5));
      }
      context = 2 * context + bit;
      while ((low ^ high) >> 24 == 0) {
        output[size++] = uint8_t(high >> 24);
        low <<= 8;
        high = high << 8 | 0xFF;
      }
    }
  }
  return size;
}

struct ArithmeticCoder final : Benchmark {
  const int length = opaque(20011);
  std::vector<uint8_t> input = std::vector<uint8_t>(length);
  std::vector<int16_t> chances = std::vector<int16_t>(256);
  std::vector<uint8_t> output = std::vector<uint8_t>(2 * length);

  ArithmeticCoder() {
    Rng rng(212);
    for (uint8_t& symbol : input) symbol = uint8_t(32 + rng.below(1 + rng.below(90)));
  }

  int run() override {
    std::ranges::fill(chances, 2048);
    return encode(output.data(), input.data(), length, chances.data());
  }

  int drain() override { return checksum::drain(0, output); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("ArithmeticCoder", ArithmeticCoder(), argc, argv);
}
