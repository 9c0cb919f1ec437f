#include "tools/cli/kronecker.h"

#include <Random123/philox.h>

namespace edgeloam::cli {
namespace {

// A quadrant is chosen with chances 0.57, 0.19, 0.19 and 0.05, by 16 random bits.
constexpr auto kEndOfA = static_cast<unsigned>(0.57 * 65536);
constexpr auto kEndOfB = static_cast<unsigned>(0.76 * 65536);
constexpr auto kEndOfC = static_cast<unsigned>(0.95 * 65536);
constexpr int kLevelsPerBlock = 8;
constexpr std::uint64_t kPermutationBlock = UINT64_MAX;

philox2x64_ctr_t random_block(std::uint64_t seed, std::uint64_t number, std::uint64_t block) {
  return philox2x64_R(10, {{number, block}}, {{seed}});
}

}  // namespace

Kronecker::Kronecker(int scale, std::uint64_t seed) : scale_(scale), seed_(seed) {
  for (std::size_t i = 0; i < round_keys_.size(); ++i) {
    round_keys_[i] = random_block(seed, i, kPermutationBlock).v[0];
  }
}

std::pair<std::uint64_t, std::uint64_t> Kronecker::edge(std::uint64_t number) const {
  std::uint64_t source = 0;
  std::uint64_t target = 0;
  for (int block = 0; block * kLevelsPerBlock < scale_; ++block) {
    const philox2x64_ctr_t bits = random_block(seed_, number, block);
    for (int level = 0; level < kLevelsPerBlock; ++level) {
      const auto draw = static_cast<std::uint16_t>(bits.v[level / 4] >> (level % 4 * 16));
      const unsigned quadrant =
          unsigned{draw >= kEndOfA} + unsigned{draw >= kEndOfB} + unsigned{draw >= kEndOfC};
      source = source << 1 | quadrant >> 1;
      target = target << 1 | (quadrant & 1);
    }
  }
  return {permute(source), permute(target)};
}

// Each step is invertible on scale_ bits. The mask also drops the levels beyond the scale.
std::uint64_t Kronecker::permute(std::uint64_t id) const {
  const std::uint64_t mask = (std::uint64_t{1} << scale_) - 1;
  for (const std::uint64_t key : round_keys_) {
    id = (id * (key | 1) + (key >> 32)) & mask;
    id ^= id >> ((scale_ + 1) / 2);
  }
  return id;
}

}  // namespace edgeloam::cli
