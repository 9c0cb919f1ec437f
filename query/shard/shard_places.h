#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "storage/base/shard.h"
#include "storage/format/page.h"

namespace edgeloam::query {

/// Numbers each shard's vertices of all types from 0, with equally many places on every shard. A
/// type's last place may be no vertex.
class ShardPlaces {
 public:
  ShardPlaces(std::span<const storage::Vertex> type_starts, storage::Shard shard)
      : type_starts_(type_starts.begin(), type_starts.end()), starts_{0}, shard_(shard) {
    for (std::size_t type = 1; type < type_starts.size(); ++type) {
      const std::uint64_t count = type_starts[type] - type_starts[type - 1];
      starts_.push_back(starts_.back() +
                        static_cast<std::uint32_t>(shard.place_of(count + shard.count - 1)));
    }
  }

  storage::Shard shard() const { return shard_; }
  std::uint32_t size() const { return starts_.back(); }
  /// Where each type's places start, and then their number.
  const std::vector<std::uint32_t>& starts() const { return starts_; }

  /// Calls visit(place, vertex) for the vertices that a rank has at those places, with the vertex
  /// in the range of all types.
  template <class Visit>
  void for_each(std::uint32_t rank, std::size_t first, std::size_t end, Visit visit) const {
    const storage::Shard shard = shard_.sibling(rank);
    for (std::size_t type = 0; type + 1 < starts_.size(); ++type) {
      const std::size_t start = starts_[type];
      const storage::Vertex first_vertex = type_starts_[type];
      const std::size_t last =
          std::min(end, start + shard.count_below(type_starts_[type + 1] - first_vertex));
      for (std::size_t place = std::max(first, start); place < last; ++place)
        visit(place, static_cast<storage::Vertex>(first_vertex + shard.number_at(place - start)));
    }
  }
  template <class Visit>
  void for_each_own(Visit visit) const {
    for_each(shard_.index, 0, size(), visit);
  }

 private:
  std::vector<storage::Vertex> type_starts_;
  std::vector<std::uint32_t> starts_;
  storage::Shard shard_;
};

}  // namespace edgeloam::query
