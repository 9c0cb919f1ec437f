#include "query/gpu/cache/placed_lists.h"

namespace edgeloam::query {

PlacedLists::PlacedLists(PartitionCache& cache, const Request& request, Overflow overflow,
                         std::uint64_t spare_bytes) {
  static const storage::CheckedBytes not_asked_for;
  const storage::EdgeSet& edges = request.graph.edges(request.edge_type);
  const std::vector<Vertex> starts = request.graph.type_starts();
  const Vertex own_start = starts[edges.own_type(request.direction)];

  std::vector<SealedArray> sealed;
  for (const auto& partition :
       partitions_in(edges.adjacency(request.direction).sealed, own_start, request.range)) {
    const storage::EdgeArrays& own = partition->edges();
    sealed.push_back({.bytes = &partition->offsets(), .origin = partition});
    for (std::size_t i = 0; i < own.all().size(); ++i)
      sealed.push_back({.bytes = (request.arrays >> i & 1) != 0 ? own.all()[i] : &not_asked_for,
                        .origin = partition});
    PartitionView& view = partitions_.emplace_back();
    view.first_vertex = partition->first_vertex();
    view.end_vertex = partition->end_vertex();
    view.edges = partition->edge_count();
    view.wide_ids = own.ids.size() > own.neighbors.size();
  }
  arrays_ = cache.place(sealed, overflow, spare_bytes);
  for (std::size_t i = 0; i < partitions_.size(); ++i) point_at(arrays_of(i), partitions_[i]);
  table_ = DeviceArray(cache.gpu, partitions_);
  view_ = {.partitions = table_.data(),
           .partition_count = static_cast<std::uint32_t>(table_.size()),
           .own_start = own_start,
           .neighbor_start = starts[edges.neighbor_type(request.direction)]};
}

void point_at(std::span<const PlacedArray, PlacedLists::kArrays> arrays, PartitionView& view) {
  auto next = arrays.begin();
  const auto point = [&]<class T>(const T*& pointer) {
    pointer = reinterpret_cast<const T*>(next++->data);
  };
  point(view.offsets);
  point(view.neighbors);
  point(view.weights);
  point(view.weight_sums);
  point(view.times);
  point(view.ids);
}

}  // namespace edgeloam::query
