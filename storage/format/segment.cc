#include "storage/format/segment.h"

#include <algorithm>
#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"
#include "storage/format/records_types.h"

namespace edgeloam::storage {

Segment::Segment(Location file, const records::SegmentFile& record)
    : file_(std::move(file)),
      id_(record.id),
      pages_(record.pages),
      table_checksum_(record.table_checksum) {}

File Segment::open() const {
  std::optional<File> file = File::open_if_present(file_);
  if (!file && !path_exists(file_.parent()))
    fail_damaged(file_, "the file is missing, and so is its folder: is its drive mounted?");
  if (!file) fail_damaged(file_, "the file is missing");
  if (file->size() != file_bytes()) {
    fail_damaged(file_,
                 fmt::format("it has {} bytes, and should have {}", file->size(), file_bytes()));
  }
  return std::move(*file);
}

std::span<const std::uint32_t> Segment::checksums() const {
  if (!has_table_.load(std::memory_order_acquire)) {
    const auto no_fork = hold_off_forks();
    const std::scoped_lock lock(mutex_);
    if (!has_table_) {
      const std::size_t bytes = pages_ * sizeof(std::uint32_t);
      table_ = open().map(pages_ * kPageBytes, bytes);
      if (crc32c({table_.data(), bytes}) != table_checksum_) {
        fail_damaged(file_, "its table of checksums is not the one that the catalog names");
      }
      has_table_ = true;
    }
  }
  return {reinterpret_cast<const std::uint32_t*>(table_.data()), pages_};
}

void Segment::check_pages(std::uint64_t first_page, std::span<const std::byte> bytes) const {
  const std::span<const std::uint32_t> table = checksums();
  for (std::uint64_t page = first_page; !bytes.empty(); ++page, bytes = bytes.subspan(kPageBytes)) {
    // Pages that came from the drive are in no cache, and the processor's own prefetching stops at
    // each.
    for (std::size_t at = kPageBytes; at < std::min(bytes.size(), 2 * kPageBytes); at += 64)
      __builtin_prefetch(&bytes[at]);
    if (crc32c(bytes.first(kPageBytes)) != table[page]) fail_page(page);
  }
}

void Segment::fail_page(std::uint64_t page) const {
  fail_damaged(file_, fmt::format("the page at byte {} fails its checksum", page * kPageBytes));
}

void CheckedBytes::place(const Segment& segment, const records::Extent& extent) {
  segment_ = &segment;
  first_page_ = extent.offset / kPageBytes;
  bytes_ = extent.bytes;
  const std::uint64_t pages = divide_up(bytes_, kPageBytes);
  if (extent.offset % kPageBytes != 0 || first_page_ + pages > segment.pages()) {
    fail_damaged(segment.path(), "the catalog places an array outside it");
  }
  checked_ = std::vector<std::atomic<std::uint64_t>>(divide_up(pages, 64));
}

void CheckedBytes::show_copy(const CheckedBytes& original, std::uint64_t offset,
                             const std::byte* copy) {
  segment_ = original.segment_;
  bytes_ = original.bytes_;
  start_offset_ = offset;
  checked_start_ = copy;
}

std::span<const std::byte> CheckedBytes::range(std::uint64_t offset, std::uint64_t count) const {
  if (count == 0) return {};
  if (offset > bytes_ || count > bytes_ - offset) {
    fail_damaged(segment_->path(), "a position lies outside its array");
  }
  if (const std::byte* start = address_if_checked(offset)) return {start, count};
  for (std::uint64_t at = round_up(offset + 1, kPageBytes); at < offset + count; at += kPageBytes) {
    address(at);
  }
  return {address(offset), count};
}

void CheckedBytes::read(std::uint64_t offset, std::span<std::byte> into) const {
  const std::span pages(into.data(), round_up(into.size(), kPageBytes));
  segment_->open().read(first_page_ * kPageBytes + offset, pages);
  segment_->check_pages(first_page_ + offset / kPageBytes, pages);
}

void CheckedBytes::check_again(std::vector<std::uint64_t> offsets) const {
  for (std::uint64_t& offset : offsets) offset /= kPageBytes;
  std::ranges::sort(offsets);
  for (const std::uint64_t page : std::span(offsets.begin(), std::ranges::unique(offsets).begin()))
    segment_->check_pages(first_page_ + page, {mapped() + page * kPageBytes, kPageBytes});
}

void CheckedBytes::release_pages() const {
  if (mapped_.load(std::memory_order_acquire) == nullptr) return;
  was_released_ = true;
  mapping_.release_pages();
}

const std::byte* CheckedBytes::mapped() const {
  if (const std::byte* start = mapped_.load(std::memory_order_acquire)) return start;
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(mutex_);
  if (mapped_ == nullptr) {
    mapping_ = segment_->open().map(first_page_ * kPageBytes, round_up(bytes_, kPageBytes));
    mapped_ = mapping_.data();
  }
  return mapped_;
}

// Returns how many pages are checked, or 0 if this one was already.
std::uint64_t CheckedBytes::check(std::uint64_t page) const {
  const std::uint64_t bit = std::uint64_t{1} << (page % 64);
  if ((checked_[page / 64].load(std::memory_order_acquire) & bit) != 0) return 0;
  segment_->check_pages(first_page_ + page, {mapped() + page * kPageBytes, kPageBytes});
  if ((checked_[page / 64].fetch_or(bit) & bit) != 0) return 0;
  const std::uint64_t count = ++pages_checked_;
  if (count * kPageBytes >= bytes_) checked_start_ = mapped();
  return count;
}

// Once half of an array has been read the rest is checked too, and reads are plain from then on.
// One that may not fit in memory is left alone.
const std::byte* CheckedBytes::start_with(std::uint64_t page) const {
  constexpr std::uint64_t kMostBytesAtOnce = 64 << 20;
  const std::uint64_t pages = divide_up(bytes_, kPageBytes);
  if (check(page) == pages / 2 + 1 && bytes_ <= kMostBytesAtOnce && !was_released_) {
    // A damaged page fails only those who ask for it.
    damage_in([&] {
      for (std::uint64_t other = 0; other < pages; ++other) check(other);
    });
  }
  return mapped();
}

}  // namespace edgeloam::storage
