#include "storage/graph/id_map.h"

#include <mutex>
#include <utility>

#include "storage/base/fork_gate.h"
#include "storage/format/id_text.h"

namespace edgeloam::storage {

IdMap::IdMap(std::vector<std::shared_ptr<const IdRun>> runs) : runs_(std::move(runs)) {
  for (const auto& run : runs_) sealed_size_ += run->size();
}

Vertex IdMap::size() const {
  const std::shared_lock lock(mutex_);
  return sealed_size_ + static_cast<Vertex>(added_.size());
}

void IdMap::append(Vertex first, std::span<const Id> ids) {
  if (ids.empty()) return;
  const auto no_fork = hold_off_forks();
  const std::unique_lock lock(mutex_);
  for (std::size_t i = sealed_size_ + added_.size() - first; i < ids.size(); ++i) {
    added_indices_.emplace(ids[i], first + i);
    added_.push_back(ids[i]);
  }
}

std::vector<Vertex> IdMap::find_all(std::span<const Id> ids, Lookup purpose) const {
  std::vector<Vertex> indices(ids.size(), kNoVertex);
  Vertex first = 0;
  for (const auto& run : runs_) {
    run->find_missing(ids, first, indices, purpose);
    first += run->size();
  }
  const std::shared_lock lock(mutex_);
  for (std::size_t i = 0; i < ids.size() && !added_.empty(); ++i) {
    if (indices[i] != kNoVertex) continue;
    const auto added = added_indices_.find(canonical(ids[i]));
    if (added != added_indices_.end()) indices[i] = added->second;
  }
  return indices;
}

Id IdMap::at(Vertex vertex) const {
  for (const auto& run : runs_) {
    if (vertex < run->size()) return run->at(vertex);
    vertex -= run->size();
  }
  const std::shared_lock lock(mutex_);
  return added_[vertex];
}

}  // namespace edgeloam::storage
