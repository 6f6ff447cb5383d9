// C++ twin of TableSearch.java.
#include <span>

#include "../../harness/harness.h"

namespace {

constexpr int kSlotBits = 13;
constexpr int kSlotMask = (1 << kSlotBits) - 1;

// The index of the first entry that is not less than the key.
int bisect(std::span<const int> sorted, int key) {
  unsigned low = 0, high = sorted.size();
  while (low < high) {
    const unsigned middle = (low + high) >> 1;
    if (sorted[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The slot that holds the key, or else the empty one where it belongs.
int probe(const int* slots, int key) {
  int slot = key * 0x85EBCA6Bu >> (32 - kSlotBits);
  while (slots[slot] != 0 && slots[slot] != key) slot = (slot + 1) & kSlotMask;
  return slot;
}

struct TableSearch final : Benchmark {
  std::vector<int> sorted = std::vector<int>(opaque(5003));
  std::vector<int> slots = std::vector<int>(kSlotMask + 1);
  std::vector<int> queries = std::vector<int>(opaque(30011));

  TableSearch() {
    Rng rng(214);
    int key = 0;
    for (int& entry : sorted) {
      entry = key += 1 + rng.below(4);
      slots[probe(slots.data(), key)] = key;
    }
    for (int& query : queries) query = 1 + rng.below(key);
  }

  int run() override {
    int hash = 0;
    for (const int key : queries) hash = checksum::mix(hash, bisect(sorted, key) + probe(slots.data(), key));
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("TableSearch", TableSearch(), argc, argv);
}
