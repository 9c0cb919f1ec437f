#include "storage/read/list_scanner.h"
#include "storage/runtime/call_context.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace edgeloam::storage {

void ListScanner::scan(const LiveAdjacency& lists, unsigned arrays,
                       std::span<const Vertex> vertices, const Visit& visit, const Want& want) {
  if (window_bytes_ != 0) return scan_windows(lists, arrays, vertices, visit, want);
  std::array<LiveList, LiveAdjacency::kMostAtOnce> found;
  for (std::size_t first = 0; first < vertices.size(); first += found.size()) {
    check_cancelled();
    const auto block = std::span(found).first(std::min(found.size(), vertices.size() - first));
    lists.find_lists(vertices.subspan(first, block.size()), block.data());
    for (const LiveList& list : block) {
      if (list.sealed_degree != 0)
        __builtin_prefetch(list.arrays->neighbors.from_if_checked(list.begin));
    }
    for (std::size_t i = 0; i < block.size(); ++i) visit(first + i, block[i]);
  }
}

void ListScanner::scan_windows(const LiveAdjacency& lists, unsigned arrays,
                               std::span<const Vertex> vertices, const Visit& visit,
                               const Want& want) {
  std::vector<std::uint32_t> order(vertices.size());
  std::iota(order.begin(), order.end(), 0);
  const auto vertex_at = [&](std::uint32_t place) { return vertices[place]; };
  if (!std::ranges::is_sorted(vertices)) std::ranges::sort(order, {}, vertex_at);

  for (std::span<const std::uint32_t> left = order; !left.empty();) {
    const Vertex first = vertices[left[0]];
    const Window window = first < lists.sealed.vertex_count()
                              ? window_from(lists.sealed, first, arrays, window_bytes_)
                              : Window{.end_vertex = kNoVertex};
    const std::span inside(left.begin(),
                           std::ranges::lower_bound(left, window.end_vertex, {}, vertex_at));
    buffer().open(window, arrays);
    for (const std::uint32_t place : inside) {
      const LiveList list = lists.list(vertices[place]);
      want ? want(place, list, *buffer_) : buffer_->want(list.begin, list.sealed_degree);
    }
    buffer_->read();
    buffer_->check();
    for (const std::uint32_t place : inside) {
      LiveList list = lists.list(vertices[place]);
      list.arrays = &buffer_->arrays();
      visit(place, list);
    }
    left = left.subspan(inside.size());
  }
}

std::uint64_t buffer_bytes(const Adjacency& lists, unsigned arrays, std::uint64_t window_bytes) {
  std::uint64_t bytes = window_bytes;
  for (const Window& window : cut_windows(lists, arrays, window_bytes))
    bytes = std::max(bytes, window.bytes(arrays));
  return WindowBuffer::capacity_for(bytes);
}

}  // namespace edgeloam::storage
