#pragma once

#include <functional>
#include <span>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/import/columns/column_target.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Takes rows in any order and gives them back in order. They are dealt into ranges that each fit
/// the target's memory, which wait on disk unless there is only one.
class RowJoin {
 public:
  /// Gets consecutive rows.
  using Visit =
      std::function<void(std::uint64_t first, std::span<const std::byte> values, bool are_set)>;

  /// For rows from `first` up to `end`. `on_repeat` gets a row that is put twice, and must throw.
  RowJoin(const ColumnTarget& target, std::uint64_t first, std::uint64_t end, std::size_t row_bytes,
          std::function<void(std::uint64_t row)> on_repeat);

  void put(std::uint64_t row, const std::byte* values, bool is_set);
  void for_each(const Visit& visit);

 private:
  enum class State : std::uint8_t { kAbsent, kSet, kUnset };
  struct Range {
    std::vector<std::byte> tray;  // each is a number, a state and the values
    std::vector<std::pair<std::uint64_t, std::size_t>> on_disk;
  };

  void place(std::uint64_t number, const std::byte* values, State state);
  void place_all(std::span<const std::byte> tray);
  void start_range();

  std::uint64_t first_;
  std::size_t row_bytes_;
  std::uint64_t range_rows_;
  std::vector<Range> ranges_;
  std::size_t tray_bytes_;
  std::function<void(std::uint64_t)> on_repeat_;
  ScratchFile file_;
  LargeArray<std::byte> values_;
  LargeArray<State> states_;
};

}  // namespace edgeloam::storage
