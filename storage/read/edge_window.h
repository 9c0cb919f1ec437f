// Reading edges that do not fit in memory, a few lists at a time.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/format/page_reader.h"
#include "storage/graph/adjacency.h"
#include "storage/read/page_cache.h"

namespace edgeloam::storage {

/// Consecutive whole lists of one partition.
struct Window {
  /// What the arrays that are named take in a buffer.
  std::uint64_t bytes(unsigned arrays) const;

  const Partition* partition = nullptr;  ///< Null where there are no sealed lists.
  Vertex first_vertex = 0;
  Vertex end_vertex = 0;
  std::uint32_t first_edge = 0;
  std::uint32_t end_edge = 0;
};

/// The lists from `first` on that fit in about `bytes`, and at least one.
Window window_from(const Adjacency& lists, Vertex first, unsigned arrays, std::uint64_t bytes);
/// Windows that cover all the lists, and at least one.
std::vector<Window> cut_windows(const Adjacency& lists, unsigned arrays, std::uint64_t bytes);
/// The size of a window under a budget.
std::uint64_t window_bytes_within(std::uint64_t memory_bytes);

/// The pages of lists that were read lately and often. Safe from many threads.
struct HotPages {
  explicit HotPages(std::uint64_t its_bytes) : bytes(its_bytes), pages(std::in_place, bytes) {}
  void release(unsigned /*part*/) {
    const std::scoped_lock lock(mutex);
    pages.emplace(bytes);
  }

  const std::uint64_t bytes;
  CacheCounters counters;
  std::mutex mutex;
  std::optional<PageCache> pages;  ///< Never empty.
};

/// Holds what is wanted of one window: open(), want() some edges, read() and check().
class WindowBuffer {
 public:
  /// The memory that it takes for a window of that size.
  static std::uint64_t capacity_for(std::uint64_t bytes);

  void open(const Window& window, unsigned arrays);
  std::uint64_t page_count() const { return wanted_.size(); }
  /// Whether that many draws from a list touch so few of its pages that each is worth a want().
  static bool is_sparse(std::uint32_t degree, std::uint32_t draws) {
    return degree / kEdgesPerPage > draws;
  }
  void want(std::uint32_t first_edge, std::uint32_t count);
  void want_all();

  /// Pages that `hot` has are not read, and it is offered the others. It may be null.
  void read(HotPages* hot = nullptr);
  void check(HotPages* hot = nullptr);

  /// In place of the partition's, for the edges that were wanted.
  const EdgeArrays& arrays() const { return arrays_; }
  std::uint64_t bytes_read() const { return reader_.bytes_read(); }

 private:
  // One array's pages.
  struct Part {
    std::uint64_t edge_bytes;
    std::uint64_t first_page;    // in the array
    std::uint64_t segment_page;  // the same page, in the segment
    std::size_t first_slot;      // and in the buffer
    std::size_t end_slot;
  };

  std::uint64_t key_of(const Part& part, std::size_t slot) const;
  std::byte* page(std::size_t slot) const { return &memory_[slot * kPageBytes]; }

  const Segment* segment_ = nullptr;
  std::vector<Part> parts_;
  std::vector<std::uint8_t> wanted_;
  std::vector<PageRead> reads_;
  LargeArray<std::byte> memory_;
  EdgeArrays arrays_;
  PageReader reader_;
};

}  // namespace edgeloam::storage
