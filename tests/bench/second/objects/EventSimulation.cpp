// C++ twin of EventSimulation.java.
#include <queue>

#include "../../harness/harness.h"

namespace {

struct Job {
  int id, arrived;
};

// A server finishes the job at the head of its line. No two events have the same time and server.
struct Event {
  int time, server;

  bool operator>(const Event& other) const { return time != other.time ? time > other.time : server > other.server; }
};

using Events = std::priority_queue<Event, std::vector<Event>, std::greater<>>;
using Lines = std::vector<std::queue<Job>>;

void arrive(Events& events, Lines& lines, Job job, Rng& rng) {
  const int server = rng.below(lines.size());
  if (lines[server].empty()) events.push({job.arrived + 1 + rng.below(100), server});
  lines[server].push(job);
}

struct EventSimulation final : Benchmark {
  const int serverCount = opaque(61);
  const int jobCount = opaque(200);
  const int eventCount = opaque(20011);

  int run() override {
    Rng rng(223);
    std::vector<Event> storage;
    storage.reserve(serverCount);
    Events events({}, std::move(storage));
    Lines lines(serverCount);
    for (int id = 0; id < jobCount; id++) arrive(events, lines, {id, 0}, rng);

    int hash = 0;
    for (int left = eventCount; left > 0; left--) {
      const Event event = events.top();
      events.pop();
      std::queue<Job>& line = lines[event.server];
      const Job done = line.front();
      line.pop();
      hash = checksum::mix(hash, done.id + event.time - done.arrived);
      if (!line.empty()) events.push({event.time + 1 + rng.below(100), event.server});
      arrive(events, lines, {done.id, event.time}, rng);
    }
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("EventSimulation", EventSimulation(), argc, argv);
}
