#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "storage/runtime/message.h"

namespace edgeloam::query {

/// Some of a shard's places, read where they lie in a message.
class PlaceSet {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  PlaceSet() = default;
  explicit PlaceSet(Unpacker& from) : words_(from.all<Word>()) {}

  /// Requires rising places below the count.
  template <class Places>
  static void pack(const Places& places, std::uint64_t count, Packer& into) {
    const std::span<Word> words = into.room<Word>(divide_up(count, 32));
    std::ranges::fill(words, Word{});
    for (const std::uint64_t place : places) words[place / 32].bits |= 1U << place % 32;
    for (std::size_t i = 1; i < words.size(); ++i)
      words[i].before = words[i - 1].before + std::popcount(words[i - 1].bits);
  }
  static std::uint64_t bytes_for(std::uint64_t count) { return count / 4 + 16; }

  /// How many of the set come before the place, or kAbsent unless it is in the set.
  std::uint32_t rank_of(std::uint64_t place) const {
    if (place / 32 >= words_.size()) return kAbsent;
    const Word word = words_[place / 32];
    const std::uint32_t rank = word.before + std::popcount(word.bits & ((1U << place % 32) - 1));
    return rank |
           ((word.bits >> place % 32 & 1) - 1);  // with no branch, which would often be wrong
  }

 private:
  struct Word {
    std::uint32_t bits;
    std::uint32_t before;
  };

  std::span<const Word> words_;
};

}  // namespace edgeloam::query
