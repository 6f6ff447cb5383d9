// C++ twin of StereoDownmix.java.
#include <algorithm>

#include "../../harness/harness.h"

namespace {

void downmix(int16_t* __restrict mono, const int16_t* __restrict stereo, int frames, int16_t left,
             int16_t right) {
  for (int i = 0; i < frames; i++) {
    const int sum = (stereo[2 * i] * left + stereo[2 * i + 1] * right + 8192) >> 14;
    mono[i] = int16_t(std::max(-32768, std::min(32767, sum)));
  }
}

struct StereoDownmix final : Benchmark {
  const int frames = opaque(48017);
  const int offset = opaque(6);
  const int passes = opaque(8);
  std::vector<int16_t> stereo = Rng(201).integers<int16_t>(offset + 2 * frames);
  std::vector<int16_t> mono = std::vector<int16_t>(frames);

  int run() override {
    int hash = 0;
    for (int pass = 0; pass < passes; pass++) {
      downmix(mono.data(), &stereo[offset], frames, 9000 + 700 * pass, 15000 - 500 * pass);
      hash = checksum::mix(hash, mono[1001 * pass]);
    }
    return hash;
  }

  int drain() override { return checksum::drain(0, mono); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("StereoDownmix", StereoDownmix(), argc, argv);
}
