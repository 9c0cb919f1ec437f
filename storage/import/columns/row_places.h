#pragma once

#include <functional>
#include <span>
#include <vector>

#include "storage/import/columns/column_target.h"
#include "storage/import/table/staged_table.h"

namespace edgeloam::storage {

/// For each row of a staged table, its row in the store, or RowFinder::kNone to pass over it.
class RowPlaces {
 public:
  explicit RowPlaces(const Location& scratch_folder)
      : file_(std::make_unique<ScratchFile>(scratch_folder)) {}

  /// Those of the next chunk.
  void add(std::span<const std::uint64_t> rows);
  std::vector<std::uint64_t> of(std::size_t chunk) const;

  std::uint64_t count() const { return count_; }
  std::uint64_t first() const { return first_; }
  std::uint64_t end() const { return end_; }
  bool are_rising() const { return are_rising_; }

 private:
  struct Places {
    std::size_t count;
    bool are_consecutive;
    std::uint64_t start;  // the first row, or else where they lie in the file
  };

  std::unique_ptr<ScratchFile> file_;
  std::vector<Places> chunks_;
  std::uint64_t count_ = 0;
  std::uint64_t first_ = UINT64_MAX;
  std::uint64_t end_ = 0;
  bool are_rising_ = true;
};

/// Gets a row that is passed over, with its id, and may throw.
using OnRow = std::function<void(const StagedTable::Chunk&, std::size_t row, const Id& id)>;

/// By the rows' keys, or with none by their own places as ids, from `first_id` on. `owner` says
/// whose they are. Each handler may be empty.
RowPlaces places_by_id(const ColumnTarget& target, const Column& owner, const StagedTable& table,
                       const OnRow& on_unknown, const OnRow& on_repeat, std::uint64_t first_id = 0);
/// Reports a second row for an id as a bad line, or throws kBadInput where there is no handler.
void refuse_repeat(const StagedTable& table, const StagedTable::Chunk& chunk, std::size_t row,
                   const Id& id, const BadLineHandler& on_bad_line);

}  // namespace edgeloam::storage
