// C++ twin of SpellChecker.java.
#include <algorithm>
#include <climits>
#include <string>

#include "../../harness/harness.h"

namespace {

constexpr int kLongest = 24;

int distance(std::string_view from, std::string_view to, int* __restrict row) {
  const int height = from.size(), width = to.size();
  for (int j = 0; j <= width; j++) row[j] = j;
  for (int i = 0; i < height; i++) {
    const char letter = from[i];
    int diagonal = i, left = i + 1;
    for (int j = 0; j < width; j++) {
      const int above = row[j + 1];
      left = std::min(std::min(left, above) + 1, diagonal + (letter != to[j]));
      row[j + 1] = left;
      diagonal = above;
    }
  }
  return row[width];
}

struct SpellChecker final : Benchmark {
  Rng rng{215};
  std::vector<std::string> dictionary = words(opaque(151));
  std::vector<std::string> queries = words(opaque(13));

  std::vector<std::string> words(int count) {
    std::vector<std::string> result(count);
    for (std::string& word : result) {
      word.resize(5 + rng.below(kLongest - 4));
      for (char& letter : word) letter = char('a' + rng.below(9));
    }
    return result;
  }

  int run() override {
    int hash = 0, row[kLongest + 1];
    for (const std::string& query : queries) {
      int nearest = INT_MAX;
      for (int i = 0; i < std::ssize(dictionary); i++) {
        nearest = std::min(nearest, distance(query, dictionary[i], row) << 16 | i);
      }
      hash = checksum::mix(hash, nearest);
    }
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("SpellChecker", SpellChecker(), argc, argv);
}
