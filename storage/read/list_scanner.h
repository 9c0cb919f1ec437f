#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "storage/graph/live_list.h"
#include "storage/read/edge_window.h"

namespace edgeloam::storage {

/// Shows the whole lists of many vertices, through the mapping or else read from disk. It belongs
/// to one thread at a time.
class ListScanner {
 public:
  using Visit = std::function<void(std::size_t place, const LiveList&)>;
  /// Tells the buffer which of a list's edges the visit will read. The list has no arrays yet.
  using Want = std::function<void(std::size_t place, const LiveList&, WindowBuffer&)>;

  /// Reads windows of that size, or for 0 uses the mapping.
  explicit ListScanner(std::uint64_t window_bytes = 0) : window_bytes_(window_bytes) {}

  /// Visits each vertex once, in any order. The list has the arrays that are named, and lasts only
  /// for that call, which must not scan. From disk it reads whole lists, unless `want` is given.
  void scan(const LiveAdjacency& lists, unsigned arrays, std::span<const Vertex> vertices,
            const Visit& visit, const Want& want = {});

  std::uint64_t bytes_read() const { return buffer_ ? buffer_->bytes_read() : 0; }
  /// For reading whole windows between two scans.
  WindowBuffer& buffer() {
    return *(buffer_ ? buffer_ : buffer_ = std::make_unique<WindowBuffer>());
  }

 private:
  void scan_windows(const LiveAdjacency& lists, unsigned arrays, std::span<const Vertex> vertices,
                    const Visit& visit, const Want& want);

  std::uint64_t window_bytes_;
  std::unique_ptr<WindowBuffer> buffer_;
};

/// What a buffer for those windows comes to hold: more than one only for a longer list.
std::uint64_t buffer_bytes(const Adjacency& lists, unsigned arrays, std::uint64_t window_bytes);

}  // namespace edgeloam::storage
