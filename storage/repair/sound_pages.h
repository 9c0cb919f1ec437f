// What is left of a damaged segment.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/io/file.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {

struct SegmentDamage {
  std::string cause;        ///< As an error's message.
  std::vector<bool> sound;  ///< By page.
  /// By page: whether it can be read, and only the checksums are lost that would confirm it.
  std::vector<bool> unchecked;
};

/// Reads all of the file. Empty if it is whole.
std::optional<SegmentDamage> find_damage(const Location& file, const records::SegmentFile& record,
                                         ProgressMeter& progress);

/// Maps a segment, and gives out only bytes that are sound.
class SoundPages {
 public:
  /// `damage` is null for a whole file, and must outlive this.
  SoundPages(const Location& file, const records::SegmentFile& record, const SegmentDamage* damage);

  /// Null unless all of these values of the extent are sound.
  template <class T>
  const T* find(const records::Extent& extent, std::uint64_t first, std::uint64_t count = 1) const {
    return reinterpret_cast<const T*>(
        find_bytes(extent.offset + first * sizeof(T), count * sizeof(T)));
  }

 private:
  const std::byte* find_bytes(std::uint64_t offset, std::uint64_t count) const;

  const SegmentDamage* damage_;
  Mapping pages_;
};

}  // namespace edgeloam::storage
