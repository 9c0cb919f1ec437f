#include "query/gpu/sample/device_edits.h"

#include "query/gpu/cuda/primitives.h"
#include "query/sample/draw/weighted_list.h"

namespace edgeloam::query {

DeviceEdits upload_edits(PartitionCache& cache, const PlacedLists::Request& request) {
  const storage::EdgeSet& edges = request.graph.edges(request.edge_type);
  const storage::LiveAdjacency live = edges.adjacency(request.direction);
  const Vertex start = request.graph.type_starts()[edges.own_type(request.direction)];
  const bool weighted = (request.arrays & storage::EdgeArrays::kWeightSums) != 0;
  std::vector<Vertex> vertices;
  std::vector<EditedView> lists;
  std::vector<storage::ListEdit> edits;
  std::vector<storage::EditData> data;
  std::vector<std::uint64_t> sums;
  live.overlay.for_each([&](Vertex vertex, const storage::EditedList& list) {
    if (start + vertex < request.range.first || start + vertex >= request.range.end) return;
    const bool own_sums = weighted && list.rescaled;
    vertices.push_back(vertex);
    lists.push_back({.first_sum = own_sums ? sums.size() : EditedView::kSealedSums,
                     .first_edit = edits.size(),
                     .count = list.count,
                     .degree = list.degree});
    for (const storage::ListEdit& edit : list.edits()) {
      edits.push_back(edit);
      if (edges.columns.any()) data.push_back(list.data(edit));
    }
    if (own_sums) append_weight_sums(live.list(vertex), sums);
  });

  const GpuContext& gpu = cache.gpu;
  DeviceEdits uploaded{
      .list_numbers = zeros<std::uint32_t>(
          gpu, vertices.empty() ? 0 : std::size_t{vertices.back()} + 1, Lifetime::kCached),
      .lists = {gpu, lists, Lifetime::kCached},
      .edits = {gpu, edits, Lifetime::kCached},
      .data = {gpu, data, Lifetime::kCached},
      .own_sums = {gpu, sums, Lifetime::kCached}};
  const DeviceArray<Vertex> edited(gpu, vertices);
  for_each(gpu, edited.size(),
           [owners = edited.data(), numbers = uploaded.list_numbers.data()] __device__(
               std::size_t i) { numbers[owners[i]] = i + 1; });
  cache.stats.edit_bytes_uploaded +=
      uploaded.bytes() - uploaded.list_numbers.bytes() + edited.bytes();
  return uploaded;
}

}  // namespace edgeloam::query
