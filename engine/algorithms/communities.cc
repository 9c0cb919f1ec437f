#include <edgeloam/algorithms.h>

#include <utility>

#include "storage/base/fail.h"

namespace edgeloam {
namespace {

// One thread's count of the labels around a vertex. Few labels are soon left, so it stays cached.
class alignas(64) LabelCounter {
 public:
  using Label = Traversal::Vertex;

  explicit LabelCounter(Traversal& graph) : counts_(graph.array<std::uint32_t>().release()) {}

  // The lowest of the most frequent, or with no neighbor the vertex's own.
  Label most_frequent(const Traversal::List& list, std::span<const Label> labels) {
    for (const Traversal::Vertex neighbor : list.neighbors) {
      if (neighbor != list.vertex && counts_[labels[neighbor]]++ == 0)
        seen_.push_back(labels[neighbor]);
    }
    Label best = labels[list.vertex];
    std::uint32_t most = 0;
    for (const Label label : seen_) {
      const std::uint32_t count = std::exchange(counts_[label], 0);
      if (count < most || (count == most && label > best)) continue;
      best = label;
      most = count;
    }
    seen_.clear();
    return best;
  }

 private:
  RawVector<std::uint32_t> counts_;
  std::vector<Label> seen_;
};

}  // namespace

RawVector<Index> communities(const Snapshot& graph, const CommunityOptions& options) {
  using Label = LabelCounter::Label;
  if (options.iterations < 0) {
    fail(ErrorCode::kInvalidArgument, "{} cannot be negative",
         option(&CommunityOptions::iterations));
  }
  // While it runs, a label is a place in this order, so the lowest label has the lowest id.
  const Traversal::Frontier by_id = Traversal::in_id_order(graph);
  Traversal traversal(graph, {.edge_types = options.edge_types,
                              .bytes_per_vertex = 20,
                              .bytes_per_vertex_and_thread = 8,
                              .on_progress = options.on_progress});
  traversal.reserve(by_id.size() * sizeof by_id[0]);
  RawVector<Label> labels = traversal.array<Label>().release();
  RawVector<Label> next = traversal.array<Label>().release();
  for (Label place = 0; place < by_id.size(); ++place) labels[by_id[place]] = place;
  std::vector<LabelCounter> counters;
  counters.reserve(traversal.threads());
  while (counters.size() < traversal.threads()) counters.emplace_back(traversal);

  traversal.begin_stage("communities", by_id.size() * options.iterations);
  const Follow follow = traversal.is_undirected() ? Follow::kOut : Follow::kBoth;
  Traversal::Frontier stirred;  // once few labels change, only their neighbors' can
  Traversal::Vertices active = Traversal::all();
  for (int done = 0; done < options.iterations; ++done) {
    traversal.scan(active, follow, [&](const Traversal::List& list) {
      next[list.vertex] = counters[list.thread].most_frequent(list, labels);
    });
    const Traversal::Frontier changed = traversal.select(active, [&](Traversal::Vertex vertex) {
      return std::exchange(labels[vertex], next[vertex]) != next[vertex];
    });
    if (changed.empty()) break;
    active = Traversal::all();
    if (changed.size() > by_id.size() / 16) continue;
    stirred = traversal.expand(changed, follow, [](auto /*from*/, auto /*to*/) { return true; });
    active = stirred;
  }
  VertexArray<Index> result = traversal.array(kNoLabel);
  traversal.for_each(Traversal::all(),
                     [&](Traversal::Vertex vertex) { result.set(vertex, by_id[labels[vertex]]); });
  return result.release();
}

}  // namespace edgeloam
