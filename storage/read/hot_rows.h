// Copies of the sealed rows that are used most, of a column that does not fit in memory.
//
// Rows are only ever added, and each choice makes a new immutable HotSet. So readers take no lock,
// and work that was planned against one set stays right under a later one. When the rows in use
// have changed, the whole is given up and filled again, which costs one pass over the column.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <span>

#include "storage/graph/table.h"

namespace edgeloam::storage {

/// Which rows are hot, and the slot of each.
class HotSet {
 public:
  /// An empty one, with room for `most` of a column's rows.
  explicit HotSet(std::uint64_t rows = 0, std::uint64_t most = 0);

  std::uint32_t size() const { return size_; }
  std::uint32_t count(std::uint64_t row) const { return word_of(row).bits >> row % kWordRows & 1; }
  bool has(std::uint64_t row) const { return count(row) != 0; }
  void prefetch(std::uint64_t row) const { __builtin_prefetch(&word_of(row)); }

  /// Calls visit(row, slot) for the hot rows from `first` up to `end`, in order.
  template <class Visit>
  void for_each(std::uint64_t first, std::uint64_t end, Visit visit) const {
    for (std::uint64_t at = first / kWordRows; at < words_.size() && at * kWordRows < end; ++at) {
      for (auto [bits, rank] = words_[at]; bits != 0; bits &= bits - 1, ++rank) {
        const std::uint64_t row = at * kWordRows + std::countr_zero(bits);
        if (row >= first && row < end) visit(row, slots_[rank]);
      }
    }
  }

 private:
  friend class HotRows;
  static constexpr std::uint64_t kWordRows = 32;
  struct Word {
    std::uint32_t bits;
    std::uint32_t hot_before;
  };

  // The last word is empty, and stands for all rows past the end.
  const Word& word_of(std::uint64_t row) const {
    return words_[std::min(row / kWordRows, words_.size() - 1)];
  }

  Mapping memory_;
  std::span<Word> words_;
  std::uint32_t* slots_;  // in the order of the rows
  std::uint32_t size_ = 0;
};

/// A larger set, of which the slots from `first_new_slot` on are still to be filled.
struct Admission {
  bool is_empty() const { return first_new_slot == set->size(); }

  std::shared_ptr<const HotSet> set;
  std::uint32_t first_new_slot = 0;
};

/// Safe from many threads.
class HotRows {
 public:
  /// What it takes to hold that many of the table's rows.
  static std::uint64_t bytes_for(const Table& table, std::uint64_t rows);

  /// It has no room until it grows, and never more than `most_bytes`.
  HotRows(const Table& table, std::uint64_t most_bytes);

  std::uint64_t bytes() const { return bytes_; }
  /// In rows.
  std::uint64_t capacity() const;
  void grow(std::uint64_t bytes) { bytes_ += bytes; }

  /// The latest set that has been filled.
  std::shared_ptr<const HotSet> filled() const;
  std::byte* slot(std::uint32_t number) const { return &values_[number * row_bytes_]; }
  /// For each row, the values that the table has pending, or else the hot copy, or else null.
  void find(const Table& table, const HotSet& set, std::span<const Index> rows,
            const std::byte** into) const;

  void count_uses(std::span<const Index> rows);
  void count_misses(std::uint64_t rows) { misses_ += rows; }
  /// Whether enough rows were missed to pay for another choice.
  bool is_due() const { return misses_ >= next_choice_; }
  /// Whether other rows than it has room left for would serve much better.
  bool is_stale() const { return is_stale_; }

  /// The right to call the next two, until it is dropped; null while another has it.
  std::shared_ptr<void> lead();
  /// Adds the rows that were used most to the latest set that was chosen. Unless `is_last`, it
  /// keeps room for the time when the counts say more.
  Admission choose(std::shared_ptr<const HotSet> latest, bool is_last);
  void publish(std::shared_ptr<const HotSet> set);

 private:
  std::atomic_ref<std::uint8_t> uses_of(std::uint64_t row) const {
    return std::atomic_ref(uses_[row]);
  }

  const std::size_t row_bytes_;
  const std::uint64_t rows_;
  const LargeArray<std::uint8_t> uses_;  // by row; threads that race may lose a count
  const LargeArray<std::byte> values_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> recent_uses_ = 0;
  std::atomic<std::uint64_t> misses_ = 0;
  std::atomic<std::uint64_t> next_choice_;
  std::atomic<bool> is_stale_ = false;
  std::atomic<bool> is_led_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<const HotSet> filled_ = std::make_shared<HotSet>();
};

}  // namespace edgeloam::storage
