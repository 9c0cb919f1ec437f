#include "storage/delta/admission.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/graph/net_changes.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

// An overlay numbers its edits in 32 bits.
constexpr std::uint64_t kMostPendingEdits = std::uint64_t{1} << 31;

template <class Holds>
bool any_partition(const Graph& graph, Holds holds) {
  return std::ranges::any_of(graph.edge_sets(), [&](const EdgeSet& edges) {
    return std::ranges::any_of(edges.out->partitions(), holds) ||
           std::ranges::any_of(edges.in->partitions(), holds);
  });
}

// Merges the changes into the sealed lists and drops the result, which checks just the pages that
// the fold will read. The fold then finds them checked.
void rehearse(std::span<const ListChange> changes, const Adjacency& sealed, EdgeColumns columns,
              const Runtime& runtime) {
  constexpr std::size_t kChangesPerThread = 1024;
  const Workers workers = runtime.workers().at_most(changes.size() / kChangesPerThread + 1);
  std::vector<std::span<const ListChange>> by_partition;
  while (!changes.empty() && changes.front().vertex < sealed.vertex_count()) {
    const Partition& partition = sealed.partition_of(changes.front().vertex);
    const auto end =
        std::ranges::lower_bound(changes, partition.end_vertex(), {}, &ListChange::vertex);
    if (!partition.is_checked()) by_partition.emplace_back(changes.begin(), end);
    changes = {end, changes.end()};
  }
  const bool release =
      !by_partition.empty() && !runtime.memory().admit(sealed.pages(EdgeArrays::kAll));
  workers.at_most(release ? 1 : UINT32_MAX)
      .for_each(by_partition.size(), [&](std::size_t i, unsigned /*worker*/) {
        ListMerger merger(sealed, columns, by_partition[i]);
        for (std::span<const ListChange> left = by_partition[i]; !left.empty();) {
          const auto end =
              std::ranges::upper_bound(left, left.front().vertex, {}, &ListChange::vertex);
          check_cancelled();
          EditedList list;
          EditArrays dropped;
          merger.merge(kUnedited, {left.begin(), end}, list, dropped);
          left = {end, left.end()};
        }
        const Vertex vertex = by_partition[i].front().vertex;
        if (release) sealed.release_pages(vertex, vertex);
      });
}

}  // namespace

std::uint64_t overlay_cost(const Commit& commit, const Graph& graph) {
  std::uint64_t edits = pending_bytes_of(commit) / kBytesPerEdit;
  for (const Edit& edit : commit.edits) {
    if (edit.kind != EditKind::kRemoveVertex) continue;
    for (const EdgeSet& edges : graph.edge_sets()) {
      for (const Direction direction : {Direction::kOut, Direction::kIn}) {
        if (edges.own_type(direction) == edit.type && edges.reverse_of < 0)
          edits += edges.adjacency(direction).list(edit.source).degree;
      }
    }
  }
  return edits;
}

void check_admissible(const std::shared_ptr<const Commit>& commit, const Graph& graph,
                      std::span<const RecentCommit> pending, std::uint64_t pending_cost,
                      const Runtime& runtime) {
  runtime.memory().require("this commit, with the edits that are pending,",
                           pending_cost * kBytesPerEdit);
  if (pending_cost > kMostPendingEdits) {
    fail(ErrorCode::kTooLarge, "a store holds at most {} pending edits: compact it first",
         kMostPendingEdits);
  }
  for (const EdgeSet& edges : graph.edge_sets()) {
    edges.out_edits.require_whole();
    edges.in_edits.require_whole();
  }
  if (any_partition(graph, [](const auto& one) { return !one->is_checked(); })) {
    const NetChanges changes(graph, {&commit, 1}, runtime.workers());
    for (int type = 0; type < std::ssize(changes.out); ++type) {
      const EdgeSet& edges = graph.edges(type);
      rehearse(changes.out[type], *edges.out, edges.columns, runtime);
      rehearse(changes.in[type], *edges.in, edges.columns, runtime);
    }
  }
  // Only the fold itself can tell whether a list outgrows its 32 bits. It must not enter the new
  // ids, which all graphs of the generation share.
  if (any_partition(graph, [&](const auto& one) {
        return one->edge_count() + pending_cost >= kMaxPartitionEdges;
      })) {
    Commits unfolded;
    for (const RecentCommit& one : pending.last(commit->number - 1 - graph.commit()))
      unfolded.push_back(one.commit);
    unfolded.push_back(commit);
    const NetChanges changes(graph, unfolded, runtime.workers());
    for (int type = 0; type < std::ssize(changes.out); ++type) {
      const EdgeSet& edges = graph.edges(type);
      edges.out_edits.after(changes.out[type], *edges.out, edges.columns, runtime);
      edges.in_edits.after(changes.in[type], *edges.in, edges.columns, runtime);
    }
  }
}

}  // namespace edgeloam::storage
