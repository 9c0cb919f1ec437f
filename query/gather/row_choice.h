#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/graph/table.h"

namespace edgeloam::query {

/// The sealed rows of a column that a GPU keeps, as the host knows them. Each has a slot, and the
/// slots are in the order of the rows.
class RowChoice {
 public:
  /// Takes the most used, and of equals the first. `uses` is by row.
  RowChoice(std::span<const std::uint8_t> uses, std::uint32_t capacity);

  bool contains(std::uint64_t row) const {
    return row / 64 < words_.size() && (words_[row / 64].bits >> row % 64 & 1) != 0;
  }
  /// Whether the GPU's copy is what this snapshot's table has.
  bool serves(const storage::Table& table, std::uint64_t row) const {
    return contains(row) && table.unsealed(row) == nullptr;
  }
  /// Requires a row that it contains.
  std::uint32_t slot(std::uint64_t row) const {
    const Word& word = words_[row / 64];
    return word.first_slot + std::popcount(word.bits & ((std::uint64_t{1} << row % 64) - 1));
  }
  std::uint32_t size() const { return size_; }
  std::uint64_t memory_bytes() const { return words_.size() * sizeof(Word); }

 private:
  struct Word {
    std::uint64_t bits = 0;
    std::uint32_t first_slot = 0;
  };

  std::vector<Word> words_;
  std::uint32_t size_ = 0;
};

}  // namespace edgeloam::query
