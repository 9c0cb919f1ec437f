#include "storage/format/segment.h"

#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/format/records_types.h"

namespace edgeloam::storage {

Segment::Segment(Path path, const records::SegmentFile& record)
    : path_(std::move(path)),
      id_(record.id),
      pages_(record.pages),
      table_checksum_(record.table_checksum) {}

const std::byte* Segment::mapped() const {
  if (const std::byte* start = mapped_.load(std::memory_order_acquire)) return start;
  const std::scoped_lock lock(mutex_);
  if (mapping_.data() != nullptr) return mapping_.data();

  if (!path_exists(path_)) fail_damaged(path_, "the file is missing");
  const File file = File::open_to_read(path_);
  if (file.size() != file_bytes()) {
    fail_damaged(path_,
                 fmt::format("it has {} bytes, and should have {}", file.size(), file_bytes()));
  }
  Mapping mapping = file.map(file_bytes());
  const std::span<const std::byte> whole(mapping.data(), file_bytes());
  if (crc32c(whole.subspan(pages_ * kPageBytes)) != table_checksum_) {
    fail_damaged(path_, "its table of checksums is not the one that the catalog names");
  }
  mapping_ = std::move(mapping);
  mapped_.store(mapping_.data(), std::memory_order_release);
  return mapping_.data();
}

std::span<const std::uint32_t> Segment::checksums() const {
  return {reinterpret_cast<const std::uint32_t*>(mapped() + pages_ * kPageBytes), pages_};
}

const std::byte* Segment::read_page(std::uint64_t page) const {
  const std::byte* start = mapped() + page * kPageBytes;
  if (crc32c({start, kPageBytes}) != checksums()[page]) fail_page(page);
  return start;
}

void Segment::release_pages() const {
  const std::scoped_lock lock(mutex_);
  mapping_.release_pages();
}

void Segment::fail_page(std::uint64_t page) const {
  fail_damaged(path_, fmt::format("the page at byte {} fails its checksum", page * kPageBytes));
}

CheckedBytes::CheckedBytes(const Segment& segment, const records::Extent& extent)
    : segment_(segment), first_page_(extent.offset / kPageBytes), bytes_(extent.bytes) {
  const std::uint64_t pages = divide_up(bytes_, kPageBytes);
  if (extent.offset % kPageBytes != 0 || first_page_ + pages > segment.pages()) {
    fail_damaged(segment.path(), "the catalog places an array outside it");
  }
  checked_ = std::vector<std::atomic<std::uint64_t>>(divide_up(pages, 64));
}

std::span<const std::byte> CheckedBytes::range(std::uint64_t offset, std::uint64_t count) const {
  if (offset > bytes_ || count > bytes_ - offset) {
    fail_damaged(segment_.path(), "a position lies outside its array");
  }
  if (count == 0) return {};
  for (std::uint64_t at = round_up(offset + 1, kPageBytes); at < offset + count; at += kPageBytes) {
    address(at);
  }
  return {address(offset), count};
}

void CheckedBytes::check(std::uint64_t page) const {
  start_.store(segment_.read_page(first_page_ + page) - page * kPageBytes,
               std::memory_order_relaxed);
  const std::uint64_t bit = std::uint64_t{1} << (page % 64);
  if ((checked_[page / 64].fetch_or(bit, std::memory_order_release) & bit) == 0) ++pages_checked_;
}

}  // namespace edgeloam::storage
