#include "storage/graph/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"

namespace edgeloam {
namespace {

using storage::Number;

// IEEE 754's binary16, rounded to even. GCC 11 has no such type.
struct Half {
  explicit Half(Number value = 0) {
    const auto single = static_cast<float>(value);
    const float size = std::abs(single);
    const auto whole = std::bit_cast<std::uint32_t>(size) - (112U << 23);
    bits = std::isnan(size)   ? 0x7E00
           : size >= 65'520   ? 0x7C00
           : size >= 0x1p-14F ? (whole + 0xFFF + (whole >> 13 & 1)) >> 13
                              : std::bit_cast<std::uint32_t>(size + 0.5F) & 0x7FF;
    bits |= std::signbit(single) ? 0x8000 : 0;
  }
  explicit operator Number() const {
    const std::uint32_t size = bits & 0x7FFF;
    const float value =
        size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                     : std::bit_cast<float>((size << 13) + ((size > 0x7BFF ? 224U : 112U) << 23));
    return size != bits ? -value : value;
  }
  std::uint16_t bits;
};

// The high half of a float, rounded to even.
struct Bfloat {
  explicit Bfloat(Number value = 0) {
    const auto whole = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = std::isnan(value) ? 0x7FC0 : (whole + 0x7FFF + (whole >> 16 & 1)) >> 16;
  }
  explicit operator Number() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
  std::uint16_t bits;
};

struct Codec {
  std::string_view name;
  std::size_t bytes;
  Number (*load)(const std::byte*);
  bool (*store)(Number, std::byte*);
};

template <class T>
constexpr Codec codec(std::string_view name) {
  const auto load = [](const std::byte* from) {
    T value{};
    std::memcpy(static_cast<void*>(&value), from, sizeof value);
    return static_cast<Number>(value);
  };
  const auto store = [](Number number, std::byte* into) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::is_integer) {
      if (!(number >= Limits::min() && number <= Limits::max())) return false;
    }
    const auto value = static_cast<T>(number);
    std::memcpy(into, &value, sizeof value);
    const auto kept = static_cast<Number>(value);
    return Limits::is_integer ? kept == number : std::isinf(kept) == std::isinf(number);
  };
  return {.name = name, .bytes = sizeof(T), .load = load, .store = store};
}

// In the order of ValueType.
constexpr std::array kCodecs{
    codec<std::int8_t>("int8"),     codec<std::int16_t>("int16"),   codec<std::int32_t>("int32"),
    codec<std::int64_t>("int64"),   codec<std::uint8_t>("uint8"),   codec<std::uint16_t>("uint16"),
    codec<std::uint32_t>("uint32"), codec<std::uint64_t>("uint64"), codec<Bfloat>("bfloat16"),
    codec<Half>("float16"),         codec<float>("float32"),        codec<double>("float64")};

const Codec& codec_of(ValueType type) { return kCodecs.at(static_cast<std::size_t>(type)); }

template <class Integer>
std::optional<Number> parse_whole(std::string_view text) {
  Integer value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional<Number>(value) : std::nullopt;
}

}  // namespace

ValueType parse_value_type(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Codec& known : kCodecs) {
    if (known.name == name) return static_cast<ValueType>(names.size());
    names.push_back(known.name);
  }
  fail(ErrorCode::kInvalidArgument, "{} is no type of value: choose from {}", quote(name),
       fmt::join(names, ", "));
}

std::string to_string(ValueType type) { return std::string(codec_of(type).name); }
std::size_t size_of(ValueType type) { return codec_of(type).bytes; }

namespace storage {

std::optional<Number> parse_number(std::string_view text, bool decimal_comma) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto whole =
      text.starts_with('-') ? parse_whole<std::int64_t>(text) : parse_whole<std::uint64_t>(text);
  if (whole) return whole;
  if (!decimal_comma) return decimal_value(text);
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  return decimal_value(with_point);
}

Number load_value(ValueType type, const std::byte* from) { return codec_of(type).load(from); }

bool store_value(Number value, ValueType type, std::byte* into) {
  return codec_of(type).store(value, into);
}

void convert_values(ValueType from_type, std::span<const std::byte> from, ValueType type,
                    std::byte* into) {
  if (from_type == type) {
    std::ranges::copy(from, into);
    return;
  }
  const Codec& in = codec_of(from_type);
  const Codec& out = codec_of(type);
  for (std::size_t at = 0; at < from.size(); at += in.bytes, into += out.bytes) {
    const Number value = in.load(&from[at]);
    if (!out.store(value, into))
      fail(ErrorCode::kInvalidArgument, "{:g} does not fit {}", value, out.name);
  }
}

std::string_view weight_fault(Number weight) {
  using Limits = std::numeric_limits<float>;
  if (std::isnan(weight)) return "is not a number";
  if (weight < 0) return "is negative";
  if (std::isinf(weight)) return "is infinite";
  if (weight > Limits::max() || (weight != 0 && weight < Limits::denorm_min()))
    return "is outside the range of float32";
  return {};
}

}  // namespace storage
}  // namespace edgeloam
