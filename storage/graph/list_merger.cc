#include "storage/graph/list_merger.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "storage/base/fail.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {
namespace {

// Counts, in each of some sorted arrays, the values up to one. Each step of a binary search is a
// cache miss, so these take their steps in turn.
struct SearchGroup {
  static constexpr std::size_t kSize = 32;

  void add(const Vertex* values, std::uint32_t size, Vertex value, std::uint32_t* result) {
    __builtin_prefetch(values + size / 2);
    searches[count++] = {values, values, size, value, result};
    if (count == kSize) finish();
  }

  void finish() {
    const auto all = std::span(searches).first(std::exchange(count, 0));
    for (std::size_t left = all.size(); left > 0;) {
      for (std::size_t i = 0, end = std::exchange(left, 0); i < end; ++i) {
        Search one = all[i];
        const std::uint32_t half = one.size / 2;
        one.low += (one.size - half) * std::size_t{one.low[half] <= one.value};
        one.size = half;
        __builtin_prefetch(one.low + half / 2);
        *one.result = static_cast<std::uint32_t>(one.low - one.first);
        all[left] = one;
        left += half != 0 ? 1 : 0;
      }
    }
  }

  struct Search {
    const Vertex* first;
    const Vertex* low;
    std::uint32_t size;
    Vertex value;
    std::uint32_t* result;
  };
  std::array<Search, kSize> searches{};
  std::size_t count = 0;
};

}  // namespace

ListMerger::ListMerger(const Adjacency& sealed, EdgeColumns columns,
                       std::span<const ListChange> changes)
    : sealed_(sealed), columns_(columns), first_change_(changes.data()), counts_(changes.size()) {
  SearchGroup group;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (i % 4096 == 0) check_cancelled();
    const ListChange& change = changes[i];
    if (i == 0 || change.vertex != changes[i - 1].vertex) turn_to(change.vertex);
    if (extent_.degree == 0 || change.kind != ListChange::Kind::kAdd) continue;
    const Vertex* neighbors = partition_->neighbors().from_if_checked(extent_.begin);
    if (neighbors != nullptr && !columns.times) {
      group.add(neighbors, extent_.degree, change.neighbor, &counts_[i]);
    } else {
      counts_[i] = count_up_to(change.data->time, change.neighbor);
    }
  }
  group.finish();
}

void ListMerger::turn_to(Vertex vertex) {
  partition_ = vertex < sealed_.vertex_count() ? &sealed_.partition_of(vertex) : nullptr;
  extent_ = partition_ != nullptr ? partition_->list(vertex) : ListExtent{};
  entries_.clear();
}

void ListMerger::append_added(std::span<const ListChange> changes) {
  for (const ListChange& change : changes) {
    if (change.kind != ListChange::Kind::kAdd) continue;
    entries_.push_back({.edit = {.live = 0,
                                 .position = position_for(change),
                                 .neighbor = change.neighbor,
                                 .added = true},
                        .data = *change.data});
  }
}

std::int64_t ListMerger::merge(const EditedList& old, std::span<const ListChange> changes,
                               EditedList& list, EditArrays& out) {
  const Vertex vertex = changes[0].vertex;
  turn_to(vertex);
  removed_neighbors_.clear();
  removed_copies_.clear();
  for (const auto& [own, neighbor, data, kind] : changes) {
    if (kind == ListChange::Kind::kRemoveAll) removed_neighbors_.push_back(neighbor);
    if (kind == ListChange::Kind::kRemoveCopy &&
        (removed_neighbors_.empty() || removed_neighbors_.back() != neighbor))
      removed_copies_.emplace_back(neighbor, data->time, data->id);
  }
  std::ranges::sort(removed_copies_);

  // Old edits of an edge that is removed now give way to the removal of its sealed copies.
  for (const ListEdit& edit : old.edits()) {
    const EdgeData data = columns_.any() ? old.data(edit).edge : EdgeData{};
    if (!is_removed(edit.neighbor, data)) entries_.push_back({.edit = edit, .data = data});
  }
  const std::ptrdiff_t kept = std::ssize(entries_);
  remove_sealed_copies();
  append_added(changes);
  const auto fresh = entries_.begin() + kept;
  if (!std::ranges::is_sorted(fresh, entries_.end(), {}, &Entry::order))
    std::ranges::stable_sort(fresh, entries_.end(), {}, &Entry::order);
  std::ranges::inplace_merge(entries_, fresh, {}, &Entry::order);

  if (columns_.weights) set_weight_scale(vertex, list);
  write(list, out);
  return std::int64_t{list.degree} - (old.count != 0 ? old.degree : extent_.degree);
}

