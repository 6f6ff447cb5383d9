// C++ twin of PitchDetector.java.
#include <algorithm>

#include "../../harness/harness.h"

namespace {

int correlation(const int16_t* samples, int lag, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum += samples[i] * samples[i + lag];
  return sum;
}

int peakDifference(const int16_t* samples, int lag, int count) {
  int peak = 0;
  for (int i = 0; i < count; i++) peak = std::max(peak, std::abs(samples[i] - samples[i + lag]));
  return peak;
}

struct PitchDetector final : Benchmark {
  const int window = opaque(4003);
  const int lags = opaque(181);
  std::vector<int16_t> samples = std::vector<int16_t>(window + lags);
  std::vector<int> scores = std::vector<int>(lags);

  PitchDetector() {
    Rng rng(202);
    for (int i = 0; i < window + lags; i++) samples[i] = int16_t(i % 73 * 12 - 430 + rng.below(200));
  }

  int run() override {
    int best = 1;
    for (int lag = 1; lag < lags; lag++) {
      scores[lag] = correlation(samples.data(), lag, window) -
                    1000 * peakDifference(samples.data(), lag, window);
      if (scores[lag] > scores[best]) best = lag;
    }
    return best;
  }

  int drain() override { return checksum::drain(0, scores); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("PitchDetector", PitchDetector(), argc, argv);
}
