// C++ twin of BigMultiply.java.
#include <algorithm>
#include <span>

#include "../../harness/harness.h"

namespace {

void multiply(uint32_t* __restrict product, const uint32_t* __restrict left,
              const uint32_t* __restrict right, int limbs) {
  std::fill_n(product, limbs, 0);
  for (int i = 0; i < limbs; i++) {
    const uint64_t factor = left[i];
    uint64_t carry = 0;
    for (int j = 0; j < limbs; j++) {
      const uint64_t sum = factor * right[j] + product[i + j] + carry;
      product[i + j] = uint32_t(sum);
      carry = sum >> 32;
    }
    product[i + limbs] = uint32_t(carry);
  }
}

uint64_t digest(uint64_t hash, std::span<const uint32_t> product) {
  for (const uint32_t limb : product) {
    hash = std::rotl(hash + limb * 0xC2B2AE3D27D4EB4Full, 31) * 0x9E3779B185EBCA87ull;
    hash ^= hash >> 29;
  }
  return hash;
}

struct BigMultiply final : Benchmark {
  const int limbs = opaque(97);
  const int rounds = opaque(53);
  Rng rng{216};
  std::vector<uint32_t> left = rng.integers<uint32_t>(limbs + rounds);
  std::vector<uint32_t> right = rng.integers<uint32_t>(limbs);
  std::vector<uint32_t> product = std::vector<uint32_t>(2 * limbs);

  int run() override {
    uint64_t hash = 0;
    for (int round = 0; round < rounds; round++) {
      multiply(product.data(), &left[round], right.data(), limbs);
      hash = digest(hash, product) + std::popcount(hash);
    }
    return checksum::mix(0, int64_t(hash));
  }
};

}  // namespace

int main(int argc, char** argv) {
  return harness::measure("BigMultiply", BigMultiply(), argc, argv);
}
