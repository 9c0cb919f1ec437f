#include "storage/graph/net_changes.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "storage/graph/graph.h"

namespace edgeloam::storage {
namespace {

using CommitSpan = std::span<const std::shared_ptr<const Commit>>;
// The edge in the high word, so that sorting groups an edge's edits. The low word is the edit's
// order, then a bit for whether it adds.
using Keyed = hwy::uint128_t;

constexpr EdgeData kNoData{};

Keyed keyed(Vertex vertex, Vertex neighbor, std::uint64_t order, bool adds) {
  Keyed key{};
  key.hi = std::uint64_t{vertex} << 32 | neighbor;
  key.lo = order * 2 + (adds ? 1 : 0);
  return key;
}

bool adds(const Keyed& key) { return key.lo % 2 == 1; }

void sort(std::vector<Keyed>& keys) {
  check_cancelled();
  constexpr std::size_t kFew = 64;  // a Sorter starts with a system call
  if (keys.size() > kFew) return hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
  std::ranges::sort(keys, {}, [](const Keyed& key) { return std::pair(key.hi, key.lo); });
}

// Leaves each edge's last removal, and the additions after it. Requires sorted keys.
void drop_undone(std::vector<Keyed>& keys) {
  std::size_t kept = 0;
  for (const Keyed key : keys) {
    while (!adds(key) && kept > 0 && keys[kept - 1].hi == key.hi) --kept;
    keys[kept++] = key;
  }
  keys.resize(kept);
}

// Edits count from 1 in the order in which they were made.
template <class Visit>
void for_each_edit(CommitSpan commits, Visit visit) {
  std::uint64_t order = 0;
  for (const auto& commit : commits) {
    for (const Edit& edit : commit->edits) {
      if (order % 4096 == 0) check_cancelled();
      visit(edit, ++order);
    }
  }
}

// By order; empty where no edge has any.
std::vector<const EdgeData*> data_of_edits(const Graph& graph, CommitSpan commits) {
  if (std::ranges::all_of(commits, [](auto& commit) { return commit->edge_data.empty(); }))
    return {};
  std::vector<const EdgeData*> data(1);
  for (const auto& commit : commits) {
    const EdgeData* next = commit->edge_data.data();
    for (const Edit& edit : commit->edits) {
      const bool has_data = edit.kind == EditKind::kAddEdge && graph.edges(edit.type).columns.any();
      data.push_back(has_data ? next++ : &kNoData);
    }
  }
  return data;
}

std::vector<Change> to_changes(std::span<const Keyed> keys, std::span<const EdgeData* const> data) {
  std::vector<Change> changes;
  changes.reserve(keys.size());
  for (const Keyed& key : keys) {
    changes.push_back({.vertex = static_cast<Vertex>(key.hi >> 32),
                       .neighbor = static_cast<Vertex>(key.hi),
                       .added = !adds(key)     ? nullptr
                                : data.empty() ? &kNoData
                                               : data[key.lo / 2]});
  }
  return changes;
}

// The vertices of one type that the commits remove or bring back.
struct Removals {
  // Notes that an edit names the vertex. False if the vertex is removed after that.
  bool survives(const VertexSet& before, Vertex vertex, std::uint64_t order) {
    const auto removal = last.find(vertex);
    if (removal != last.end() && removal->second > order) return false;
    if (removal != last.end() || before.is_removed(vertex)) restored.insert(vertex);
    return true;
  }

  std::shared_ptr<const std::vector<Vertex>> all_after(const VertexSet& before) const {
    if (last.empty() && restored.empty()) return nullptr;
    std::vector<Vertex> now = *before.removed;
    for (const auto& [vertex, order] : last) {
      if (!before.is_removed(vertex)) now.push_back(vertex);
    }
    std::erase_if(now, [&](Vertex vertex) { return restored.contains(vertex); });
    std::ranges::sort(now);
    return std::make_shared<const std::vector<Vertex>>(std::move(now));
  }

  std::unordered_map<Vertex, std::uint64_t> last;  // the order of each vertex's last removal
  std::unordered_set<Vertex> restored;
};

// Calls visit(vertex, neighbor) for each edge in the lists of the removed vertices, maybe twice.
// Where one of those lists is damaged, all lists of the other direction are searched in its place.
template <class Visit>
void for_each_edge_of_removed(const Graph& graph, const EdgeSet& edges, Direction direction,
                              const Removals& removals, Visit visit) {
  try {
    for (const auto& [vertex, order] : removals.last) {
      edges.adjacency(direction).list(vertex).for_each_neighbor(
          [&, own = vertex](Vertex other) { visit(own, other); });
    }
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    const LiveAdjacency lists = edges.adjacency(opposite(direction));
    const Vertex others = graph.vertices(edges.neighbor_type(direction)).index_count;
    for (Vertex other = 0; other < others; ++other) {
      lists.list(other).for_each_neighbor([&](Vertex own) {
        if (removals.last.contains(own)) visit(own, other);
      });
    }
  }
}

std::vector<Keyed> edges_of_removed(const Graph& graph, const EdgeSet& edges,
                                    std::span<const Removals> removals) {
  std::vector<Keyed> keys;
  const auto add = [&](Vertex source, Vertex target) {
    keys.push_back(keyed(source, target, 0, false));
  };
  for_each_edge_of_removed(graph, edges, Direction::kOut, removals[edges.source_type], add);
  for_each_edge_of_removed(graph, edges, Direction::kIn, removals[edges.target_type],
                           [&](Vertex target, Vertex source) { add(source, target); });
  return keys;
}

}  // namespace

NetChanges::NetChanges(const Graph& before, CommitSpan commits) {
  std::vector<Removals> removals(before.vertex_sets().size());
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    if (edit.kind == EditKind::kRemoveVertex) removals[edit.type].last[edit.source] = order;
  });

  // A removed vertex loses the edges that it had at the start, and those added before its removal.
  std::vector<std::vector<Keyed>> keys;
  for (const EdgeSet& edges : before.edge_sets())
    keys.push_back(edges_of_removed(before, edges, removals));
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    const auto survives = [&](int type, Vertex vertex) {
      return removals[type].survives(before.vertices(type), vertex, order);
    };
    if (edit.kind == EditKind::kAddVertex) survives(edit.type, edit.source);
    if (!edit.is_of_edge()) return;
    const bool is_added = edit.kind == EditKind::kAddEdge;
    if (is_added) {
      const bool source_survives = survives(before.edges(edit.type).source_type, edit.source);
      if (!survives(before.edges(edit.type).target_type, edit.target) || !source_survives) return;
    }
    keys[edit.type].push_back(keyed(edit.source, edit.target, order, is_added));
  });

  const std::vector<const EdgeData*> data = data_of_edits(before, commits);
  for (std::vector<Keyed>& own : keys) {
    sort(own);
    drop_undone(own);
    out.push_back(to_changes(own, data));
    for (Keyed& key : own) key.hi = std::rotl(key.hi, 32);
    sort(own);
    in.push_back(to_changes(own, data));
  }
  for (int type = 0; type < std::ssize(removals); ++type)
    removed.push_back(removals[type].all_after(before.vertices(type)));
}

}  // namespace edgeloam::storage
