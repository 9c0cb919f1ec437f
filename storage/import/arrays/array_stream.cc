#include "storage/import/arrays/array_stream.h"

#include <edgeloam/import_options.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/import/parse/reading.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kNpyEnding = ".npy";
constexpr std::uint64_t kCopyBytes = 1 << 20;

// An archive starts with the header of its first file, which has that file's name.
bool starts_as_npz(std::string_view start) {
  constexpr std::size_t kNameLengthAt = 26;
  constexpr std::size_t kNameAt = 30;
  if (!start.starts_with("PK\3\4") || start.size() < kNameAt) return false;
  std::uint16_t length = 0;
  std::memcpy(&length, &start[kNameLengthAt], sizeof(length));
  return start.substr(kNameAt, length).ends_with(kNpyEnding);
}

std::string name_in_npz(const Path& npz, const std::string& array) {
  return fmt::format("{}, array {}", npz.string(), quote(array));
}

ValueType type_of_values(const NpyHeader& header, std::optional<ValueType> expected) {
  const std::string& code = header.type_code;
  if (expected == ValueType::kBfloat16 && code.find("V2") == 1) return ValueType::kBfloat16;
  if (const auto type = header.value_type()) return *type;
  header.refuse(diagnostic("its values are {}, and not integers or floats{}", quote(code),
                           code.ends_with("V2")   ? diagnostic("; for bfloat16, give {}",
                                                               option(&ColumnOptions::value_type))
                           : code.find("M8") == 1 ? "; save dates as int64 seconds"
                                                  : ""));
}

template <class Integer>
void widen_integers(const std::byte* from, std::span<std::int64_t> into) {
  for (std::int64_t& value : into) {
    Integer narrow = 0;
    std::memcpy(&narrow, from, sizeof narrow);
    value = narrow;  // NOLINT(bugprone-signed-char-misuse): an int8 is a number
    from += sizeof narrow;
  }
}

}  // namespace

std::optional<ArrayContainer> array_container(const Path& path) {
  if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored)) {
    const File file = File::open_to_read(path);
    std::string start(std::min<std::uint64_t>(file.size(), 1024), '\0');
    file.read(0, std::as_writable_bytes(std::span(start)));
    if (start.starts_with(kNpyMagic)) return ArrayContainer::kNpy;
    if (starts_as_npz(start) || simplified(path.extension().string()) == "npz")
      return ArrayContainer::kNpz;
  }
  if (simplified(without_compression(path).extension().string()) == "npy")
    return ArrayContainer::kStream;
  return std::nullopt;
}

std::vector<NamedArray> list_arrays(const Path& npz) {
  std::vector<NamedArray> arrays;
  ZipReader zip(npz);
  while (std::optional<std::string> name = zip.next()) {
    if (!name->ends_with(kNpyEnding) || Path(*name).filename().string().starts_with("._")) continue;
    name->resize(name->size() - kNpyEnding.size());
    arrays.push_back({.name = *name,
                      .header = NpyHeader(name_in_npz(npz, *name),
                                          [&](std::span<char> into) { return zip.read(into); })});
  }
  return arrays;
}

ArrayStream::ArrayStream(const Path& path, const std::string& array, std::function<void()> on_wait,
                         std::optional<ValueType> expected)
    : on_wait_(std::move(on_wait)),
      header_(open(path, array)),
      type_(type_of_values(header_, expected)) {
  if (is_size_checked()) header_.check_size(zip_ ? zip_->size() : file_->size(), type_);
}

NpyHeader ArrayStream::open(const Path& path, const std::string& array) {
  if (!array.empty()) {
    zip_.emplace(path);
    for (auto name = zip_->next(); name != std::string(array).append(kNpyEnding);
         name = zip_->next()) {
      if (!name) fail(ErrorCode::kBadInput, "{} has no array {}", path.string(), quote(array));
    }
    read_ = [this](std::span<char> into) { return zip_->read(into); };
    return {name_in_npz(path, array), read_};
  }
  if (array_container(path) == ArrayContainer::kNpy) {
    const File& file = file_.emplace(File::open_to_read(path));
    std::uint64_t offset = 0;
    return {path.string(), [&](std::span<char> into) {
              into = into.first(std::min(into.size(), file.size() - offset));
              file.read(std::exchange(offset, offset + into.size()), std::as_writable_bytes(into));
              return into.size();
            }};
  }
  stream_.emplace(path, on_wait_);
  read_ = [this](std::span<char> into) { return stream_->read(into); };
  return {stream_->name(), read_};
}

void ArrayStream::read_next(std::span<std::byte> into) {
  if (read_({reinterpret_cast<char*>(into.data()), into.size()}) < into.size())
    header_.refuse("it has fewer values than its header declares: the file is truncated");
  offset_ += into.size();
}

void ArrayStream::skip_to(std::uint64_t offset) {
  for (std::vector<std::byte> passed; offset_ < offset;) {
    passed.resize(std::min(kCopyBytes, offset - offset_));
    read_next(passed);
    if (copy_) copy_->write(offset_ - passed.size(), std::span(passed));
    if (on_wait_) on_wait_();
  }
}

void ArrayStream::allow_any_order(const Location& folder) {
  if (file_ || copy_) return;
  copy_.emplace(folder);
  finish();
}

void ArrayStream::read(std::uint64_t first_value, std::span<std::byte> into) {
  const std::size_t size = size_of(type_);
  if (file_) {
    file_->read(header_.bytes + first_value * size, into);
  } else if (copy_) {
    copy_->read(first_value * size, into);
  } else {
    skip_to(first_value * size);
    read_next(into);
  }
  for (std::size_t at = 0; header_.big_endian() && at < into.size(); at += size)
    std::ranges::reverse(into.subspan(at, size));
}

void ArrayStream::read_integers(std::uint64_t first_value, std::span<std::int64_t> into) {
  if (!is_integer(type_) || header_.type_code.ends_with("b1")) {
    header_.refuse(fmt::format("its values are {}, and not integers: save it as int64",
                               quote(header_.type_code)));
  }
  bytes_.resize(into.size() * size_of(type_));
  read(first_value, bytes_);
  const auto widen = [&]<class Integer>(Integer) { widen_integers<Integer>(bytes_.data(), into); };
  const bool is_signed = header_.type_code[1] == 'i';
  switch (size_of(type_)) {
    case 1:
      return is_signed ? widen(std::int8_t{}) : widen(std::uint8_t{});
    case 2:
      return is_signed ? widen(std::int16_t{}) : widen(std::uint16_t{});
    case 4:
      return is_signed ? widen(std::int32_t{}) : widen(std::uint32_t{});
    default:
      widen(std::int64_t{});
  }
  if (const std::int64_t least = is_signed || into.empty() ? 0 : std::ranges::min(into); least < 0)
    header_.refuse(fmt::format("{} does not fit int64: save such ids as text",
                               static_cast<std::uint64_t>(least)));
}

void ArrayStream::finish() {
  if (file_) return;
  skip_to(header_.value_bytes(type_));
  if (char more = 0; read_({&more, 1}) != 0) header_.refuse("it holds more than one array");
}

}  // namespace edgeloam::storage