bool ListMerger::extend(const EditedList& old, std::span<const ListChange> changes,
                        EditArrays& out) {
  turn_to(changes[0].vertex);
  append_added(changes);
  if (entries_.size() != changes.size()) return false;
  std::ranges::stable_sort(entries_, {}, &Entry::order);
  const ListEdit& last = old.edits().back();
  const EditData last_data = columns_.any() ? old.data(last) : EditData{};
  const auto changes_scale = [&](const Entry& entry) {
    return columns_.weights && weight_scale(entry.data.weight) > old.weight_scale;
  };
  if (entries_[0].edit.position != extent_.degree ||
      entries_[0].order() < Entry{.edit = last, .data = last_data.edge}.order() ||
      std::ranges::any_of(entries_, changes_scale))
    return false;
  EditedList list = old;
  write(list, out, std::int64_t{old.degree} - extent_.degree, last_data.surplus());
  return true;
}

bool ListMerger::is_removed(Vertex neighbor, const EdgeData& edge) const {
  return std::ranges::binary_search(removed_neighbors_, neighbor) ||
         std::ranges::binary_search(removed_copies_, Copy(neighbor, edge.time, edge.id));
}

// Parallel edges are in the order of their ids, and an edge that was updated keeps its old one.
std::uint32_t ListMerger::position_for(const ListChange& added) const {
  const std::uint32_t end = counts_[&added - first_change_];
  const auto comes_first = [&](std::uint32_t position) {
    return partition_->edges().id(extent_.begin + position) <= added.data->id;
  };
  if (columns_.id_bytes == 0 || end == 0 ||
      partition_->neighbors()[extent_.begin + end - 1] != added.neighbor || comes_first(end - 1))
    return end;
  const std::uint32_t first = count_up_to(added.data->time, std::int64_t{added.neighbor} - 1);
  const auto parallel = std::views::iota(first, end);
  return first + (std::ranges::partition_point(parallel, comes_first) - parallel.begin());
}

// The sealed edges that come no later than this one in the canonical order.
std::uint32_t ListMerger::count_up_to(Time time, std::int64_t neighbor) const {
  if (extent_.degree == 0) return 0;
  const EdgeArrays& edges = partition_->edges();
  const auto is_up_to = [&](std::uint32_t position) {
    const std::uint32_t edge = extent_.begin + position;
    if (columns_.times && edges.times[edge] != time) return edges.times[edge] < time;
    return edges.neighbors[edge] <= neighbor;
  };
  std::uint32_t low = 0;
  for (std::uint32_t size = extent_.degree; size > 1; size -= size / 2)
    low += is_up_to(low + size / 2 - 1) ? size / 2 : 0;
  return low + (is_up_to(low) ? 1 : 0);
}

