#include "query/gpu/sample/wave_rows.h"

#include "query/gpu/sample/row_table.h"

namespace edgeloam::query {
namespace {

// Puts in the first `count` keys, and returns the entries of those from `first` on.
DeviceArray<std::uint32_t> insert_keys(const GpuContext& gpu, RowTable::View table,
                                       std::size_t first, std::size_t count) {
  DeviceArray<std::uint32_t> entries(gpu, count - first);
  for_each(gpu, count, [=, out = entries.data()] __device__(std::size_t place) {
    const std::uint32_t entry = table.insert(place);
    if (place >= first) out[place - first] = entry;
  });
  return entries;
}

}  // namespace

WaveRows::WaveRows(const GpuContext& gpu, std::uint32_t vertices,
                   const std::vector<std::uint32_t>& seeds,
                   const std::vector<std::uint64_t>& seed_starts, bool disjoint)
    : vertices_(vertices), level_starts_{seed_starts} {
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
  const std::vector<std::uint64_t>& starts = level_starts_[0];
  std::vector<std::uint64_t> counts(starts.size() - 1);
  std::transform(starts.begin() + 1, starts.end(), starts.begin(), counts.begin(), std::minus());
  const RowTable table(*this, keys_.data(), counts);
  DeviceArray<std::uint32_t> found = insert_keys(gpu(), table.view(), 0, starts.back());
  for_each(gpu(), found.size(),
           [entries = table.view().entries, out = found.data()] __device__(std::size_t i) {
             out[i] = entries[out[i]];
           });
  return found;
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
  const RowTable table(*this, keys.data(), keys_by_batch);
  DeviceArray<std::uint32_t> found = insert_keys(gpu(), table.view(), old, keys.size());
  std::uint32_t* rows = found.data();

  const Keys counts(gpu(), found.size() + 1);
  std::uint64_t* new_before = counts.data();
  for_each(gpu(), counts.size(),
           [=, draws = found.size(), entries = table.view().entries] __device__(std::size_t draw) {
             if (draw < draws) rows[draw] = entries[rows[draw]];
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
