#include "query/pagerank/update_ranks.h"

#include <algorithm>
#include <array>

// Highway compiles this file once for each instruction set, and picks one at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/pagerank/update_ranks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace edgeloam::query::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Wide = hn::ScalableTag<std::uint64_t>;
using Units = hn::Vec<Wide>;
constexpr Wide kWide;
constexpr hn::RebindToSigned<Wide> kSigned;
constexpr hn::Rebind<double, Wide> kReal;
constexpr hn::Rebind<std::uint32_t, Wide> kNarrow;

HWY_INLINE auto to_real(Units units) { return hn::ConvertTo(kReal, hn::BitCast(kSigned, units)); }

// Requires a value from 0 up to 2^63. Without AVX-512, the general conversion is three times as
// long.
HWY_INLINE Units truncated(hn::Vec<decltype(kReal)> real) {
  const Units bits = hn::BitCast(kWide, hn::Max(real, hn::Set(kReal, 0.5)));
  const Units mantissa =
      hn::ShiftRight<1>(hn::Or(hn::ShiftLeft<11>(bits), hn::Set(kWide, 1ULL << 63)));
  return hn::Shr(mantissa, hn::Sub(hn::Set(kWide, 1023 + 62), hn::ShiftRight<52>(bits)));
}

// Requires a value below 2^52.
HWY_INLINE auto small_to_real(Units units) {
  const auto two_to_52 = hn::Set(kReal, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(kReal, units), two_to_52), two_to_52);
}

HWY_INLINE auto narrowed(Units words) {
#if HWY_MAJOR >= 1
  return hn::TruncateTo(kNarrow, words);
#else  // as on Ubuntu 22.04
  std::array<std::uint64_t, hn::MaxLanes(kWide)> wide;
  std::array<std::uint32_t, hn::MaxLanes(kWide)> narrow;
  hn::StoreU(words, kWide, wide.data());
  std::ranges::copy(wide, narrow.begin());
  return hn::LoadU(kNarrow, narrow.data());
#endif
}

HWY_INLINE Units unpacked(Units words) {
  return hn::Shl(hn::ShiftRight<kShiftBits>(words), hn::And(words, hn::Set(kWide, kShiftMask)));
}

HWY_INLINE Units packed(Units units) {
  // Few processors count a lane's bits, but the width of x is the exponent of 2x + 1.
  const Units one = hn::Set(kWide, 1);
  const Units odd = hn::Or(hn::ShiftRight<kSignificantBits - 1>(units), one);
  const Units shift =
      hn::Sub(hn::ShiftRight<52>(hn::BitCast(kWide, small_to_real(odd))), hn::Set(kWide, 1023));
  const Units rounded = hn::Shr(hn::Add(units, hn::ShiftRight<1>(hn::Shl(one, shift))), shift);
  return hn::Or(
      hn::ShiftLeft<kShiftBits>(hn::Sub(rounded, hn::ShiftRight<kSignificantBits>(rounded))),
      shift);
}

// Handles whole vectors, and returns how many vertices that was.
std::size_t update_vectors(double damping, std::uint64_t base, VertexRun<CompactWord> run,
                           RankTotals* totals) {
  const auto load = [](const std::uint32_t* from)
                        HWY_ATTR { return hn::PromoteTo(kWide, hn::LoadU(kNarrow, from)); };
  Units change = hn::Zero(kWide);
  Units dangling = hn::Zero(kWide);
  std::size_t i = 0;
  for (; i + hn::Lanes(kWide) <= run.count; i += hn::Lanes(kWide)) {
    const auto damped =
        hn::Mul(hn::Set(kReal, damping), to_real(hn::LoadU(kWide, run.incoming + i)));
    const Units degree = load(run.out_degrees + i);
    const Units units = hn::IfThenZeroElse(hn::Eq(degree, hn::Set(kWide, kRemovedVertex)),
                                           hn::Add(hn::Set(kWide, base), truncated(damped)));
    const Units rank = packed(units);
    const Units difference = hn::Sub(unpacked(rank), unpacked(load(run.ranks + i)));
    change = hn::Add(change, hn::BitCast(kWide, hn::Abs(hn::BitCast(kSigned, difference))));

    const auto is_dangling = hn::Eq(degree, hn::Zero(kWide));
    dangling = hn::Add(dangling, hn::IfThenElseZero(is_dangling, units));
    const auto share =
        hn::Div(to_real(hn::Add(units, hn::ShiftRight<1>(degree))),
                small_to_real(hn::IfThenElse(is_dangling, hn::Set(kWide, 1), degree)));
    hn::StoreU(narrowed(rank), kNarrow, run.ranks + i);
    hn::StoreU(narrowed(packed(truncated(share))), kNarrow, run.shares + i);
  }
  totals->change += hn::GetLane(hn::SumOfLanes(kWide, change));
  totals->dangling += hn::GetLane(hn::SumOfLanes(kWide, dangling));
  return i;
}

}  // namespace edgeloam::query::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgeloam::query {
namespace {

template <class Word>
void update_from(std::size_t first, const RankRule& rule, std::uint64_t base,
                 const VertexRun<Word>& run, RankTotals& totals) {
  for (std::size_t i = first; i < run.count; ++i) {
    run.shares[i] = rule.update(base, run.incoming[i], run.out_degrees[i], run.ranks[i], totals);
  }
}

}  // namespace

HWY_EXPORT(update_vectors);

void update_ranks(const RankRule& rule, std::uint64_t base, const VertexRun<CompactWord>& run,
                  RankTotals& totals) {
  update_from(HWY_DYNAMIC_DISPATCH(update_vectors)(rule.damping, base, run, &totals), rule, base,
              run, totals);
}

void update_ranks(const RankRule& rule, std::uint64_t base, const VertexRun<ExactWord>& run,
                  RankTotals& totals) {
  update_from(0, rule, base, run, totals);
}

}  // namespace edgeloam::query
#endif
