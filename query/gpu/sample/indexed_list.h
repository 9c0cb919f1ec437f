// For .cu files.
#pragma once

#include "query/gpu/sample/device_list.h"
#include "query/gpu/sample/time_index.h"

namespace edgeloam::query {

inline __device__ std::uint32_t position_bits(std::uint32_t degree) {
  return degree < 2 ? 0 : 32 - __clz(degree - 1);
}

inline __device__ std::uint32_t ones_before(const std::uint64_t* level, std::uint32_t edge) {
  const std::uint64_t word = level[edge / 32];
  return high_half(word) + __popc(low_half(word) & ((1U << edge % 32) - 1));
}

/// One list of a TimeIndex. A span is a part of it in the order of its neighbors' times.
class IndexedList {
 public:
  __device__ IndexedList(const TimeIndex::View& index, Vertex vertex)
      : index_(index),
        begin_(index.starts[vertex - index.first_vertex]),
        degree_(index.starts[vertex - index.first_vertex + 1] - begin_) {}

  /// That of the neighbors with these ranks.
  __device__ Span span_of(Span ranks) const {
    const auto count_below = [&](std::uint32_t rank, std::uint32_t end) {
      return first_not(0U, end, [&](std::uint32_t i) { return index_.ranks[begin_ + i] < rank; });
    };
    const std::uint32_t end = count_below(ranks.end, degree_);
    return {.first = ranks.first == 0 ? 0 : count_below(ranks.first, end), .end = end};
  }

  /// How many of the span's edges come before a position.
  __device__ std::uint32_t count_before(Span span, std::uint32_t position) const {
    if (position == 0 || position >= degree_) return position == 0 ? 0 : span.size();
    std::uint32_t count = 0;
    descend(span, [&](unsigned bit, std::uint32_t lower) {
      const bool goes_up = (position >> bit & 1) != 0;
      count += goes_up ? lower : 0;
      return goes_up;
    });
    return count;
  }

  /// The position of the span's edge that has `count` others before it.
  __device__ std::uint32_t position_after(Span span, std::uint32_t count) const {
    if (span.size() == degree_) return count;
    return descend(span, [&](unsigned /*bit*/, std::uint32_t lower) {
      const bool goes_up = count >= lower;
      count -= goes_up ? lower : 0;
      return goes_up;
    });
  }

 private:
  // goes_up(bit, the span's edges in the node's lower half) chooses the way. Returns the leaf.
  template <class GoesUp>
  __device__ std::uint32_t descend(Span span, GoesUp goes_up) const {
    std::uint32_t node = 0;
    for (unsigned bit = position_bits(degree_); bit-- > 0;) {
      const std::uint64_t* level = index_.levels + bit * index_.level_words;
      const std::uint32_t earlier = ones_before(level, begin_ + node);
      const Span upper{.first = ones_before(level, begin_ + span.first) - earlier,
                       .end = ones_before(level, begin_ + span.end) - earlier};
      if (goes_up(bit, span.size() - upper.size())) {
        node += 1U << bit;
        span = {.first = node + upper.first, .end = node + upper.end};
      } else {
        span = {.first = span.first - upper.first, .end = span.end - upper.end};
      }
    }
    return node;
  }

  TimeIndex::View index_;
  std::uint32_t begin_;
  std::uint32_t degree_;
};

}  // namespace edgeloam::query
