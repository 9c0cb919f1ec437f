#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "storage/format/segment.h"

struct io_uring;  // NOLINT(readability-identifier-naming): liburing's

namespace edgeloam::storage {

/// Consecutive pages of a segment, and the page-aligned memory that they go to.
struct PageRead {
  const Segment* segment;
  std::uint64_t first_page;
  std::span<std::byte> into;
};

/// A gap of this many pages costs less to read than a second request does.
inline constexpr std::uint64_t kLongestGap = 4;

/// Joins it to the last read where both lie as close in memory as they do in the file.
void add_read(std::vector<PageRead>& reads, const PageRead& read);

/// Reads pages with O_DIRECT and io_uring, many at a time, so that none stays in memory. Where
/// either is refused, ordinary reads serve. It belongs to one thread at a time.
class PageReader {
 public:
  PageReader();
  PageReader(const PageReader&) = delete;
  PageReader& operator=(const PageReader&) = delete;
  ~PageReader();

  /// Returns once each page is in place, or none is being written any more. The pages are still to
  /// be checked, which another thread may do. With `for_others`, they stay in the page cache.
  void read_unchecked(std::span<const PageRead> reads, bool for_others = false);
  /// The same from a file that is no segment.
  void read_unchecked(const File& file, std::span<const PageRead> reads);
  static void check(std::span<const PageRead> reads);
  void read(std::span<const PageRead> reads) {
    read_unchecked(reads);
    check(reads);
  }

  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  struct Request {
    const File* file;
    PageRead left;
  };

  void complete(std::span<Request> requests);
  void read_by_ring(std::span<Request> requests);
  void close_ring();

  std::unique_ptr<io_uring> ring_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace edgeloam::storage
