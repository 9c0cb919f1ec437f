#include "query/gpu/sample/live_lists.h"

#include <algorithm>

#include "query/gpu/sample/device_list.h"

namespace edgeloam::query {

LiveLists::LiveLists(PartitionCache& cache, const PlacedLists::Request& request)
    : edits_(cache.derived<DeviceEdits>(
          key_for(Derived::kEdits, &request.graph, request.edge_type, request.direction,
                  request.range.first, request.range.end,
                  request.arrays & storage::EdgeArrays::kWeightSums),
          request.graph.weak_from_this(), [&] { return upload_edits(cache, request); })),
      sealed_(cache, request, Overflow::kHost) {
  const int type = request.graph.edges(request.edge_type).own_type(request.direction);
  const Vertex start = sealed_.view().own_start;
  const Vertex end = start + request.graph.vertices(type).index_count;
  vertices_ = {.first = std::clamp(request.range.first, start, end) - start,
               .end = std::clamp(request.range.end, start, end) - start};
}

Keys list_starts(const GpuContext& gpu, const LiveLists& lists) {
  Keys starts(gpu, std::size_t{lists.vertices().size()} + 1);
  for_each(
      gpu, starts.size(),
      [view = lists.view(), own = lists.vertices(), out = starts.data()] __device__(std::size_t i) {
        out[i] = own.first + i < own.end ? DeviceList(view, own.first + i).degree() : 0;
      });
  sum_before(starts);
  return starts;
}

Keys all_edges(const LiveLists& lists, const Keys& starts) {
  Keys edges(starts.gpu(), last_of(starts));
  for_each(starts.gpu(), edges.size(),
           [view = lists.view(), first = lists.vertices().first, count = lists.vertices().size(),
            begins = starts.data(), out = edges.data()] __device__(std::size_t i) {
             const std::uint32_t list = range_with(begins, count, i);
             out[i] = halves(list, DeviceList(view, first + list).neighbor_at(i - begins[list]));
           });
  return edges;
}

}  // namespace edgeloam::query
