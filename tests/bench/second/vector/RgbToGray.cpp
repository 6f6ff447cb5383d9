// C++ twin of RgbToGray.java.
#include "../../harness/harness.h"

namespace {

void convert(uint8_t* __restrict gray, const uint8_t* __restrict rgb, int count) {
  for (int x = 0; x < count; x++) {
    gray[x] = uint8_t((77 * rgb[3 * x] + 150 * rgb[3 * x + 1] + 29 * rgb[3 * x + 2] + 128) >> 8);
  }
}

struct RgbToGray final : Benchmark {
  const int width = opaque(1277);
  const int height = opaque(361);
  const int stride = opaque(3 * 1277 + 5);
  std::vector<uint8_t> rgb = Rng(203).integers<uint8_t>(stride * height);
  std::vector<uint8_t> gray = std::vector<uint8_t>(width * height);

  int run() override {
    for (int y = 0; y < height; y++) convert(&gray[y * width], &rgb[y * stride], width);
    return gray[width];
  }

  int drain() override { return checksum::drain(0, gray); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("RgbToGray", RgbToGray(), argc, argv);
}
