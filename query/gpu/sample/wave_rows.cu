#include "query/gpu/sample/wave_rows.h"

#include "query/gpu/cuda/primitives.h"

namespace edgeloam::query {
namespace {

constexpr std::uint32_t kFree = UINT32_MAX;

// For each key from `first` on, the lowest place that has it. An entry of the hash table is such a
// place, and each batch has its own region, which stays in the cache while its draws go in.
DeviceArray<std::uint32_t> first_places(const Keys& keys, std::size_t first, WaveRows::View rows,
                                        const std::vector<std::uint64_t>& keys_by_batch) {
  const GpuContext& gpu = keys.gpu();
  std::vector<std::uint32_t> region_starts{0};
  for (const std::uint64_t count : keys_by_batch)
    region_starts.push_back(region_starts.back() + count + count / 2 + 1);
  const DeviceArray<std::uint32_t> regions(gpu, region_starts);
  const DeviceArray<std::uint32_t> entries(gpu, region_starts.back());
  entries.fill_bytes(0xFF);
  DeviceArray<std::uint32_t> found(gpu, keys.size() - first);
  std::uint32_t* table = entries.data();
  std::uint32_t* out = found.data();
  for_each(
      gpu, keys.size(), [=, all = keys.data(), starts = regions.data()] __device__(std::size_t i) {
        const auto place = static_cast<std::uint32_t>(i);
        const std::uint64_t key = all[place];
        const std::uint32_t start = starts[rows.batch_of(key)];
        const std::uint32_t end = starts[rows.batch_of(key) + 1];
        std::uint32_t at = start + high_half(std::uint64_t{high_half(key * 0x9E37'79B9'7F4A'7C15)} *
                                             (end - start));
        std::uint32_t seen = 0;
        while ((seen = atomicCAS(table + at, kFree, place)) != kFree && all[seen] != key)
          at = at + 1 == end ? start : at + 1;
        if (seen != kFree && place < seen) atomicMin(table + at, place);
        if (place >= first) out[place - first] = at;
      });
  for_each(gpu, found.size(), [=] __device__(std::size_t i) { out[i] = table[out[i]]; });
  return found;
}

}  // namespace

WaveRows::WaveRows(const GpuContext& gpu, const std::vector<std::uint32_t>& seeds,
                   const std::vector<std::uint64_t>& seed_starts, bool disjoint)
    : level_starts_{seed_starts} {
  std::vector<std::uint64_t> keys(seeds.size());
  std::vector<std::uint32_t> batches;
  for (std::uint32_t batch = 0; batch + 1 < seed_starts.size(); ++batch) {
    rows_by_batch_.push_back(seed_starts[batch + 1] - seed_starts[batch]);
    for (std::size_t row = seed_starts[batch]; row < seed_starts[batch + 1]; ++row)
      keys[row] = halves(disjoint ? row : batch, seeds[row]);
    if (disjoint) batches.resize(seed_starts[batch + 1], batch);
  }
  keys_ = {gpu, keys};
  seed_batches_ = {gpu, batches};
}

DeviceArray<std::uint32_t> WaveRows::first_seeds() const {
  return first_places(keys_, 0, view(), rows_by_batch_);
}

Keys WaveRows::with_room_for(std::size_t draws) const {
  Keys keys(gpu(), size() + draws);
  gpu().copy(keys.data(), keys_.data(), keys_.bytes());
  return keys;
}

DeviceArray<std::uint32_t> WaveRows::absorb(const Keys& keys,
                                            const std::vector<std::uint64_t>& draw_starts) {
  const std::size_t old = size();
  std::vector<std::uint64_t> keys_by_batch = rows_by_batch_;
  for (std::size_t batch = 0; batch < keys_by_batch.size(); ++batch)
    keys_by_batch[batch] += draw_starts[batch + 1] - draw_starts[batch];
  DeviceArray<std::uint32_t> found = first_places(keys, old, view(), keys_by_batch);
  std::uint32_t* rows = found.data();

  const Keys counts(gpu(), found.size() + 1);
  std::uint64_t* new_before = counts.data();
  for_each(gpu(), counts.size(), [=, draws = found.size()] __device__(std::size_t draw) {
    new_before[draw] = draw < draws && rows[draw] == old + draw ? 1 : 0;
  });
  sum_before(counts);
  std::vector<std::uint64_t>& starts = level_starts_.emplace_back(pick(counts, draw_starts));
  for (std::size_t batch = 0; batch < rows_by_batch_.size(); ++batch)
    rows_by_batch_[batch] += starts[batch + 1] - starts[batch];
  keys_ = with_room_for(starts.back());
  for (std::uint64_t& start : starts) start += old;

  for_each(gpu(), found.size(),
           [=, drawn = keys.data() + old, all = keys_.data()] __device__(std::size_t draw) {
             const std::uint32_t first = rows[draw];
             if (first < old) return;
             rows[draw] = old + new_before[first - old];
             if (first == old + draw) all[rows[draw]] = drawn[draw];
           });
  return found;
}

}  // namespace edgeloam::query
