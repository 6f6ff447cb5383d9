// C++ twin of LinearSolver.java.
#include <algorithm>
#include <cmath>

#include "../../harness/harness.h"

namespace {

void subtract(float* __restrict row, const float* __restrict pivot, float factor, int from, int to) {
  for (int j = from; j < to; j++) row[j] -= factor * pivot[j];
}

struct LinearSolver final : Benchmark {
  const int size = opaque(131);
  // Each row ends with its right-hand side.
  std::vector<float> system = Rng(213).floats(size * (size + 1));
  std::vector<float> work = system;
  std::vector<float*> rows = std::vector<float*>(size);
  std::vector<float> solution = std::vector<float>(size);

  int run() override {
    const int n = size;
    std::ranges::copy(system, work.begin());
    for (int i = 0; i < n; i++) rows[i] = &work[i * (n + 1)];
    for (int k = 0; k < n; k++) {
      int best = k;
      for (int i = k + 1; i < n; i++) {
        if (std::abs(rows[i][k]) > std::abs(rows[best][k])) best = i;
      }
      std::swap(rows[k], rows[best]);
      const float* pivot = rows[k];
      for (int i = k + 1; i < n; i++) subtract(rows[i], pivot, rows[i][k] / pivot[k], k + 1, n + 1);
    }
    for (int i = n - 1; i >= 0; i--) {
      const float* row = rows[i];
      float rest = row[n];
      for (int j = i + 1; j < n; j++) rest -= row[j] * solution[j];
      solution[i] = rest / row[i];
    }
    return checksum::mix(0, solution[0]);
  }

  int drain() override { return checksum::drain(0, solution); }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("LinearSolver", LinearSolver(), argc, argv);
}