// To find all copies of an edge, a list in the order of time has to be read through.
void ListMerger::remove_sealed_copies() {
  if (extent_.degree == 0) return;
  for (auto copy = removed_copies_.begin(); copy != removed_copies_.end();) {
    const auto [neighbor, time, id] = *copy;
    for (std::uint32_t position = count_up_to(time, std::int64_t{neighbor} - 1),
                       end = count_up_to(time, neighbor);
         position < end; ++position) {
      if (is_removed(neighbor, partition_->edges().data(extent_.begin + position)))
        remove_sealed(position);
    }
    copy = std::upper_bound(copy, removed_copies_.end(), Copy(neighbor, time, UINT64_MAX));
  }
  if (removed_neighbors_.empty()) return;
  const auto neighbor_at = [&](std::uint32_t position) {
    return partition_->neighbors()[extent_.begin + position];
  };
  if (columns_.times) {
    for (std::uint32_t position = 0; position < extent_.degree; ++position) {
      if (std::ranges::binary_search(removed_neighbors_, neighbor_at(position)))
        remove_sealed(position);
    }
    return;
  }
  for (const Vertex neighbor : removed_neighbors_) {
    for (std::uint32_t position = count_up_to(0, std::int64_t{neighbor} - 1);
         position < extent_.degree && neighbor_at(position) == neighbor; ++position)
      remove_sealed(position);
  }
}

void ListMerger::remove_sealed(std::uint32_t position) {
  const std::uint32_t edge = extent_.begin + position;
  entries_.push_back({.edit = {.live = 0,
                               .position = position,
                               .neighbor = partition_->neighbors()[edge],
                               .added = false},
                      .data = partition_->edges().data(edge)});
}

void ListMerger::set_weight_scale(Vertex vertex, EditedList& list) const {
  std::uint8_t added_scale = 0;
  for (const Entry& entry : entries_) {
    if (entry.edit.added) added_scale = std::max(added_scale, weight_scale(entry.data.weight));
  }
  const std::uint8_t scale = extent_.degree != 0 ? partition_->weight_scale(vertex) : added_scale;
  list.weight_scale = scale;
  list.rescaled = added_scale > scale;
  if (added_scale >= scale) return;

  // The scale stays while one of the heaviest edges does.
  const auto heaviest_removed = std::ranges::count_if(
      entries_, [&](const Entry& entry) { return weight_scale(entry.data.weight) == scale; });
  if (heaviest_removed == 0) return;
  std::int64_t heaviest = 0;
  for (std::uint32_t i = 0; i < extent_.degree && heaviest <= heaviest_removed; ++i)
    heaviest += weight_scale(partition_->edges().weights[extent_.begin + i]) == scale ? 1 : 0;
  list.rescaled = heaviest <= heaviest_removed;
}

// The last two are what the list's edits before these add up to.
void ListMerger::write(EditedList& list, EditArrays& out, std::int64_t surplus,
                       std::uint64_t surplus_units) const {
  const auto sealed_sum = [&](std::uint32_t position) -> std::uint64_t {
    return position == 0 ? 0 : partition_->edges().weight_sums[extent_.begin + position - 1];
  };
  list.first_edit = static_cast<std::uint32_t>(out.edits.size());
  list.count = static_cast<std::uint32_t>(entries_.size());
  for (const auto& [edit, edge] : entries_) {
    out.edits.emplace_back(edit).live = static_cast<std::uint32_t>(edit.position + surplus);
    surplus += edit.added ? 1 : -1;
    if (columns_.any()) out.data.push_back({.edge = edge});
    if (!columns_.weights || list.rescaled) continue;
    EditData& data = out.data.back();
    data.live_sum = sealed_sum(edit.position) + surplus_units;
    data.next_live_sum =
        data.live_sum + (edit.added ? weight_units(edge.weight, list.weight_scale) : 0);
    data.next_sealed_sum = sealed_sum(edit.next_position());
    surplus_units = data.next_live_sum - data.next_sealed_sum;
  }
  const std::int64_t degree = extent_.degree + surplus;
  if (std::cmp_greater_equal(degree, kMaxPartitionEdges)) {
    fail(ErrorCode::kUnsupported, "a vertex has {} edges, which is past the limit", degree);
  }
  list.degree = static_cast<std::uint32_t>(degree);
}

}  // namespace edgeloam::storage
