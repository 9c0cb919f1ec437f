#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/format/segment.h"

namespace edgeloam::storage {

namespace records {
class IdRun;
}

/// A commit makes its lookups last, so it does not rely on pages that were checked long ago.
enum class Lookup { kToRead, kToCommit };

/// The sealed ids of consecutive vertices. Import's are sorted, so one array serves both lookups;
/// those that came later, or that have erased ones among them, have a second array that sorts them.
class IdRun {
 public:
  /// `file` is ignored where the run has no segment.
  IdRun(const Location& file, const records::IdRun& record);

  std::uint32_t size() const { return size_; }
  Id at(std::uint32_t position) const;

  /// Looks up the ids whose index is still kNoVertex. The run's indices start at `first`.
  void find_missing(std::span<const Id> ids, Vertex first, std::span<Vertex> indices,
                    Lookup purpose) const;

  /// The ids that are not erased, and the position of each in sorted order.
  std::uint32_t rank_count() const {
    return order_ ? static_cast<std::uint32_t>(order_->size()) : size_;
  }
  std::uint32_t position_of(std::uint32_t rank) const { return order_ ? (*order_)[rank] : rank; }

  const Segment* segment() const { return segment_ ? &*segment_ : nullptr; }
  bool has_text() const { return text_.has_value(); }
  bool is_sorted() const { return !order_; }
  void release_pages() const;

 private:
  // Narrows the search among many sorted integers to a few, by the leading bits of an id.
  struct Directory {
    /// It has no buckets if the values are out of order, as damage may leave them.
    explicit Directory(std::span<const std::int64_t> values);
    std::size_t bucket_of(std::int64_t value) const;
    /// Sets where each search starts, and returns how many ranks from there it must cover.
    std::uint32_t narrow(std::span<const std::int64_t> wanted,
                         std::span<std::uint32_t> starts) const;

    std::int64_t least;
    unsigned shift = 0;
    std::vector<std::uint32_t> ranks;  // for each bucket and the end: how many values come before
  };

  const Directory* directory_for(std::size_t lookups) const;
  template <class Value, class ValueAt, class Probe>
  void search(std::span<const Value> wanted, ValueAt value_at, Probe probe,
              std::span<Vertex> positions, Lookup purpose) const;
  void check_again(std::span<const std::uint32_t> ranks) const;
  std::string_view text_at(std::uint32_t position) const;

  std::uint32_t size_;
  std::int64_t first_value_;
  std::optional<Segment> segment_;
  std::optional<CheckedArray<std::int64_t>> values_;
  std::optional<CheckedArray<char>> text_;
  std::optional<CheckedArray<std::uint32_t>> order_;
  mutable std::once_flag has_directory_;
  mutable std::optional<Directory> directory_;
};

}  // namespace edgeloam::storage
