#include "storage/graph/id_map.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/base/fork_gate.h"
#include "storage/format/id_text.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {

IdMap::IdMap(std::vector<std::shared_ptr<const IdRun>> runs) : runs_(std::move(runs)) {
  for (const auto& run : runs_) {
    sealed_size_ += run->size();
    sealed_bytes_ += run->segment() != nullptr ? run->segment()->file_bytes() : 0;
  }
}

void IdMap::release(unsigned /*part*/) const {
  for (const auto& run : runs_) run->release_pages();
}

void IdMap::append(Vertex first, std::span<const Id> ids) {
  if (ids.empty()) return;
  const auto no_fork = hold_off_forks();
  const std::unique_lock lock(mutex_);
  for (std::size_t i = sealed_size_ + added_.size() - first; i < ids.size(); ++i) {
    Vertex& latest = latest_indices_.try_emplace(ids[i], kNoVertex).first->second;
    added_.push_back({.id = ids[i], .earlier = latest});
    latest = static_cast<Vertex>(first + i);
  }
}

void IdMap::truncate(Vertex count) {
  const auto no_fork = hold_off_forks();
  const std::unique_lock lock(mutex_);
  for (; sealed_size_ + added_.size() > count; added_.pop_back())
    latest_indices_.at(added_.back().id) = added_.back().earlier;
}

std::vector<Vertex> IdMap::find_all(std::span<const Id> ids, LiveIndices live,
                                    Lookup purpose) const {
  std::vector<Vertex> indices(ids.size(), kNoVertex);
  const auto is_removed = [&](Vertex index) { return live.removed.contains(index); };
  Vertex first = 0;
  for (const auto& run : runs_) {
    run->find_missing(ids, first, indices, purpose);
    if (!live.removed.empty()) std::ranges::replace_if(indices, is_removed, kNoVertex);
    first += run->size();
  }
  if (live.count == sealed_size_) return indices;
  const std::shared_lock lock(mutex_);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (indices[i] != kNoVertex) continue;
    const auto latest = latest_indices_.find(canonical(ids[i]));
    Vertex index = latest != latest_indices_.end() ? latest->second : kNoVertex;
    while (index != kNoVertex && index >= live.count) index = added_[index - sealed_size_].earlier;
    if (!is_removed(index)) indices[i] = index;
  }
  return indices;
}

// Lookups in the order of the file touch each page once, so those behind can go. `look_up` returns
// the index that it came to.
template <class Less, class LookUp>
void IdMap::look_up_in_order(std::size_t count, Less less, MemoryPool& memory,
                             LookUp look_up) const {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, less);
  const Cache all = pages();
  Vertex last = kNoVertex;
  for (const std::size_t i : order) {
    check_cancelled();
    const Vertex index = look_up(i);
    const std::uint64_t passed =
        index != kNoVertex ? Vertex{index - std::exchange(last, index)} : sealed_size_;
    memory.touch(all,
                 std::min(passed * divide_up(sealed_bytes_, sealed_size_), 4 * kMappedPageBytes));
  }
}

std::vector<Vertex> IdMap::find_all(std::span<const Id> ids, LiveIndices live, Lookup purpose,
                                    MemoryPool& memory) const {
  if (sealed_bytes_ == 0 || memory.admit({{pages()}})) return find_all(ids, live, purpose);
  std::vector<Vertex> indices(ids.size());
  const auto less = [&, as_text = runs_[0]->has_text()](std::size_t a, std::size_t b) {
    return as_text && ids[a].index() + ids[b].index() != 2 ? to_string(ids[a]) < to_string(ids[b])
                                                           : ids[a] < ids[b];
  };
  look_up_in_order(ids.size(), less, memory, [&](std::size_t i) {
    return indices[i] = find_all(ids.subspan(i, 1), live, purpose)[0];
  });
  return indices;
}

void IdMap::visit_all(std::span<const Index> vertices, MemoryPool& memory,
                      const std::function<void(std::size_t)>& visit) const {
  if (sealed_bytes_ == 0 || memory.admit({{pages()}})) {
    for (std::size_t i = 0; i < vertices.size(); ++i) visit(i);
    return;
  }
  look_up_in_order(
      vertices.size(), [&](std::size_t a, std::size_t b) { return vertices[a] < vertices[b]; },
      memory, [&](std::size_t i) { return visit(i), static_cast<Vertex>(vertices[i]); });
}

Id IdMap::at(Vertex vertex) const {
  for (const auto& run : runs_) {
    if (vertex < run->size()) return run->at(vertex);
    vertex -= run->size();
  }
  const std::shared_lock lock(mutex_);
  return added_[vertex].id;
}

}  // namespace edgeloam::storage
