// RowFormat::widener(). Highway compiles this file once for each instruction set.
#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#include "storage/graph/row_format.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/graph/widen.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace edgeloam::storage::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t kMostLanes = 16;
using Floats = hn::CappedTag<float, HWY_TARGET == HWY_SCALAR ? 1 : kMostLanes>;
constexpr Floats kFloats;
constexpr hn::RebindToSigned<Floats> kWords;

// The last vector overlaps the one before. A row that is shorter than one goes through a copy.
template <class Stored, class Convert>
HWY_INLINE void widen_with(const std::byte* stored, std::size_t width, std::byte* into,
                           Convert convert) {
  const std::size_t lanes = hn::Lanes(kFloats);
  const auto step = [&](const std::byte* from, std::byte* to) HWY_ATTR {
    std::array<Stored, kMostLanes> narrow;
    std::array<float, kMostLanes> wide;
    std::memcpy(narrow.data(), from, lanes * sizeof(Stored));
    hn::StoreU(
        convert(hn::PromoteTo(kWords, hn::LoadU(hn::Rebind<Stored, Floats>(), narrow.data()))),
        kFloats, wide.data());
    std::memcpy(to, wide.data(), lanes * sizeof(float));
  };
  if (width < lanes) {
    std::array<std::byte, kMostLanes * sizeof(float)> padded{};
    std::copy_n(stored, width * sizeof(Stored), padded.data());
    step(padded.data(), padded.data());
    std::copy_n(padded.data(), width * sizeof(float), into);
    return;
  }
  for (std::size_t at = 0; at + lanes < width; at += lanes)
    step(stored + at * sizeof(Stored), into + at * sizeof(float));
  step(stored + (width - lanes) * sizeof(Stored), into + (width - lanes) * sizeof(float));
}

// Highway's own conversion gets infinities wrong where the processor has no instruction for it.
void widen_float16(const std::byte* stored, std::size_t width, std::byte* into) {
  widen_with<std::uint16_t>(stored, width, into, [](auto half) HWY_ATTR {
    const auto size = hn::And(half, hn::Set(kWords, 0x7FFF));
    const auto bias = hn::IfThenElse(hn::Gt(size, hn::Set(kWords, 0x7BFF)),
                                     hn::Set(kWords, 224 << 23), hn::Set(kWords, 112 << 23));
    const auto subnormal = hn::Mul(hn::ConvertTo(kFloats, size), hn::Set(kFloats, 0x1p-24F));
    const auto bits =
        hn::IfThenElse(hn::Lt(size, hn::Set(kWords, 0x400)), hn::BitCast(kWords, subnormal),
                       hn::Add(hn::ShiftLeft<13>(size), bias));
    return hn::BitCast(kFloats, hn::Or(bits, hn::ShiftLeft<16>(hn::Xor(half, size))));
  });
}

void widen_bfloat16(const std::byte* stored, std::size_t width, std::byte* into) {
  widen_with<std::uint16_t>(stored, width, into, [](auto half) HWY_ATTR {
    return hn::BitCast(kFloats, hn::ShiftLeft<16>(half));
  });
}

void widen_int8(const std::byte* stored, std::size_t width, std::byte* into) {
  float scale = 0;
  std::memcpy(&scale, stored, sizeof scale);
  widen_with<std::int8_t>(stored + sizeof scale, width, into, [scale](auto steps) HWY_ATTR {
    return hn::Mul(hn::ConvertTo(kFloats, steps), hn::Set(kFloats, scale));
  });
}

}  // namespace edgeloam::storage::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace edgeloam::storage {

HWY_EXPORT(widen_float16);
HWY_EXPORT(widen_bfloat16);
HWY_EXPORT(widen_int8);

RowFormat::Widen RowFormat::widener() const {
  if (!stored_as_) return nullptr;
  // Until a target is chosen, the table has a function that chooses one again at each call.
  static std::once_flag chosen;
  std::call_once(chosen, [] {
    std::array<std::byte, sizeof(float)> row{};
    HWY_DYNAMIC_DISPATCH(widen_bfloat16)(row.data(), 1, row.data());
  });
  return stored_as_ == ValueType::kFloat16    ? HWY_DYNAMIC_DISPATCH(widen_float16)
         : stored_as_ == ValueType::kBfloat16 ? HWY_DYNAMIC_DISPATCH(widen_bfloat16)
                                              : HWY_DYNAMIC_DISPATCH(widen_int8);
}

}  // namespace edgeloam::storage
#endif
