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

// `batches` is null unless subgraphs are disjoint.
void write_seeds(const DeviceArray<std::uint32_t>& seeds, const Keys& starts, std::uint64_t* keys,
                 std::uint32_t* batches) {
  for_each(seeds.gpu(), seeds.size(),
           [=, all = seeds.data(), firsts = starts.data(),
            count = static_cast<std::uint32_t>(starts.size() - 1)] __device__(std::size_t row) {
             const std::uint32_t batch = range_with(firsts, count, row);
             keys[row] = halves(batches != nullptr ? row : batch, all[row]);
             if (batches != nullptr) batches[row] = batch;
           });
}

}  // namespace

WaveRows::WaveRows(const GpuContext& gpu, std::uint32_t vertices,
                   const std::vector<std::uint32_t>& seeds,
                   const std::vector<std::uint64_t>& seed_starts, bool disjoint)
    : vertices_(vertices), level_starts_{seed_starts} {
  for (std::size_t batch = 0; batch + 1 < seed_starts.size(); ++batch)
    rows_by_batch_.push_back(seed_starts[batch + 1] - seed_starts[batch]);
  keys_ = {gpu, seeds.size()};
  seed_batches_ = {gpu, disjoint ? seeds.size() : 0};
  write_seeds({gpu, seeds}, {gpu, seed_starts}, keys_.data(), seed_batches_.data());
}

DeviceArray<std::uint32_t> WaveRows::first_seeds() const {
  const RowTable table(*this, keys_.data(), rows_by_batch_);
  DeviceArray<std::uint32_t> found = insert_keys(gpu(), table.view(), 0, level_starts_[0].back());
  for_each(gpu(), found.size(),
           [entries = table.view().entries, out = found.data()] __device__(std::size_t i) {
             out[i] = entries[out[i]];
           });
  return found;
}

void WaveRows::replace(Keys keys, const std::vector<std::uint64_t>& level_ends) {
  for (const std::uint64_t end : level_ends)
    level_starts_.push_back({level_starts_.back()[1], end});
  rows_by_batch_ = {level_ends.back()};
  keys_ = std::move(keys);
  keys_.shorten(level_ends.back());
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
