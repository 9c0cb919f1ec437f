#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "storage/format/segment_writer.h"
#include "storage/io/scratch_file.h"

namespace edgeloam::storage {

/// Streams distinct ids, all integers or all text, into a run. Consecutive integers need no file.
class IdRunWriter {
 public:
  IdRunWriter(const Location& store, std::int64_t segment_id);

  void add(std::int64_t id);
  void add(std::string_view id);
  /// Requires an id. `order` sorts them, and is empty where they came sorted.
  records::IdRun seal(std::span<const std::uint32_t> order = {});

 private:
  void append(std::int64_t value) { segment_->append(std::span(&value, 1)); }

  Location store_;
  std::int64_t segment_id_;
  records::IdRun record_;
  std::optional<SegmentWriter> segment_;
  Spool<char> text_;
};

/// The same for ids in any order.
template <class Value>
records::IdRun write_id_run(const Location& store, std::int64_t segment_id,
                            std::span<const Value> ids);

}  // namespace edgeloam::storage
