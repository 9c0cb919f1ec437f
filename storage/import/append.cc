#include "storage/import/append.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/progress_meter.h"
#include "storage/import/importer.h"
#include "storage/import/numbering.h"

namespace edgeloam::storage {
namespace {

// Drops the edges that the graph has, and all but one of each set of parallel ones.
void drop_duplicates(const Graph& graph, std::span<const Vertex> indices,
                     std::vector<Edit>& edges) {
  const auto ends = [](const Edit& edit) { return std::pair(edit.source, edit.target); };
  std::ranges::sort(edges, {}, ends);
  edges.erase(std::ranges::unique(edges, {}, ends).begin(), edges.end());
  Vertex listed = kNoVertex;
  std::vector<Vertex> targets;
  std::erase_if(edges, [&](const Edit& edge) {
    const Vertex source = indices[edge.source];
    if (source == kNoVertex) return false;
    if (std::exchange(listed, source) != source) targets = graph.neighbors(source, Direction::kOut);
    return std::ranges::binary_search(targets, indices[edge.target]);
  });
}

std::vector<Edit> edges_of(const ParsedInput& input, const Budget& budget) {
  const std::uint64_t count = input.edge_count();
  if (count > kMaxCommitEdits) {
    fail(ErrorCode::kInvalidArgument, "an append takes at most {} edges, not {}", kMaxCommitEdits,
         count);
  }
  budget.require(input.memory_bytes() + count * kBytesPerEdit, "this append");
  std::vector<Edit> edges;
  edges.reserve(count);
  for (const EdgeBlock& block : input.blocks) {
    for_each_edge(block, Direction::kOut, [&](Vertex source, Vertex target) {
      edges.push_back({.kind = EditKind::kAddEdge, .source = source, .target = target});
    });
  }
  return edges;
}

}  // namespace

ImportSummary append_to_store(Writer& writer, std::span<const Path> files,
                              const ImportOptions& options) {
  const Budget budget(options.resources);
  const auto input = parse_files(files, options, budget, [&](const std::string& id) {
    return writer.latest()->find(id).has_value();
  });
  const SortedIds ids = number_vertices(*input, budget);
  std::vector<Edit> edges = edges_of(*input, budget);
  const std::int64_t edges_read = std::ssize(edges);

  ImportSummary summary;
  writer.commit([&](const Graph& graph) {
    EditRequest request;
    request.ids.assign(ids.integers.begin(), ids.integers.end());
    for (const std::string_view id : ids.texts) request.ids.emplace_back(std::string(id));
    const std::vector<Vertex> indices = graph.ids().find_all(request.ids);
    for (Vertex position = 0; position < indices.size(); ++position) {
      if (indices[position] != kNoVertex && !graph.is_removed(indices[position])) continue;
      request.edits.push_back(
          {.kind = EditKind::kAddVertex, .source = position, .target = position});
    }
    if (options.dedup) drop_duplicates(graph, indices, edges);
    summary = {.vertices = std::ssize(request.edits),
               .edges = std::ssize(edges),
               .duplicates_dropped = edges_read - std::ssize(edges)};
    request.edits.insert(request.edits.end(), edges.begin(), edges.end());
    ProgressMeter(options.on_progress, "committing", 0).advance(0);  // the last chance to cancel
    return request;
  });
  return summary;
}

}  // namespace edgeloam::storage
