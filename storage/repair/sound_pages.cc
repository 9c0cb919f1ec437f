#include "storage/repair/sound_pages.h"

#include <algorithm>

#include "storage/format/segment_scan.h"

namespace edgeloam::storage {
namespace {

// Only the catalog says whether a table is this segment's, so no page counts without one that it
// confirms: the stored table, or else the one that the pages give.
void find_sound_pages(const Location& location, const records::SegmentFile& record,
                      SegmentDamage& damage) {
  std::vector<bool>& sound = damage.sound = damage.unchecked = std::vector<bool>(record.pages);
  const std::optional<File> file = File::open_if_present(location);
  if (!file) return;
  std::vector<std::uint32_t> found(record.pages);
  std::vector<std::byte> page(kPageBytes);
  for (std::size_t i = 0; i < sound.size(); ++i) {
    sound[i] = file->try_read(i * kPageBytes, page);
    found[i] = crc32c(page);
  }
  const auto is_confirmed = [&](const std::vector<std::uint32_t>& table) {
    return crc32c(std::as_bytes(std::span(table))) ==
           static_cast<std::uint32_t>(record.table_checksum);
  };
  if (is_confirmed(found)) return;
  std::vector<std::uint32_t> stored(record.pages);
  const bool has_table =
      file->try_read(record.pages * kPageBytes, std::as_writable_bytes(std::span(stored))) &&
      is_confirmed(stored);
  const bool is_another_segment =
      stored == found || file->size() > Segment(location, record).file_bytes();
  if (!has_table && !is_another_segment) damage.unchecked = sound;
  for (std::size_t i = 0; i < sound.size(); ++i)
    sound[i] = sound[i] && has_table && found[i] == stored[i];
}

}  // namespace

std::optional<SegmentDamage> find_damage(const Location& file, const records::SegmentFile& record,
                                         ProgressMeter& progress) {
  const auto cause = damage_in([&] {
    read_checked(Segment(file, record), progress, [](auto /*offset*/, auto /*bytes*/) {});
  });
  if (!cause) return std::nullopt;
  SegmentDamage damage;
  damage.cause = *cause;
  find_sound_pages(file, record, damage);
  return damage;
}

SoundPages::SoundPages(const Location& file, const records::SegmentFile& record,
                       const SegmentDamage* damage)
    : damage_(damage) {
  if (damage == nullptr || std::ranges::count(damage->sound, true) != 0)
    pages_ = File::open_to_read(file).map(0, record.pages * kPageBytes);
}

const std::byte* SoundPages::find_bytes(std::uint64_t offset, std::uint64_t count) const {
  static constexpr std::byte kNothing{};
  if (count == 0) return &kNothing;
  for (std::uint64_t page = offset / kPageBytes;
       damage_ != nullptr && page * kPageBytes < offset + count; ++page) {
    if (!damage_->sound.at(page)) return nullptr;
  }
  return pages_.data() + offset;
}

}  // namespace edgeloam::storage
