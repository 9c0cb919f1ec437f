#include "query/gpu/rank/share_swap.h"

#include "query/gpu/cuda/primitives.h"
#include "query/gpu/rank/rank_inputs.h"

namespace edgeloam::query {
namespace {

constexpr std::uint32_t kNoPlace = UINT32_MAX;

DeviceArray<std::uint32_t> places_of_parts(const GpuContext& gpu, const ShardRun& run,
                                           const std::uint32_t* places) {
  const DeviceArray<Vertex> type_starts(gpu, run.job.type_starts);
  const DeviceArray<std::uint32_t> starts(gpu, run.places.starts());
  const storage::Shard shard = run.places.shard();
  DeviceArray<std::uint32_t> where(gpu, std::size_t{run.places.size()} * shard.count);
  for_each(gpu, where.size(),
           [=, count = run.places.size(), types = static_cast<std::uint32_t>(starts.size() - 1),
            indices = type_starts.data(), firsts = starts.data(),
            out = where.data()] __device__(std::size_t i) {
             const std::uint32_t type = range_with(firsts, types, i % count);
             const std::uint64_t vertex =
                 indices[type] + shard.sibling(i / count).number_at(i % count - firsts[type]);
             out[i] = vertex < indices[type + 1] ? place_of(places, vertex) : kNoPlace;
           });
  return where;
}

template <class Word>
void gather_part(const GpuContext& gpu, std::size_t count, const std::uint32_t* where,
                 const Word* values, Word* part) {
  for_each(gpu, count, [=] __device__(std::size_t i) {
    part[i] = where[i] != kNoPlace ? values[where[i]] : 0;
  });
}

template <class Word>
void scatter_parts(const DeviceArray<Word>& parts, const std::uint32_t* where, Word* values) {
  for_each(parts.gpu(), parts.size(), [=, from = parts.data()] __device__(std::size_t i) {
    if (where[i] != kNoPlace) values[where[i]] = from[i];
  });
}

}  // namespace

template <class Word>
ShareSwap<Word>::ShareSwap(const GpuContext& gpu, const ShardRun& run, const std::uint32_t* places)
    : gpu_(gpu),
      run_(run),
      count_(run.places.size()),
      own_first_(count_ * run.places.shard().index),
      where_(places_of_parts(gpu, run, places)),
      parts_(gpu, where_.size()) {
  is_direct_ =
      run.ranks.holds_for_all(run.peers.exchange().all_gather_on_gpu != nullptr && count_ != 0);
}

template <class Word>
void ShareSwap<Word>::pack(const Word* values) const {
  gather_part(gpu_, count_, where_.data() + own_first_, values, parts_.data() + own_first_);
}

template <class Word>
std::vector<Word> ShareSwap<Word>::own_part(const Word* values) const {
  pack(values);
  return parts_.to_host(own_first_, count_);
}

// The totals go first, so that no rank enters the GPUs' collective unless all are there.
template <class Word>
RankTotals ShareSwap<Word>::exchange(Word* shares, const RankTotals& own) const {
  Packer packer = run_.peers.packer(is_direct_ ? 0 : count_ * sizeof(Word) + 64);
  packer.put(own);
  is_direct_ ? pack(shares) : (void)packer.put_all(own_part(shares));
  gpu_.synchronize();
  RankTotals totals;
  std::size_t first = 0;
  for (const Message& part : run_.ranks.all_gather(packer.message())) {
    Unpacker from(part);
    totals += from.get<RankTotals>();
    if (!is_direct_ && first != own_first_)
      gpu_.copy(parts_.data() + first, from.all<Word>().data(), count_ * sizeof(Word));
    first += count_;
  }
  if (is_direct_)
    run_.peers.exchange().all_gather_on_gpu(
        {reinterpret_cast<std::byte*>(parts_.data()), parts_.bytes()});
  scatter_parts(parts_, where_.data(), shares);
  return totals;
}

template class ShareSwap<CompactWord>;
template class ShareSwap<ExactWord>;

}  // namespace edgeloam::query
