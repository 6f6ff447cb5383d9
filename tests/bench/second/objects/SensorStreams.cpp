// C++ twin of SensorStreams.java.
#include <algorithm>
#include <climits>
#include <ranges>

#include "../../harness/harness.h"

namespace {

struct Reading {
  int sensor, time, value;
};

struct Deviation {
  int time, amount;
};

struct Summary {
  int64_t count = 0, sum = 0;
  int min = INT_MAX, max = INT_MIN;

  void accept(int value) {
    count++;
    sum += value;
    min = std::min(min, value);
    max = std::max(max, value);
  }
};

struct SensorStreams final : Benchmark {
  const int sensors = opaque(8);
  std::vector<Reading> readings;

  SensorStreams() {
    Rng rng(221);
    for (int time = 0, count = opaque(20011); time < count; time++) {
      readings.push_back({rng.below(sensors), time, rng.below(1000)});
    }
  }

  int report(int sensor) const {
    Summary summary;
    auto own = readings | std::views::filter([=](const Reading& reading) { return reading.sensor == sensor; });
    for (const Reading& reading : own) summary.accept(reading.value);

    const int middle = (summary.min + summary.max) >> 1;
    auto deviations = readings | std::views::transform([=](const Reading& reading) {
                        return Deviation{reading.time, std::abs(reading.value - middle)};
                      });
    int outliers = 0;
    for (const Deviation deviation : deviations) {
      if (deviation.amount > 400 + sensor) outliers += deviation.time ^ deviation.amount;
    }
    return checksum::mix(outliers, summary.sum + summary.count);
  }

  int run() override {
    int hash = 0;
    for (int sensor = 0; sensor < sensors; sensor++) hash = checksum::mix(hash, report(sensor));
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("SensorStreams", SensorStreams(), argc, argv);
}
