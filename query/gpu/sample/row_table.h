// For .cu files.
#pragma once

#include <algorithm>
#include <vector>

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/sample/wave_rows.h"

namespace edgeloam::query {

/// Finds the lowest place at which an array has a row's key. Each batch has its own region, which
/// stays in the cache while its keys go in. That is a hash table of places, or for a batch with
/// nearly as many keys as there are vertices, an entry for each vertex.
class RowTable {
 public:
  static constexpr std::uint32_t kNoPlace = UINT32_MAX;

  struct View {
    /// Returns the entry that will have the key's lowest place, once all are in.
    __device__ std::uint32_t insert(std::uint32_t place) const {
      const std::uint64_t key = keys[place];
      return probe(key, [&](std::uint32_t at, bool is_direct) {
        std::uint32_t seen = __ldcg(entries + at);
        if (seen == kNoPlace && !is_direct) seen = atomicCAS(entries + at, kNoPlace, place);
        if (!is_direct && (seen == kNoPlace || keys[seen] != key)) return seen == kNoPlace;
        if (place < seen) atomicMin(entries + at, place);
        return true;
      });
    }
    __device__ std::uint32_t find(std::uint64_t key) const {
      return entries[probe(key, [&](std::uint32_t at, bool is_direct) {
        return is_direct || entries[at] == kNoPlace || keys[entries[at]] == key;
      })];
    }

    template <class IsIt>
    __device__ std::uint32_t probe(std::uint64_t key, IsIt is_it) const {
      const std::uint32_t start = regions[rows.batch_of(key)];
      const std::uint32_t size = regions[rows.batch_of(key) + 1] - start;
      const bool is_direct = size == direct_size;
      std::uint32_t at =
          is_direct ? low_half(key)
                    : high_half(std::uint64_t{high_half(key * 0x9E37'79B9'7F4A'7C15)} * size);
      while (!is_it(start + at, is_direct)) at = at + 1 == size ? 0 : at + 1;
      return start + at;
    }

    WaveRows::View rows;
    const std::uint64_t* keys;
    const std::uint32_t* regions;
    std::uint32_t* entries;
    std::uint32_t direct_size;
  };

  /// Empty, with room for that many keys of each batch.
  RowTable(const WaveRows& rows, const std::uint64_t* keys,
           const std::vector<std::uint64_t>& keys_by_batch) {
    const std::uint32_t direct_size = rows.view().seed_batches == nullptr ? rows.vertices() : 0;
    std::vector<std::uint32_t> starts{0};
    for (const std::uint64_t count : keys_by_batch) {
      const std::uint64_t hashed = count + count / 2 + 1;
      starts.push_back(starts.back() +
                       (direct_size != 0 && 2 * hashed >= direct_size ? direct_size : hashed));
    }
    regions_ = {rows.gpu(), starts};
    entries_ = {rows.gpu(), starts.back()};
    entries_.fill_bytes(0xFF);
    view_ = {.rows = rows.view(),
             .keys = keys,
             .regions = regions_.data(),
             .entries = entries_.data(),
             .direct_size = direct_size};
  }

  View view() const { return view_; }

 private:
  DeviceArray<std::uint32_t> regions_;
  DeviceArray<std::uint32_t> entries_;
  View view_{};
};

}  // namespace edgeloam::query
