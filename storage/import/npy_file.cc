#include "storage/import/npy_file.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint32_t kLongestHeader = 1 << 20;

// What follows a key of the header's Python dictionary, or nothing.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of("'\": ", header.find(key) + key.size());
  return header.find(key) == std::string_view::npos || start == std::string_view::npos
             ? ""
             : header.substr(start);
}

}  // namespace

NpyFile::NpyFile(const Path& path, std::optional<ValueType> expected)
    : file_(File::open_to_read(path)) {
  const std::string header = read_header();
  const std::string_view type = value_of(header, "descr");
  parse_type(type.substr(0, type.find_first_of("'\"")), expected);
  column_major_ = value_of(header, "fortran_order").starts_with("True");
  parse_shape(value_of(header, "shape"));

  std::uint64_t bytes = size_of(value_type_);
  const std::uint64_t held = file_.size() - data_start_;
  if (__builtin_mul_overflow(bytes, width_, &bytes) ||
      __builtin_mul_overflow(bytes, rows_, &bytes) || bytes != held) {
    refuse(fmt::format("its header declares {} rows of {} {}, and {} bytes follow: {}", rows_,
                       width_, to_string(value_type_), held,
                       held > bytes ? "it holds more than one array" : "the file is truncated"));
  }
}

void NpyFile::refuse(std::string_view cause) const {
  fail(ErrorCode::kBadInput, "{}: {}", file_.path().string(), cause);
}

std::string NpyFile::read_header() {
  if (!std::filesystem::is_regular_file(file_.path())) refuse("an array must be a regular file");
  std::string start(std::min<std::uint64_t>(file_.size(), 12), '\0');
  file_.read(0, std::as_writable_bytes(std::span(start)));
  if (start.size() < 12 || !start.starts_with(kMagic))
    refuse("it does not start as numpy.save starts a file; unpack it if it is compressed");
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &start[8], length_bytes);
  data_start_ = 8 + length_bytes + length;
  if (length > kLongestHeader) refuse("its header is longer than the limit of 1 MiB");
  if (data_start_ > file_.size()) refuse("it ends within its header: the file is truncated");
  std::string header(length, '\0');
  file_.read(8 + length_bytes, std::as_writable_bytes(std::span(header)));
  return header;
}

void NpyFile::parse_type(std::string_view code, std::optional<ValueType> expected) {
  using enum ValueType;
  std::map<std::string_view, ValueType> types{{"b1", kUint8},   {"i1", kInt8},    {"i2", kInt16},
                                              {"i4", kInt32},   {"i8", kInt64},   {"u1", kUint8},
                                              {"u2", kUint16},  {"u4", kUint32},  {"u8", kUint64},
                                              {"f2", kFloat16}, {"f4", kFloat32}, {"f8", kFloat64}};
  if (expected == kBfloat16) types["V2"] = kBfloat16;
  const auto known = code.empty() ? types.end() : types.find(code.substr(1));
  if (known == types.end()) {
    refuse(fmt::format("its values are {}, and not integers or floats{}", quote(code),
                       code.ends_with("V2")   ? "; for bfloat16, give --dtype"
                       : code.find("M8") == 1 ? "; save dates as int64 seconds"
                                              : ""));
  }
  value_type_ = known->second;
  big_endian_ = code[0] == '>';
}

void NpyFile::parse_shape(std::string_view shape) {
  std::vector<std::uint64_t> sizes;
  shape = shape.substr(0, shape.find(')'));
  for (std::size_t at = 0; (at = shape.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [stop, error] = std::from_chars(&shape[at], shape.end(), sizes.emplace_back());
    if (error != std::errc()) refuse("its header has no valid shape");
    at = stop - shape.begin();
  }
  if (sizes.empty()) refuse("it holds one value, and no rows");
  if (column_major_ && sizes.size() > 2)
    refuse("it is column-major with more than two dimensions: save numpy.ascontiguousarray of it");
  rows_ = sizes[0];
  for (const std::uint64_t size : std::span(sizes).subspan(1)) {
    if (size == 0 || __builtin_mul_overflow(width_, size, &width_) || width_ > INT64_MAX)
      refuse("its rows are empty, or wider than any file");
  }
}

void NpyFile::read(std::uint64_t first_row, std::span<std::byte> into) const {
  const std::size_t size = size_of(value_type_);
  if (column_major_) {
    std::vector<std::byte> values(into.size() / width_);
    for (std::uint64_t column = 0; column < width_; ++column) {
      file_.read(data_start_ + (column * rows_ + first_row) * size, values);
      for (std::size_t at = 0; at < values.size(); at += size)
        std::memcpy(&into[at * width_ + column * size], &values[at], size);
    }
  } else {
    file_.read(data_start_ + first_row * width_ * size, into);
  }
  for (std::size_t at = 0; big_endian_ && at < into.size(); at += size)
    std::ranges::reverse(into.subspan(at, size));
}

}  // namespace edgeloam::storage
