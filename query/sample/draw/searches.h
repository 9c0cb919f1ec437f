#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace edgeloam::query {

/// Binary searches that go in step, so that their cache misses overlap.
template <class T>
class Searches {
 public:
  void clear() { searches_.clear(); }
  /// Requires rising values.
  void add(std::span<const T> values, T key) {
    searches_.push_back(
        {.start = values.data(), .low = values.data(), .size = values.size(), .key = key});
    __builtin_prefetch(values.data() + values.size() / 2);
  }

  void run() {
    going_.clear();
    for (Search& search : searches_) {
      if (search.size > 0) going_.push_back(&search);
    }
    while (!going_.empty()) {
      std::size_t left = 0;
      for (Search* search : going_) {
        const std::size_t half = search->size / 2;
        const std::size_t passes = search->low[half] <= search->key;
        search->low += (search->size - half) * passes;
        search->size = half;
        __builtin_prefetch(search->low + half / 2);
        going_[left] = search;
        left += half != 0 ? 1 : 0;
      }
      going_.resize(left);
    }
  }

  /// How many of a search's values are at most its key.
  std::uint32_t count(std::size_t search) const {
    return static_cast<std::uint32_t>(searches_[search].low - searches_[search].start);
  }

 private:
  struct Search {
    const T* start;
    const T* low;
    std::size_t size;
    T key;
  };

  std::vector<Search> searches_;
  std::vector<Search*> going_;
};

}  // namespace edgeloam::query
