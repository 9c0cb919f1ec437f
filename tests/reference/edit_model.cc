#include "tests/reference/edit_model.h"

#include <algorithm>
#include <map>
#include <random>

namespace edgeloam::test {

void apply_edits(PlainGraph& graph, const PlainEdits& edits) {
  std::map<std::string, Index> indices;
  for (Index i = 0; i < std::ssize(graph.ids); ++i) {
    if (!graph.removed.contains(i)) indices[graph.ids[i]] = i;
  }
  const auto add_vertex = [&](const std::string& id) {
    if (indices.emplace(id, graph.ids.size()).second) {
      graph.ids.push_back(id);
      graph.out.emplace_back();
      graph.in.emplace_back();
    }
    return indices[id];
  };
  const auto insert = [](std::vector<Index>& list, Index vertex) {
    list.insert(std::ranges::upper_bound(list, vertex), vertex);
  };

  for (const PlainEdit& edit : edits) {
    if (edit.kind == PlainEdit::kAddVertex) {
      add_vertex(edit.source);
    } else if (edit.kind == PlainEdit::kAddEdge) {
      const Index source = add_vertex(edit.source);
      const Index target = add_vertex(edit.target);
      insert(graph.out[source], target);
      insert(graph.in[target], source);
    } else if (edit.kind == PlainEdit::kRemoveEdge && indices.contains(edit.source) &&
               indices.contains(edit.target)) {
      std::erase(graph.out[indices[edit.source]], indices[edit.target]);
      std::erase(graph.in[indices[edit.target]], indices[edit.source]);
    } else if (edit.kind == PlainEdit::kRemoveVertex && indices.contains(edit.source)) {
      const Index vertex = indices[edit.source];
      for (auto* lists : {&graph.out, &graph.in}) {
        for (auto& list : *lists) std::erase(list, vertex);
        (*lists)[vertex].clear();
      }
      graph.removed.insert(vertex);
      indices.erase(edit.source);
    }
  }
}

WriteBatch to_batch(const PlainEdits& edits) {
  WriteBatch batch;
  for (const PlainEdit& edit : edits) {
    if (edit.kind == PlainEdit::kAddEdge) batch.add_edge(edit.source, edit.target);
    if (edit.kind == PlainEdit::kRemoveEdge) batch.remove_edge(edit.source, edit.target);
    if (edit.kind == PlainEdit::kAddVertex) batch.add_vertex(edit.source);
    if (edit.kind == PlainEdit::kRemoveVertex) batch.remove_vertex(edit.source);
  }
  return batch;
}

PlainEdits random_edits(std::uint64_t seed, std::int64_t number, int ids) {
  std::mt19937_64 random(seed * 1'000'003 + number);
  PlainEdits edits;
  for (auto [source, target] : random_edges(random(), ids, 1 + static_cast<int>(random() % 120))) {
    if (random() % 10 == 0) source = std::to_string(static_cast<int>(random() % 40) - 20);
    const auto dice = edits.empty() ? 0 : random() % 200;
    const PlainEdit::Kind kind = dice < 130   ? PlainEdit::kAddEdge
                                 : dice < 194 ? PlainEdit::kRemoveEdge
                                 : dice < 198 ? PlainEdit::kAddVertex
                                              : PlainEdit::kRemoveVertex;
    edits.push_back({.kind = kind, .source = source, .target = target});
  }
  return edits;
}

PlainGraph replay(PlainGraph start, std::uint64_t seed, std::int64_t commits, int ids) {
  for (std::int64_t number = 1; number <= commits; ++number)
    apply_edits(start, random_edits(seed, number, ids));
  return start;
}

}  // namespace edgeloam::test
