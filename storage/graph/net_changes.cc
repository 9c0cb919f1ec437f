#include "storage/graph/net_changes.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <set>
#include <unordered_map>

#include "storage/graph/graph.h"

namespace edgeloam::storage {
namespace {

using CommitSpan = std::span<const std::shared_ptr<const Commit>>;
// The edge in the high word, so that sorting groups an edge's edits. The low word is the edit's
// order, then two bits for its kind.
using Keyed = hwy::uint128_t;
using Kind = ListChange::Kind;

constexpr EdgeData kNoData{};

Keyed keyed(Vertex vertex, Vertex neighbor, std::uint64_t order, Kind kind) {
  Keyed key{};
  key.hi = std::uint64_t{vertex} << 32 | neighbor;
  key.lo = order * 4 + static_cast<unsigned>(kind);
  return key;
}

Kind kind_of(const Keyed& key) { return static_cast<Kind>(key.lo % 4); }

const EdgeData* data_of(const Keyed& key, std::span<const EdgeData* const> data) {
  return data.empty() ? &kNoData : data[key.lo / 4];
}

void sort(std::vector<Keyed>& keys) {
  check_cancelled();
  constexpr std::size_t kFew = 64;  // a Sorter starts with a system call
  if (keys.size() > kFew) return hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
  std::ranges::sort(keys, {}, [](const Keyed& key) { return std::pair(key.hi, key.lo); });
}

// Drops what a later removal undoes, so that the removals that are left may all come first.
// Requires sorted keys.
void drop_undone(std::vector<Keyed>& keys, std::span<const EdgeData* const> data) {
  std::size_t first_kept = keys.size();
  std::optional<std::uint64_t> edge;
  bool all_are_removed = false;
  std::set<std::pair<Time, std::uint64_t>> removed_copies;
  for (const Keyed key : keys | std::views::reverse) {
    if (std::exchange(edge, key.hi) != key.hi) {
      all_are_removed = false;
      if (!removed_copies.empty()) removed_copies.clear();
    }
    const auto copy = [&] { return std::pair(data_of(key, data)->time, data_of(key, data)->id); };
    if (all_are_removed || (kind_of(key) != Kind::kRemoveAll && !removed_copies.empty() &&
                            removed_copies.contains(copy())))
      continue;
    all_are_removed = kind_of(key) == Kind::kRemoveAll;
    if (kind_of(key) == Kind::kRemoveCopy) removed_copies.insert(copy());
    keys[--first_kept] = key;
  }
  keys.erase(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(first_kept));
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
  std::vector data(1, &kNoData);
  for (const auto& commit : commits) {
    const EdgeData* next = commit->edge_data.data();
    for (const Edit& edit : commit->edits) {
      const bool has_data = edit.has_data() && graph.edges(edit.type).columns.any();
      data.push_back(has_data ? next++ : &kNoData);
    }
  }
  return data;
}

std::vector<ListChange> to_changes(std::span<const Keyed> keys,
                                   std::span<const EdgeData* const> data) {
  std::vector<ListChange> changes;
  changes.reserve(keys.size());
  for (const Keyed& key : keys) {
    changes.push_back({.vertex = static_cast<Vertex>(key.hi >> 32),
                       .neighbor = static_cast<Vertex>(key.hi),
                       .data = data_of(key, data),
                       .kind = kind_of(key)});
  }
  return changes;
}

// The order of the last removal of each vertex of one type that the commits remove.
using Removals = std::unordered_map<Vertex, std::uint64_t>;

// Calls visit(vertex, neighbor) for each edge in the lists of the removed vertices, maybe twice.
// Where one of those lists is damaged, all lists of the other direction are searched in its place.
template <class Visit>
void for_each_edge_of_removed(const Graph& graph, const EdgeSet& edges, Direction direction,
                              const Removals& removals, Visit visit) {
  try {
    for (const auto& [vertex, order] : removals) {
      edges.adjacency(direction).list(vertex).for_each_neighbor(
          [&, own = vertex](Vertex other) { visit(own, other); });
    }
  } catch (const Error& error) {
    if (!is_damage(error) || !graph.shard().is_whole()) throw;
    const LiveAdjacency lists = edges.adjacency(opposite(direction));
    const Vertex others = graph.vertices(edges.neighbor_type(direction)).index_count;
    for (Vertex other = 0; other < others; ++other) {
      lists.list(other).for_each_neighbor([&](Vertex own) {
        if (removals.contains(own)) visit(own, other);
      });
    }
  }
}

std::vector<Keyed> edges_of_removed(const Graph& graph, const EdgeSet& edges,
                                    std::span<const Removals> removals) {
  std::vector<Keyed> keys;
  const auto add = [&](Vertex source, Vertex target) {
    keys.push_back(keyed(source, target, 0, Kind::kRemoveAll));
  };
  for_each_edge_of_removed(graph, edges, Direction::kOut, removals[edges.source_type], add);
  for_each_edge_of_removed(graph, edges, Direction::kIn, removals[edges.target_type],
                           [&](Vertex target, Vertex source) { add(source, target); });
  return keys;
}

}  // namespace

NetChanges::NetChanges(const Graph& before, CommitSpan commits, const Workers& workers) {
  std::vector<Removals> removals(before.vertex_sets().size());
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    if (edit.kind == EditKind::kRemoveVertex) removals[edit.type][edit.source] = order;
  });

  // A removed vertex loses the edges that it had at the start, and those added before its removal.
  std::vector<std::vector<Keyed>> keys;
  for (const EdgeSet& edges : before.edge_sets()) {
    keys.push_back(edges.reverse_of < 0 ? edges_of_removed(before, edges, removals)
                                        : std::vector<Keyed>());
  }
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    if (!edit.is_of_edge()) return;
    const auto goes_later = [&](int type, Vertex vertex) {
      const auto removal = removals[type].find(vertex);
      return removal != removals[type].end() && removal->second > order;
    };
    const Kind kind = edit.kind == EditKind::kAddEdge      ? Kind::kAdd
                      : edit.kind == EditKind::kRemoveCopy ? Kind::kRemoveCopy
                                                           : Kind::kRemoveAll;
    const EdgeSet& edges = before.edges(edit.type);
    if (kind != Kind::kAdd ||
        !(goes_later(edges.source_type, edit.source) || goes_later(edges.target_type, edit.target)))
      keys[edit.type].push_back(keyed(edit.source, edit.target, order, kind));
  });

  const std::vector<const EdgeData*> data = data_of_edits(before, commits);
  for (std::vector<Keyed>& own : keys) {
    constexpr std::size_t kKeysPerThread = 4096;
    std::array<std::vector<Keyed>, 2> directions{own, std::move(own)};
    const std::array changes{&out.emplace_back(), &in.emplace_back()};
    const Workers few = workers.at_most(directions[0].size() / kKeysPerThread + 1);
    few.for_each(2, [&](std::size_t direction, unsigned /*worker*/) {
      std::vector<Keyed> some = std::move(directions[direction]);
      for (Keyed& key : some) key.hi = std::rotl(key.hi, direction == 0 ? 0 : 32);
      if (const Shard shard = before.shard(); !shard.is_whole())
        std::erase_if(some, [&](const Keyed& key) { return !shard.owns(key.hi >> 32); });
      sort(some);
      drop_undone(some, data);
      *changes[direction] = to_changes(some, data);
    });
  }
}

}  // namespace edgeloam::storage
