#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/base/mapping.h"
#include "storage/import/columns/column_target.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Takes rows in any order and gives them back in order: from memory if they fit, else from disk.
class RowJoin {
 public:
  RowJoin(const ColumnTarget& target, std::uint64_t rows, std::size_t row_bytes);

  bool has(std::uint64_t row) const { return given_[row]; }
  std::uint64_t count() const { return count_; }
  /// Requires a row that it lacks.
  void put(std::uint64_t row, std::span<const std::byte> values);
  /// Gives all rows, some at a time. Those that were not put hold zeros.
  void for_each_slice(const std::function<void(std::span<std::byte>)>& visit);

 private:
  std::size_t row_bytes_;
  std::vector<bool> given_;
  std::uint64_t count_ = 0;
  LargeArray<std::byte> held_;
  std::optional<ScratchFile> file_;
};

}  // namespace edgeloam::storage
