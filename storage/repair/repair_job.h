// What the parts of a repair share. Each writes a new segment in place of a damaged one. If that
// has the table of checksums that the catalog names, it is the very same file again, and nothing is
// lost.
#pragma once

#include <edgeloam/repair.h>

#include <map>
#include <string>
#include <vector>

#include "storage/catalog/catalog.h"
#include "storage/repair/sound_pages.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

struct RepairJob {
  const SegmentDamage* damage_of(const records::SegmentFile& segment) const {
    const auto found = damage.find(segment.id);
    return found != damage.end() ? &found->second : nullptr;
  }
  SoundPages pages_of(const records::SegmentFile& segment) const {
    return {store / catalog.path_of(segment), segment, damage_of(segment)};
  }
  std::int64_t new_segment_id() { return catalog.manifest.next_segment_id++; }

  /// Whether the new segment is the old one again, which it then reports as mended in that way.
  bool is_mended(const records::SegmentFile& old, const records::SegmentFile& rebuilt,
                 std::string_view how) {
    if (rebuilt.pages != old.pages || rebuilt.table_checksum != old.table_checksum) return false;
    report_mended(old, how);
    return true;
  }
  void report_mended(const records::SegmentFile& old, std::string_view how) {
    report.mended.push_back(damage.at(old.id).cause + "; " + std::string(how));
  }

  const Location& store;
  const Runtime& runtime;
  const RepairOptions& options;
  CatalogContents catalog;                         ///< It comes to name the new segments.
  std::map<std::int64_t, SegmentDamage> damage{};  ///< By segment id.
  RepairReport report{};
};

/// Calls visit(first, last) for each run of consecutive numbers, which must rise.
template <class Visit>
void for_each_run(const std::vector<std::uint64_t>& numbers, Visit visit) {
  for (std::size_t first = 0, end = 1; first < numbers.size(); ++end) {
    if (end < numbers.size() && numbers[end] == numbers[end - 1] + 1) continue;
    visit(numbers[std::exchange(first, end)], numbers[end - 1]);
  }
}

/// Each takes the vertex type, the edge type or the column with that number.
void repair_ids(RepairJob& job, int type);
void repair_edges(RepairJob& job, int type);
void repair_rows(RepairJob& job, int column);
void repair_words(RepairJob& job, int column);

}  // namespace edgeloam::storage
