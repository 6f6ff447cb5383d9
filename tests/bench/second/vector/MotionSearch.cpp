// C++ twin of MotionSearch.java.
#include <algorithm>
#include <climits>

#include "../../harness/harness.h"

namespace {

int difference(const uint8_t* left, const uint8_t* right, int count) {
  int sum = 0;
  for (int x = 0; x < count; x++) sum += std::abs(left[x] - right[x]);
  return sum;
}

struct MotionSearch final : Benchmark {
  const int width = opaque(963);
  const int height = opaque(58);
  const int range = opaque(5);
  Rng rng{204};
  std::vector<uint8_t> previous = rng.integers<uint8_t>(width * height);
  std::vector<uint8_t> current = rng.integers<uint8_t>(width * height);
  std::vector<int> costs = std::vector<int>(range * range);

  int run() override {
    int best = INT_MAX;
    for (int down = 0; down < range; down++) {
      for (int across = 0; across < range; across++) {
        int cost = 0;
        for (int y = 0; y < height - range; y++) {
          cost += difference(&current[y * width], &previous[(y + down) * width + across], width - range);
        }
        costs[down * range + across] = cost;
        best = std::min(best, cost);
      }
    }
    return best;
  }

  int drain() override { return checksum::drain(0, costs); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("MotionSearch", MotionSearch(), argc, argv);
}
