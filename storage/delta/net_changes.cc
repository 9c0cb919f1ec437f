#include "storage/delta/net_changes.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "storage/graph/graph.h"

namespace edgeloam::storage {
namespace {

using CommitSpan = std::span<const std::shared_ptr<const Commit>>;
// The edge in the high word, so that sorting groups an edge's edits.
using Keyed = hwy::uint128_t;

Keyed keyed(Vertex vertex, Vertex neighbor, std::uint64_t low) {
  Keyed key{};
  key.hi = std::uint64_t{vertex} << 32 | neighbor;
  key.lo = low;
  return key;
}

void sort(std::vector<Keyed>& keys) {
  if (!keys.empty()) hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
}

Change empty_change(const Keyed& key) {
  return {.vertex = static_cast<Vertex>(key.hi >> 32),
          .neighbor = static_cast<Vertex>(key.hi),
          .added = 0,
          .removes = false};
}

// Edits count from 1 in the order in which they were made.
template <class Visit>
void for_each_edit(CommitSpan commits, Visit visit) {
  std::uint64_t order = 0;
  for (const auto& commit : commits) {
    for (const Edit& edit : commit->edits) visit(edit, ++order);
  }
}

// Each key's low word is its order, then a bit for whether it adds.
std::vector<Change> reduce(std::vector<Keyed> edits) {
  sort(edits);
  std::vector<Change> changes;
  changes.reserve(edits.size());
  for (std::size_t i = 0; i < edits.size(); ++i) {
    if (i == 0 || edits[i].hi != edits[i - 1].hi) changes.push_back(empty_change(edits[i]));
    const bool adds = edits[i].lo % 2 == 1;
    changes.back().added = adds ? changes.back().added + 1 : 0;
    changes.back().removes |= !adds;
  }
  return changes;
}

std::vector<Change> reversed(std::span<const Change> changes) {
  std::vector<Keyed> keys;
  keys.reserve(changes.size());
  for (const Change& change : changes) {
    keys.push_back(keyed(change.neighbor, change.vertex,
                         std::uint64_t{change.added} * 2 + (change.removes ? 1 : 0)));
  }
  sort(keys);
  std::vector<Change> result;
  result.reserve(keys.size());
  for (const Keyed& key : keys) {
    Change& change = result.emplace_back(empty_change(key));
    change.added = static_cast<std::uint32_t>(key.lo / 2);
    change.removes = key.lo % 2 == 1;
  }
  return result;
}

}  // namespace

NetChanges::NetChanges(const Graph& before, CommitSpan commits) {
  std::unordered_map<Vertex, std::uint64_t> last_removal;
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    if (edit.kind == EditKind::kRemoveVertex) last_removal[edit.source] = order;
  });

  // A removed vertex loses the edges that it had at the start, and those added before its removal.
  std::vector<Keyed> edits;
  for (const auto& [vertex, order] : last_removal) {
    if (vertex >= before.index_count()) continue;
    for (const Vertex target : before.neighbors(vertex, Direction::kOut))
      edits.push_back(keyed(vertex, target, 0));
    for (const Vertex source : before.neighbors(vertex, Direction::kIn))
      edits.push_back(keyed(source, vertex, 0));
  }
  std::unordered_set<Vertex> restored;
  const auto stays = [&](Vertex vertex, std::uint64_t order) {
    const auto removal = last_removal.find(vertex);
    if (removal != last_removal.end() && removal->second > order) return false;
    if (removal != last_removal.end() || before.is_removed(vertex)) restored.insert(vertex);
    return true;
  };
  for_each_edit(commits, [&](const Edit& edit, std::uint64_t order) {
    if (edit.kind == EditKind::kRemoveVertex) return;
    if (edit.kind == EditKind::kRemoveEdge)
      return edits.push_back(keyed(edit.source, edit.target, order * 2));
    const bool source_stays = stays(edit.source, order);
    if (stays(edit.target, order) && source_stays && edit.kind == EditKind::kAddEdge) {
      edits.push_back(keyed(edit.source, edit.target, order * 2 + 1));
    }
  });
  out = reduce(std::move(edits));
  in = reversed(out);

  if (last_removal.empty() && restored.empty()) return;
  std::vector<Vertex> now(before.removed().begin(), before.removed().end());
  for (const auto& [vertex, order] : last_removal) {
    if (!before.is_removed(vertex)) now.push_back(vertex);
  }
  std::erase_if(now, [&](Vertex vertex) { return restored.contains(vertex); });
  std::ranges::sort(now);
  removed = std::make_shared<const std::vector<Vertex>>(std::move(now));
}

}  // namespace edgeloam::storage
