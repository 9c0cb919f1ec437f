#include "storage/import/arrays/array_table.h"

#include <cstring>
#include <vector>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

ArrayTable::ArrayTable(ArrayStream& stream, const Location& scratch_folder) : stream_(stream) {
  const NpyHeader& header = stream.header();
  const std::span<const std::uint64_t> sizes = header.shape;
  if (sizes.empty()) header.refuse("it holds one value, and no rows");
  if (header.column_major && sizes.size() > 2) {
    header.refuse(
        "it is column-major with more than two dimensions: save numpy.ascontiguousarray of it");
  }
  rows_ = sizes[0];
  for (const std::uint64_t size : sizes.subspan(1)) {
    if (size == 0 || __builtin_mul_overflow(width_, size, &width_) || width_ > kMaxRowBytes)
      header.refuse(fmt::format("its rows are empty, or longer than the limit of {}",
                                format_bytes(kMaxRowBytes)));
  }
  by_columns_ = header.column_major && width_ > 1;
  if (by_columns_) stream.allow_any_order(scratch_folder);
}

void ArrayTable::read(std::uint64_t first_row, std::span<std::byte> into) const {
  if (!by_columns_) return stream_.read(first_row * width_, into);
  const std::size_t size = size_of(stream_.value_type());
  std::vector<std::byte> values(into.size() / width_);
  for (std::uint64_t column = 0; column < width_; ++column) {
    stream_.read(column * rows_ + first_row, values);
    for (std::size_t at = 0; at < values.size(); at += size)
      std::memcpy(&into[at * width_ + column * size], &values[at], size);
  }
}

}  // namespace edgeloam::storage
