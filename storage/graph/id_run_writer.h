#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/format/segment_writer.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Streams distinct ids, all integers or all text, into a run. Consecutive integers need no file.
class IdRunWriter {
 public:
  IdRunWriter(const Location& store, std::int64_t segment_id);

  void add(std::int64_t id);
  void add(std::string_view id);
  /// A blank keeps the place of an erased id. A run that may have one says so before all else.
  void allow_blanks(bool of_text);
  void add_blank() {
    record_.kind == records::IdKind::TEXT ? add(std::string_view()) : add(std::int64_t{0});
  }

  using WriteOrder = std::function<void(SegmentWriter&)>;
  /// Requires an id. Unless they came sorted, `write_order` appends the positions that sort them.
  records::IdRun seal(const WriteOrder& write_order = {});

 private:
  void append(std::int64_t value) { segment_->append(std::span(&value, 1)); }

  Location store_;
  std::int64_t segment_id_;
  records::IdRun record_;
  std::optional<SegmentWriter> segment_;
  Spool<char> text_;
};

/// The same for ids in any order. Those for which `is_erased` holds become blanks.
template <class Value>
records::IdRun write_id_run(const Location& store, std::int64_t segment_id,
                            std::span<const Value> ids, const std::vector<bool>& is_erased = {});

}  // namespace edgeloam::storage
