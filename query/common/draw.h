// The sampling rule, for every device. A draw depends on what is asked and on nothing else, and
// golden vectors in the tests pin it: changing anything here changes users' samples.
#pragma once

#include <cstdint>

#include "query/common/host_device.h"

namespace edgeloam::query {

enum class Purpose : std::uint8_t {
  kNeighbors = 0,
  kShuffle = 1,
  kNegatives = 2,
  kWalks = 3,
  kRuns = 4,
  kRows = 5
};

/// What a group of draws is for.
struct Stream {
  std::uint64_t random_seed = 0;
  std::uint32_t epoch = 0;
  Purpose purpose = Purpose::kNeighbors;
  std::uint64_t batch = 0;
  std::uint8_t hop = 0;  ///< From 0.
  std::uint16_t edge_type = 0;
};

using StreamKey = std::uint64_t;

inline constexpr std::uint32_t kPhiloxLowStep = 0x9E37'79B9;
inline constexpr std::uint32_t kPhiloxHighStep = 0xBB67'AE85;
inline constexpr std::uint32_t kPhiloxFirstFactor = 0xD251'1F53;
inline constexpr std::uint32_t kPhiloxSecondFactor = 0xCD9E'8D57;

struct PhiloxBlock {
  std::uint32_t v[4];  // NOLINT(modernize-avoid-c-arrays): kernels use it too
};

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw.
EDGELOAM_HOST_DEVICE PhiloxBlock philox(std::uint64_t key, PhiloxBlock block) {
  auto low_key = static_cast<std::uint32_t>(key);
  auto high_key = static_cast<std::uint32_t>(key >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round, low_key += kPhiloxLowStep, high_key += kPhiloxHighStep) {
    const std::uint64_t first = std::uint64_t{kPhiloxFirstFactor} * block.v[0];
    const std::uint64_t second = std::uint64_t{kPhiloxSecondFactor} * block.v[2];
    block = {{static_cast<std::uint32_t>(second >> 32) ^ block.v[1] ^ low_key,
              static_cast<std::uint32_t>(second),
              static_cast<std::uint32_t>(first >> 32) ^ block.v[3] ^ high_key,
              static_cast<std::uint32_t>(first)}};
  }
  return block;
}

/// Folds a stream into one Philox key, which is all of it that a device needs.
EDGELOAM_HOST_DEVICE StreamKey key_of(const Stream& stream) {
  const std::uint32_t tags = static_cast<std::uint32_t>(stream.purpose) << 24 |
                             std::uint32_t{stream.hop} << 16 | stream.edge_type;
  const PhiloxBlock words =
      philox(stream.random_seed, {{stream.epoch, static_cast<std::uint32_t>(stream.batch),
                                   static_cast<std::uint32_t>(stream.batch >> 32), tags}});
  return std::uint64_t{words.v[1]} << 32 | words.v[0];
}

/// One vertex's draws in a stream. Draw d is word d % 4 for the counter (vertex, d / 4, attempt,
/// slot). `slot` tells apart seeds that are sampled apart, and is 0 otherwise.
class Draws {
 public:
  EDGELOAM_HOST_DEVICE Draws(StreamKey key, std::uint32_t vertex, std::uint32_t slot = 0)
      : key_(key), vertex_(vertex), slot_(slot) {}

  /// How many draws were made, or skipped.
  EDGELOAM_HOST_DEVICE std::uint32_t count() const { return number_; }
  EDGELOAM_HOST_DEVICE void skip_to(std::uint32_t number) {
    number_ = number;
    if (number_ % 4 != 0) words_ = block(0);
  }

  /// The next draw: uniform below `bound`, by Lemire's multiply and reject. A rejection raises the
  /// attempt and not the draw's number, so devices can make draws in any order.
  EDGELOAM_HOST_DEVICE std::uint32_t below(std::uint32_t bound) {
    if (number_ % 4 == 0) words_ = block(0);
    std::uint64_t product = std::uint64_t{words_.v[number_ % 4]} * bound;
    if (static_cast<std::uint32_t>(product) < bound) product = remove_bias(product, bound);
    ++number_;
    return static_cast<std::uint32_t>(product >> 32);
  }

  /// The same for a bound of 64 bits, from the next two words, low one first. Requires that all of
  /// the vertex's draws are wide.
  EDGELOAM_HOST_DEVICE std::uint64_t wide_below(std::uint64_t bound) {
    const auto product_of = [&](const PhiloxBlock& words) {
      return __uint128_t{std::uint64_t{words.v[number_ % 4 + 1]} << 32 | words.v[number_ % 4]} *
             bound;
    };
    if (number_ % 4 == 0) words_ = block(0);
    __uint128_t product = product_of(words_);
    for (std::uint32_t attempt = 1; static_cast<std::uint64_t>(product) < bound &&
                                    static_cast<std::uint64_t>(product) < (0 - bound) % bound;
         ++attempt)
      product = product_of(block(attempt));
    number_ += 2;
    return static_cast<std::uint64_t>(product >> 64);
  }

 private:
  EDGELOAM_HOST_DEVICE PhiloxBlock block(std::uint32_t attempt) const {
    return philox(key_, {{vertex_, number_ / 4, attempt, slot_}});
  }

  EDGELOAM_HOST_DEVICE std::uint64_t remove_bias(std::uint64_t product, std::uint32_t bound) const {
    const std::uint32_t surplus = (0U - bound) % bound;
    for (std::uint32_t attempt = 1; static_cast<std::uint32_t>(product) < surplus; ++attempt) {
      product = std::uint64_t{block(attempt).v[number_ % 4]} * bound;
    }
    return product;
  }

  StreamKey key_;
  std::uint32_t vertex_;
  std::uint32_t slot_;
  std::uint32_t number_ = 0;
  PhiloxBlock words_{};
};

/// How one hop selects from a list.
struct Selection {
  static constexpr std::uint32_t kAll = UINT32_MAX;

  std::uint32_t fanout = 0;
  bool replace = false;

  /// A list up to this long is taken whole, in order, with no draws.
  EDGELOAM_HOST_DEVICE std::uint32_t longest_whole() const {
    return replace && fanout != kAll ? 0 : fanout;
  }
  EDGELOAM_HOST_DEVICE bool takes_all(std::uint32_t degree) const {
    return degree <= longest_whole();
  }
  EDGELOAM_HOST_DEVICE std::uint32_t count(std::uint32_t degree) const {
    return takes_all(degree) ? degree : fanout;
  }
};

/// Calls `emit` with each selected position of a list. Without replacement it is Floyd's
/// selection, for which `taken` is a set with reset(size), contains() and insert().
template <class Set, class Emit>
EDGELOAM_HOST_DEVICE void select_positions(Selection selection, std::uint32_t degree, Draws draws,
                                           Set& taken, Emit emit) {
  if (selection.takes_all(degree)) {
    for (std::uint32_t position = 0; position < degree; ++position) emit(position);
  } else if (selection.replace) {
    for (std::uint32_t i = 0; i < selection.fanout; ++i) emit(draws.below(degree));
  } else {
    taken.reset(selection.fanout);
    for (std::uint32_t top = degree - selection.fanout; top < degree; ++top) {
      const std::uint32_t drawn = draws.below(top + 1);
      const std::uint32_t position = taken.contains(drawn) ? top : drawn;
      taken.insert(position);
      emit(position);
    }
  }
}

}  // namespace edgeloam::query
