// Reading whole segments, past the mappings.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/format/segment.h"
#include "storage/format/segment_writer.h"
#include "storage/io/file_system.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {

inline constexpr std::uint64_t kScanPages = 512;

inline std::uint64_t total_pages(std::span<const records::SegmentFile> segments) {
  std::uint64_t pages = 0;
  for (const records::SegmentFile& segment : segments) pages += segment.pages;
  return pages;
}

/// Gives the whole file to take(offset, bytes), a few checked pages at a time.
template <class Take>
void read_checked(const Segment& segment, ProgressMeter& progress, Take take) {
  const auto table = std::as_bytes(segment.checksums());
  const File file = segment.open();
  std::vector<std::byte> slice;
  for (std::uint64_t first = 0; first < segment.pages(); first += kScanPages) {
    slice.resize(std::min(kScanPages, segment.pages() - first) * kPageBytes);
    file.read(first * kPageBytes, slice);
    segment.check_pages(first, slice);
    take(first * kPageBytes, std::span<const std::byte>(slice));
    progress.advance(slice.size() / kPageBytes);
  }
  take(segment.pages() * kPageBytes, table);
}

/// Durable on return, but for its name.
inline void copy_segment(const Segment& segment, const Location& to, ProgressMeter& progress) {
  FileSystem& files = FileSystem::current();
  const bool has_holes = used_bytes(segment.open().status()) < segment.file_bytes();
  const File file = files.create(to);
  read_checked(segment, progress, [&](std::uint64_t offset, std::span<const std::byte> bytes) {
    has_holes&& offset < segment.pages() * kPageBytes ? write_with_holes(file, offset, bytes)
                                                      : files.write(file, offset, bytes);
  });
  files.sync(file);
}

}  // namespace edgeloam::storage
