#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "query/point/point_view.h"

namespace edgeloam::query {

/// A value for each of the few vertices that a query has met, in the order of a fixed hash.
template <class Value>
class VertexMap {
 public:
  struct Slot {
    Vertex vertex = storage::kNoVertex;
    Value value{};
  };

  explicit VertexMap(PointView& view) : view_(view) { resize(64); }

  std::size_t size() const { return size_; }
  /// Some are empty, and have kNoVertex.
  std::span<Slot> slots() { return slots_; }
  void prefetch(Vertex vertex) const { __builtin_prefetch(&slots_[home_of(vertex)]); }
  /// Null unless it is there.
  Value* find(Vertex vertex) {
    Slot& slot = slot_of(vertex);
    return slot.vertex == vertex ? &slot.value : nullptr;
  }

  /// Must come before that many calls of insert(). Values may move only here.
  void make_room(std::uint64_t more) {
    const std::uint64_t most = std::min<std::uint64_t>(size_ + more, view_.size());
    if (2 * most > slots_.size()) resize(std::bit_ceil(3 * most));
  }
  /// The vertex's value, and whether it is new.
  std::pair<Value&, bool> insert(Vertex vertex) {
    Slot& slot = slot_of(vertex);
    const bool is_new = std::exchange(slot.vertex, vertex) != vertex;
    size_ += is_new ? 1 : 0;
    return {slot.value, is_new};
  }

 private:
  std::size_t home_of(Vertex vertex) const { return vertex * 0x9E37'79B9'7F4A'7C15 >> shift_; }
  Slot& slot_of(Vertex vertex) {
    std::size_t at = home_of(vertex);
    while (slots_[at].vertex != vertex && slots_[at].vertex != storage::kNoVertex)
      at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }
  void resize(std::size_t count) {
    view_.take((count - slots_.size() / 2) * sizeof(Slot));
    shift_ = 64 - std::countr_zero(count);
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(count))) {
      if (old.vertex != storage::kNoVertex) slot_of(old.vertex) = old;
    }
  }

  PointView& view_;
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
  unsigned shift_ = 0;
};

}  // namespace edgeloam::query
