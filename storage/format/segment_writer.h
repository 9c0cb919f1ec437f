#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/format/store_layout.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Writes one segment from front to back: any number of extents, then seal().
class SegmentWriter {
 public:
  SegmentWriter(const Location& store, std::int64_t id, const SegmentFolder& folder = {});

  /// Pages of zeros will take no space. It suits what may have erased parts.
  void leave_holes() { leaves_holes_ = true; }

  /// Adds to the extent that is being written.
  template <class T>
  void append(std::span<T> values) {
    append_bytes(std::as_bytes(values));
  }
  /// Ends that extent, and pads it with zeros to a whole page.
  records::Extent finish_extent();

  /// Makes the contents durable. The file's name is durable once its folder has been synced.
  records::SegmentFile seal();

 private:
  void append_bytes(std::span<const std::byte> bytes);
  void flush();

  std::int64_t id_;
  int folder_;
  File file_;
  std::vector<std::byte> buffer_;
  std::vector<std::uint32_t> checksums_;
  std::uint64_t flushed_ = 0;
  std::uint64_t extent_start_ = 0;
  bool leaves_holes_ = false;
};

/// Writes all but the whole pages of zeros, to a new part of a file.
void write_with_holes(const File& file, std::uint64_t offset, std::span<const std::byte> bytes);

}  // namespace edgeloam::storage
