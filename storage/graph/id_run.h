#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "storage/format/segment.h"

namespace edgeloam::storage {

namespace records {
class IdRun;
}

/// The sealed ids of consecutive vertices. They are sorted, so one array serves both lookups.
class IdRun {
 public:
  /// `file` is ignored where the run has no segment.
  IdRun(const Path& file, const records::IdRun& record);

  std::uint32_t size() const { return size_; }
  /// The id's position in the run.
  std::optional<std::uint32_t> find(const Id& id) const;
  Id at(std::uint32_t position) const;

  const Segment* segment() const { return segment_ ? &*segment_ : nullptr; }

 private:
  std::int64_t integer_at(std::uint32_t position) const;
  std::string_view text_at(std::uint32_t position) const;

  std::uint32_t size_;
  std::int64_t first_value_;
  std::optional<Segment> segment_;
  std::optional<CheckedArray<std::int64_t>> values_;
  std::optional<CheckedArray<char>> text_;
};

/// Each requires distinct ids in rising order. Consecutive integers need no file.
records::IdRun write_id_run(const Path& store, std::int64_t segment_id,
                            std::span<const std::int64_t> ids);
records::IdRun write_id_run(const Path& store, std::int64_t segment_id,
                            std::span<const std::string_view> ids);

}  // namespace edgeloam::storage
