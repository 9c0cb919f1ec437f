#include "storage/format/segment_writer.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "storage/base/arithmetic.h"
#include "storage/format/page.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

// Aligned writes of this size let the page cache hold the file in huge pages.
constexpr std::size_t kWriteBytes = std::size_t{2} << 20;

}  // namespace

void write_with_holes(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  static constexpr std::array<std::byte, kPageBytes> kZeros{};
  const auto is_hole = [&](std::size_t at) {
    return bytes.size() - at >= kPageBytes &&
           std::memcmp(&bytes[at], kZeros.data(), kPageBytes) == 0;
  };
  for (std::size_t first = 0, end = 0; first < bytes.size(); first = end + kPageBytes) {
    for (end = first; end < bytes.size() && !is_hole(end);)
      end = std::min(end + kPageBytes, bytes.size());
    if (end > first)
      FileSystem::current().write(file, offset + first, bytes.subspan(first, end - first));
  }
}

SegmentWriter::SegmentWriter(const Location& store, std::int64_t id, const SegmentFolder& folder)
    : id_(id),
      folder_(folder.index),
      file_(FileSystem::current().create(store / folder.path / segment_name(id))) {}

void SegmentWriter::append_bytes(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto part = bytes.first(std::min(bytes.size(), kWriteBytes - buffer_.size()));
    buffer_.insert(buffer_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (buffer_.size() < kWriteBytes) continue;
    flush();
    file_.start_writeback(flushed_ - kWriteBytes, kWriteBytes);
  }
}

records::Extent SegmentWriter::finish_extent() {
  records::Extent extent;
  extent.offset = static_cast<std::int64_t>(extent_start_);
  extent.bytes = static_cast<std::int64_t>(flushed_ + buffer_.size() - extent_start_);
  buffer_.resize(round_up(buffer_.size(), kPageBytes));
  extent_start_ = flushed_ + buffer_.size();
  return extent;
}

void SegmentWriter::flush() {
  for (std::size_t at = 0; at < buffer_.size(); at += kPageBytes) {
    checksums_.push_back(crc32c({&buffer_[at], kPageBytes}));
  }
  leaves_holes_ ? write_with_holes(file_, flushed_, buffer_)
                : FileSystem::current().write(file_, flushed_, buffer_);
  flushed_ += buffer_.size();
  buffer_.clear();
}

records::SegmentFile SegmentWriter::seal() {
  flush();
  const auto table = std::as_bytes(std::span(checksums_));
  FileSystem::current().write(file_, flushed_, table);
  FileSystem::current().sync(file_);

  records::SegmentFile record;
  record.id = id_;
  record.folder = folder_;
  record.name = file_.path().filename();
  record.pages = std::ssize(checksums_);
  record.table_checksum = static_cast<std::int32_t>(crc32c(table));
  return record;
}

}  // namespace edgeloam::storage
