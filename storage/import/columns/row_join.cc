#include "storage/import/columns/row_join.h"

#include <algorithm>
#include <cstring>

#include "storage/base/arithmetic.h"

namespace edgeloam::storage {

RowJoin::RowJoin(const ColumnTarget& target, std::uint64_t first, std::uint64_t end,
                 std::size_t row_bytes, std::function<void(std::uint64_t)> on_repeat)
    : first_(first),
      row_bytes_(row_bytes),
      range_rows_(
          std::clamp<std::uint64_t>(target.memory_bytes / 2 / (row_bytes + 1), 1, end - first)),
      ranges_(divide_up(end - first, range_rows_)),
      tray_bytes_(std::min<std::uint64_t>(target.memory_bytes / 8 / ranges_.size(), 1 << 20)),
      on_repeat_(std::move(on_repeat)),
      file_(target.scratch_folder()) {
  if (ranges_.size() == 1) start_range();
}

void RowJoin::start_range() {
  values_ = {};
  values_ = LargeArray<std::byte>(range_rows_ * row_bytes_);
  states_ = LargeArray<State>(range_rows_);
}

void RowJoin::place(std::uint64_t number, const std::byte* values, State state) {
  const std::uint64_t at = number % range_rows_;
  if (std::exchange(states_[at], state) != State::kAbsent) on_repeat_(first_ + number);
  std::memcpy(&values_[at * row_bytes_], values, row_bytes_);
}

void RowJoin::place_all(std::span<const std::byte> tray) {
  for (std::uint64_t number = 0; !tray.empty();
       tray = tray.subspan(sizeof number + 1 + row_bytes_)) {
    std::memcpy(&number, tray.data(), sizeof number);
    place(number, &tray[sizeof number + 1], static_cast<State>(tray[sizeof number]));
  }
}

void RowJoin::put(std::uint64_t row, const std::byte* values, bool is_set) {
  const std::uint64_t number = row - first_;
  const State state = is_set ? State::kSet : State::kUnset;
  if (ranges_.size() == 1) return place(number, values, state);
  Range& range = ranges_[number / range_rows_];
  const auto head = std::as_bytes(std::span(&number, 1));
  range.tray.insert(range.tray.end(), head.begin(), head.end());
  range.tray.push_back(static_cast<std::byte>(state));
  range.tray.insert(range.tray.end(), values, values + row_bytes_);
  if (range.tray.size() < tray_bytes_) return;
  range.on_disk.emplace_back(file_.reserve(range.tray.size()), range.tray.size());
  file_.write(range.on_disk.back().first, std::span(range.tray));
  range.tray.clear();
}

void RowJoin::for_each(const Visit& visit) {
  const std::uint64_t most_in_run = (2 << 20) / row_bytes_ + 1;
  std::vector<std::byte> tray;
  for (std::size_t number = 0; number < ranges_.size(); ++number) {
    if (ranges_.size() > 1) start_range();
    for (const auto& [offset, bytes] : ranges_[number].on_disk) {
      tray.resize(bytes);
      file_.read(offset, std::span(tray));
      place_all(tray);
    }
    place_all(std::exchange(ranges_[number].tray, {}));
    for (std::uint64_t start = 0, end = 0; start < range_rows_; start = end) {
      while (end < range_rows_ && end - start < most_in_run && states_[end] == states_[start])
        ++end;
      if (states_[start] == State::kAbsent) continue;
      visit(first_ + number * range_rows_ + start,
            values_.span().subspan(start * row_bytes_, (end - start) * row_bytes_),
            states_[start] == State::kSet);
    }
  }
}

}  // namespace edgeloam::storage
