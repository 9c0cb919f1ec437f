#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/import/arrays/npy_header.h"
#include "storage/import/arrays/zip_reader.h"
#include "storage/io/scratch_file.h"
#include "storage/text/input_stream.h"

namespace edgeloam::storage {

enum class ArrayContainer {
  kNpy,
  kNpz,
  kStream,  ///< A .npy that is compressed, or in a pipe.
};

/// By the file's first bytes, or else its name. Empty if neither is an array's.
std::optional<ArrayContainer> array_container(const Path& path);

struct NamedArray {
  std::string name;  ///< As numpy.load gives it.
  NpyHeader header;
};

std::vector<NamedArray> list_arrays(const Path& npz);

/// The values of an array that NumPy saved, by their place in the file.
class ArrayStream {
 public:
  /// `array` is a name in an .npz, or else empty. `on_wait` is called during long waits, and may
  /// throw. NumPy has no name for bfloat16, so two-byte values with no type are that if it is
  /// `expected`. Throws kBadInput, as do the others.
  ArrayStream(const Path& path, const std::string& array, std::function<void()> on_wait,
              std::optional<ValueType> expected = {});
  ArrayStream(const ArrayStream&) = delete;
  ArrayStream& operator=(const ArrayStream&) = delete;

  const NpyHeader& header() const { return header_; }
  ValueType value_type() const { return type_; }
  /// Whether the file is known to be as long as the header says.
  bool is_size_checked() const { return !stream_; }

  /// Without this, reads only go forward. It copies a packed array to a scratch file in `folder`.
  void allow_any_order(const Location& folder);
  /// In this machine's byte order.
  void read(std::uint64_t first_value, std::span<std::byte> into);
  /// Throws unless they are integers that fit.
  void read_integers(std::uint64_t first_value, std::span<std::int64_t> into);
  /// Checks that nothing follows the last value, and any checksum.
  void finish();

 private:
  NpyHeader open(const Path& path, const std::string& array);
  void read_next(std::span<std::byte> into);
  void skip_to(std::uint64_t offset);

  std::function<void()> on_wait_;
  std::optional<File> file_;  // one of these three is set
  std::optional<ZipReader> zip_;
  std::optional<InputStream> stream_;
  std::optional<ScratchFile> copy_;
  std::uint64_t offset_ = 0;  // of what read_ gives next, among the values
  ReadBytes read_;
  NpyHeader header_;
  ValueType type_;
  std::vector<std::byte> bytes_;
};

}  // namespace edgeloam::storage
