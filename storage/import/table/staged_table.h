#pragma once

#include <deque>
#include <map>
#include <memory>

#include "storage/format/digest.h"
#include "storage/import/table/survey.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Typed rows in a scratch file, column by column. They wait there until their vertices have
/// indices, by when the type of each column is known too. A column may first come in any batch.
class StagedTable {
 public:
  /// One batch.
  struct Chunk {
    std::size_t rows;
    std::uint64_t first_row;  ///< The place of its first, where it has no keys.
    std::uint64_t first_line;
    std::size_t origin;
    std::size_t group;
    std::uint64_t offset;
    std::size_t columns;
  };

  /// With a digest, all that is added goes into that too.
  StagedTable(std::shared_ptr<ScratchFile> file, Digest* digest)
      : file_(std::move(file)), digest_(digest) {}

  /// Requires typed cells with no faults. `keys` are ids, or have no rows. Batches of one `group`
  /// are rows of one table, in which no id comes twice.
  void add(const Origin& origin, const Batch& batch, const Cells& keys, std::uint64_t first_row,
           const std::string& group = {});

  /// Before the first batch. The table then writes nothing, and only its last chunk can be read.
  void keep_only_last() { passing_.emplace(); }
  bool keeps_only_last() const { return passing_.has_value(); }

  const std::deque<Survey>& surveys() const { return surveys_; }
  const std::vector<Chunk>& chunks() const { return chunks_; }
  std::uint64_t rows() const { return rows_; }
  std::uint64_t bytes() const { return bytes_; }

  bool is_in(const Chunk& chunk, const std::string& group) const {
    return groups_.contains(group) && groups_.at(group) == chunk.group;
  }
  bool has(const Chunk& chunk, std::size_t column) const {
    return in_groups_.contains({column, chunk.group});
  }
  /// All null where the chunk lacks that column.
  Cells read(const Chunk& chunk, std::size_t column) const;
  Cells keys(const Chunk& chunk) const { return read_slot(chunk, kKeys); }
  const Origin& origin(const Chunk& chunk) const { return origins_[chunk.origin]; }
  std::string place(const Chunk& chunk, std::size_t row, std::size_t column = 0) const;
  /// For messages: the keys, and then the columns. It serves until the next call.
  const Batch& whole(const Chunk& chunk) const;

 private:
  static constexpr std::size_t kKeys = 0;
  static constexpr std::size_t kLines = 1;
  static constexpr std::size_t kFirstColumn = 2;
  struct Slot {
    CellFormat format{};
    std::uint64_t offset = 0;
    std::size_t rows = 0;
    std::size_t bytes = 0;
    std::size_t nulls = 0;
  };

  Slot write(const Cells& cells);
  Cells read_slot(const Chunk& chunk, std::size_t number) const;

  std::shared_ptr<ScratchFile> file_;
  Digest* digest_;
  std::deque<Survey> surveys_;
  std::map<std::pair<std::string, int>, std::size_t> numbers_;  // by name, and then by its repeat
  std::vector<Origin> origins_;
  std::map<std::string, std::size_t> groups_;
  std::set<std::pair<std::size_t, std::size_t>> in_groups_;  // columns, with their groups
  std::vector<Chunk> chunks_;
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
  std::optional<Batch> passing_;
  mutable std::pair<const Chunk*, Batch> last_whole_{nullptr, {}};
};

}  // namespace edgeloam::storage
