#include "storage/import/columns/row_join.h"

#include <algorithm>
#include <array>

namespace edgeloam::storage {

RowJoin::RowJoin(const ColumnTarget& target, std::uint64_t rows, std::size_t row_bytes)
    : row_bytes_(row_bytes), given_(rows) {
  if (rows * row_bytes <= target.memory_bytes / 2) {
    held_ = LargeArray<std::byte>(rows * row_bytes);
    return;
  }
  const std::array<std::byte, 1> end{};  // the holes before it read as zeros
  file_.emplace(target.scratch_folder()).write(rows * row_bytes, std::span<const std::byte>(end));
}

void RowJoin::put(std::uint64_t row, std::span<const std::byte> values) {
  given_[row] = true;
  ++count_;
  file_ ? file_->write(row * row_bytes_, values)
        : (void)std::ranges::copy(values, &held_[row * row_bytes_]);
}

void RowJoin::for_each_slice(const std::function<void(std::span<std::byte>)>& visit) {
  constexpr std::size_t kSliceBytes = 2 << 20;
  std::vector<std::byte> slice;
  for (std::uint64_t first = 0, count = 0; first < given_.size(); first += count) {
    count = std::min(kSliceBytes / row_bytes_ + 1, given_.size() - first);
    slice.resize(count * row_bytes_);
    file_ ? file_->read(first * row_bytes_, std::span(slice))
          : (void)std::copy_n(&held_[first * row_bytes_], slice.size(), slice.begin());
    visit(slice);
  }
}

}  // namespace edgeloam::storage
