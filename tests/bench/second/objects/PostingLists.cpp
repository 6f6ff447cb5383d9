// C++ twin of PostingLists.java.
#include <algorithm>
#include <climits>

#include "../../harness/harness.h"

namespace {

constexpr int kEnd = INT_MAX;

// Each cursor gives ascending documents, and then kEnd for ever.
struct Postings {
  const int *at, *end;

  int next() { return at != end ? *at++ : kEnd; }
};

template <class Left, class Right>
struct Union {
  Left left;
  Right right;
  int nextLeft = left.next(), nextRight = right.next();

  int next() {
    const int least = std::min(nextLeft, nextRight);
    if (nextLeft == least) nextLeft = left.next();
    if (nextRight == least) nextRight = right.next();
    return least;
  }
};

template <class Left, class Right>
struct Intersection {
  Left left;
  Right right;

  int next() {
    int fromLeft = left.next(), fromRight = right.next();
    while (fromLeft != fromRight) {
      if (fromLeft < fromRight) fromLeft = left.next();
      else fromRight = right.next();
    }
    return fromLeft;
  }
};

struct PostingLists final : Benchmark {
  std::vector<std::vector<int>> terms = std::vector<std::vector<int>>(opaque(42));

  PostingLists() {
    Rng rng(222);
    for (std::vector<int>& documents : terms) {
      const int gap = 4 + rng.below(20);
      for (int document = 0; document < 12000; document += 1 + rng.below(gap)) documents.push_back(document);
    }
  }

  Postings postings(int term) const { return {terms[term].data(), terms[term].data() + terms[term].size()}; }

  int search(int term) const {
    Intersection matches{postings(term), Union{postings(term + 1), postings(term + 2)}};
    int hash = 0;
    for (int document = matches.next(); document != kEnd; document = matches.next()) {
      hash = checksum::mix(hash, document);
    }
    return hash;
  }

  int run() override {
    int hash = 0;
    for (int term = 0; term + 2 < std::ssize(terms); term++) hash = checksum::mix(hash, search(term));
    return hash;
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("PostingLists", PostingLists(), argc, argv);
}
