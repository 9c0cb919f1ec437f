#include "storage/import/arrays/npy_header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::uint32_t kLongestHeader = 1 << 20;

// What follows a key of the header's Python dictionary, or nothing.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of("'\": ", header.find(key) + key.size());
  return header.find(key) == std::string_view::npos || start == std::string_view::npos
             ? ""
             : header.substr(start);
}

}  // namespace

NpyHeader::NpyHeader(std::string its_name, const ReadBytes& read) : name(std::move(its_name)) {
  std::string start(8, '\0');
  if (read(start) < start.size() || !start.starts_with(kNpyMagic))
    refuse("it does not start as numpy.save starts a file");
  const auto next = [&](std::size_t size) {
    std::string text(size, '\0');
    if (read(text) < size) refuse("it ends within its header: the file is truncated");
    return text;
  };
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, next(length_bytes).data(), length_bytes);
  if (length > kLongestHeader) refuse("its header is longer than the limit of 1 MiB");
  bytes = start.size() + length_bytes + length;
  const std::string text = next(length);

  const std::string_view type = value_of(text, "descr");
  type_code = type.substr(0, type.find_first_of("'\""));
  column_major = value_of(text, "fortran_order").starts_with("True");
  std::string_view sizes = value_of(text, "shape");
  if (!sizes.starts_with('(')) refuse("its header has no valid shape");
  sizes = sizes.substr(0, sizes.find(')'));
  for (std::size_t at = 0; (at = sizes.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [stop, error] = std::from_chars(&sizes[at], sizes.end(), shape.emplace_back());
    if (error != std::errc()) refuse("its header has no valid shape");
    at = stop - sizes.begin();
  }
}

std::optional<ValueType> NpyHeader::value_type() const {
  using enum ValueType;
  const std::map<std::string, ValueType> types{
      {"b1", kUint8},  {"i1", kInt8},    {"i2", kInt16},   {"i4", kInt32},
      {"i8", kInt64},  {"u1", kUint8},   {"u2", kUint16},  {"u4", kUint32},
      {"u8", kUint64}, {"f2", kFloat16}, {"f4", kFloat32}, {"f8", kFloat64}};
  const auto known = type_code.empty() ? types.end() : types.find(type_code.substr(1));
  return known == types.end() ? std::nullopt : std::optional(known->second);
}

std::uint64_t NpyHeader::value_bytes(ValueType type) const {
  std::uint64_t declared = size_of(type);
  for (const std::uint64_t size : shape) {
    if (__builtin_mul_overflow(declared, size, &declared)) declared = UINT64_MAX;
  }
  return declared;
}

void NpyHeader::check_size(std::uint64_t file_bytes, ValueType type) const {
  const std::uint64_t held = file_bytes - std::min(bytes, file_bytes);
  const std::uint64_t declared = value_bytes(type);
  if (declared == held) return;
  refuse(fmt::format(
      "its header declares {} rows of {} {}, and {} bytes follow: {}", shape.empty() ? 1 : shape[0],
      shape.size() < 2 ? "1" : fmt::to_string(fmt::join(std::span(shape).subspan(1), " by ")),
      to_string(type), held,
      held > declared ? "it holds more than one array" : "the file is truncated"));
}

void NpyHeader::refuse(const Diagnostic& cause) const {
  fail(ErrorCode::kBadInput, "{}: {}", name, cause);
}

}  // namespace edgeloam::storage
