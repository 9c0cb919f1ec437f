#include "storage/graph/list_merger.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {

std::int64_t ListMerger::merge(const EditedList& old, std::span<const Change> changes,
                               EditedList& list, EditArrays& out) {
  const Vertex vertex = changes[0].vertex;
  partition_ = vertex < sealed_.vertex_count() ? &sealed_.partition_of(vertex) : nullptr;
  extent_ = partition_ != nullptr ? partition_->list(vertex) : ListExtent{};
  removed_neighbors_.clear();
  for (const Change& change : changes) {
    if (change.added == nullptr) removed_neighbors_.push_back(change.neighbor);
  }

  // Old edits of a neighbor that is removed now give way to the removal of all its sealed copies.
  entries_.clear();
  for (const ListEdit& edit : old.edits()) {
    if (std::ranges::binary_search(removed_neighbors_, edit.neighbor)) continue;
    entries_.push_back({.edit = edit, .data = columns_.any() ? old.data(edit).edge : EdgeData{}});
  }
  const std::ptrdiff_t kept = std::ssize(entries_);
  remove_sealed_copies();
  for (const Change& change : changes) {
    if (change.added == nullptr) continue;
    entries_.push_back({.edit = {.live = 0,
                                 .position = count_up_to(change.added->time, change.neighbor),
                                 .neighbor = change.neighbor,
                                 .added = true},
                        .data = *change.added});
  }
  const auto order = [](const Entry& entry) {
    return std::tuple(entry.edit.position, !entry.edit.added, entry.data.time, entry.edit.neighbor);
  };
  const auto fresh = entries_.begin() + kept;
  if (!std::ranges::is_sorted(fresh, entries_.end(), {}, order))
    std::ranges::stable_sort(fresh, entries_.end(), {}, order);
  std::ranges::inplace_merge(entries_, fresh, {}, order);

  if (columns_.weights) set_weight_scale(vertex, list);
  write(list, out);
  return std::int64_t{list.degree} - (old.count != 0 ? old.degree : extent_.degree);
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

// A list in the order of time has to be read through.
void ListMerger::remove_sealed_copies() {
  if (extent_.degree == 0 || removed_neighbors_.empty()) return;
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

void ListMerger::write(EditedList& list, EditArrays& out) const {
  const auto sealed_sum = [&](std::uint32_t position) -> std::uint64_t {
    return position == 0 ? 0 : partition_->edges().weight_sums[extent_.begin + position - 1];
  };
  list.first_edit = static_cast<std::uint32_t>(out.edits.size());
  list.count = static_cast<std::uint32_t>(entries_.size());
  std::int64_t surplus = 0;
  std::uint64_t surplus_units = 0;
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
