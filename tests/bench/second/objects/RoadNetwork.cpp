// C++ twin of RoadNetwork.java.
#include <queue>

#include "../../harness/harness.h"

namespace {

struct Town;

struct Road {
  Town* to;
  int length;
};

struct Town {
  std::vector<Road> roads;
  int distance = 0;
  bool queued = false;
};

struct RoadNetwork final : Benchmark {
  const int sources = opaque(12);
  std::vector<Town> towns = std::vector<Town>(opaque(2003));

  RoadNetwork() {
    Rng rng(224);
    for (Town& town : towns) {
      for (int left = 2 + rng.below(7); left > 0; left--) {
        town.roads.push_back({&towns[rng.below(towns.size())], 1 + rng.below(100)});
      }
    }
  }

  int totalDistance(Town& source) {
    for (Town& town : towns) town.distance = 1 << 20;
    source.distance = 0;
    std::queue<Town*> pending;
    pending.push(&source);
    while (!pending.empty()) {
      Town& town = *pending.front();
      pending.pop();
      town.queued = false;
      for (const Road road : town.roads) {
        const int distance = town.distance + road.length;
        if (distance >= road.to->distance) continue;
        road.to->distance = distance;
        if (!road.to->queued) pending.push(road.to);
        road.to->queued = true;
      }
    }
    int total = 0;
    for (const Town& town : towns) total += town.distance;
    return total;
  }

  int run() override {
    int hash = 0;
    for (int source = 0; source < sources; source++) hash = checksum::mix(hash, totalDistance(towns[source]));
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("RoadNetwork", RoadNetwork(), argc, argv);
}
