#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace edgeloam {

/// Rows of one column, back to back.
struct Rows {
  std::int64_t count() const {
    return static_cast<std::int64_t>(bytes.size() / column.row_bytes());
  }

  /// Throws kInvalidArgument unless the column holds that type. Floats of 16 bits are in `bytes`.
  template <class T>
  std::span<const T> values() const {
    if (value_type_of<T>() != column.value_type) {
      throw Error(ErrorCode::kInvalidArgument,
                  "the column " + column.name + " holds " + to_string(column.value_type));
    }
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  /// One value of any type, as text that reads back the same. A missing date is empty, and a word
  /// is its code.
  EDGELOAM_API std::string text(std::int64_t row, std::int64_t place) const;

  Column column{};
  std::vector<std::byte> bytes{};

  bool operator==(const Rows&) const = default;
};

/// A pass over whole columns in nearly random order, at the speed of sequential reads: a buffer is
/// filled with randomly placed runs of consecutive rows, and shuffled.
struct RowLoaderOptions {
  /// Of one type, such as features and their labels.
  std::vector<std::string> columns{};
  std::string type{};
  std::int64_t batch_size = 1024;
  /// Longer runs read faster, and more of them in the buffer shuffle better.
  std::int64_t run_rows = 256;
  /// There are two buffers: one fills while the other is handed out.
  std::int64_t buffer_rows = 65'536;
  std::uint64_t random_seed = 0;
  std::uint32_t epoch = 0;
};
EDGELOAM_FIELDS(RowLoaderOptions, columns, type, batch_size, run_rows, buffer_rows, random_seed,
                epoch)

struct RowBatch {
  std::vector<Index> indices{};  ///< Vertex indices, or edge ids.
  std::vector<Rows> columns{};   ///< In the order of the options.
};
EDGELOAM_FIELDS(RowBatch, indices, columns)

}  // namespace edgeloam
