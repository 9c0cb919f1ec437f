#include "query/pagerank/gather_shares.h"

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/pagerank/gather_shares.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace edgeloam::query::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Handles whole vectors, and returns how many sources that was.
std::size_t sum_vectors(const storage::Vertex* sources, std::size_t count,
                        const CompactWord* shares, std::uint64_t* sums) {
  const hn::ScalableTag<std::uint64_t> wide;
  const hn::Rebind<std::uint32_t, decltype(wide)> narrow;
  const hn::RebindToSigned<decltype(narrow)> indices;
  const std::size_t lanes = hn::Lanes(wide);
  std::uint64_t sum = sums[0];
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto words = hn::PromoteTo(
        wide,
        hn::GatherIndex(narrow, shares, hn::BitCast(indices, hn::LoadU(narrow, sources + i))));
    hn::StoreU(hn::ShiftRight<kShiftBits>(words) << hn::And(words, hn::Set(wide, kShiftMask)), wide,
               sums + i + 1);
    for (std::size_t lane = 1; lane <= lanes; ++lane) sums[i + lane] = sum += sums[i + lane];
  }
  return i;
}

}  // namespace edgeloam::query::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgeloam::query {
namespace {

template <class Word>
void sum_one_by_one(std::span<const storage::Vertex> sources, const Word* shares,
                    std::uint64_t* sums) {
  std::uint64_t sum = *sums;
  for (const storage::Vertex source : sources) *++sums = sum += unpack(shares[source]);
}

}  // namespace

HWY_EXPORT(sum_vectors);

void running_share_sums(std::span<const storage::Vertex> sources,
                        std::span<const CompactWord> shares, std::uint64_t* sums) {
  // Gather instructions take signed indices.
  const std::size_t done =
      shares.size() > INT32_MAX
          ? 0
          : HWY_DYNAMIC_DISPATCH(sum_vectors)(sources.data(), sources.size(), shares.data(), sums);
  sum_one_by_one(sources.subspan(done), shares.data(), sums + done);
}

void running_share_sums(std::span<const storage::Vertex> sources, std::span<const ExactWord> shares,
                        std::uint64_t* sums) {
  sum_one_by_one(sources, shares.data(), sums);
}

}  // namespace edgeloam::query
#endif
