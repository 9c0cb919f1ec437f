#include "storage/graph/table.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "storage/base/arithmetic.h"
#include "storage/format/records_types.h"
#include "storage/format/store_layout.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {

TablePiece::TablePiece(const Location& file, const records::SegmentFile& record,
                       std::uint64_t count, std::size_t row_bytes)
    : segment(file, record), drive(drive_of(record)) {
  records::Extent extent;
  extent.bytes = static_cast<std::int64_t>(count * row_bytes);
  rows.place(segment, extent);
  if (divide_up(rows.bytes(), kPageBytes) == segment.pages()) return;
  extent.offset = static_cast<std::int64_t>(round_up(rows.bytes(), kPageBytes));
  extent.bytes = static_cast<std::int64_t>(divide_up(count, 8));
  set_rows.place(segment, extent);
}

TablePatch::TablePatch(const Location& file, const records::Patch& record)
    : segment(file, record.segment) {
  filter.place(segment, record.filter);
  rows.place(segment, record.rows);
  values.place(segment, record.values);
}

Table::Table(Pieces pieces, std::shared_ptr<const TablePatch> patch, std::uint64_t piece_rows,
             RowFormat format, Shard shard)
    : pieces_(std::make_shared<const Pieces>(std::move(pieces))),
      patch_(std::move(patch)),
      is_plain_(!patch_),
      blank_(std::make_shared<const std::vector<std::byte>>(format.blank_row())),
      format_(format),
      row_bytes_(format.stored_bytes()),
      piece_bits_(std::countr_zero(piece_rows)),
      shard_(shard) {
  for (const auto& piece : *pieces_) sealed_rows_ += piece->rows.bytes() / row_bytes_;
}

Table Table::after(std::span<const std::shared_ptr<const Commit>> commits,
                   std::size_t number) const {
  std::vector<ChangedRow> rows;
  SortedRuns<ChangedRow>::Owners owners;
  Table table = *this;
  for (const auto& commit : commits) {
    if (number >= commit->row_updates.size()) continue;
    const RowUpdates& updates = commit->row_updates[number];
    const auto* values = reinterpret_cast<const std::byte*>(updates.values.data());
    for (std::size_t i = 0; i < updates.rows.size(); ++i) {
      if (!shard_.owns(updates.rows[i])) continue;
      rows.push_back({.row = shard_.place_of(updates.rows[i]),
                      .values = updates.is_null(i) ? blank_->data() : values + i * row_bytes_});
    }
    for (const std::uint64_t row : updates.erased) {
      if (shard_.owns(row)) rows.push_back({.row = shard_.place_of(row), .values = blank_->data()});
    }
    table.has_erased_rows_ |= !updates.erased.empty();
    if (!updates.rows.empty()) owners.push_back(commit);
  }
  if (rows.empty()) return table;
  // The latest comes first among a row's values, and stays.
  std::ranges::reverse(rows);
  std::ranges::stable_sort(rows, {}, &ChangedRow::row);
  rows.erase(std::ranges::unique(rows, {}, &ChangedRow::row).begin(), rows.end());
  table.pending_ = pending_.with(std::move(rows), std::move(owners));
  table.is_plain_ = false;
  return table;
}

std::vector<Table::ChangedRow> Table::changed_rows() const {
  if (!patch_) return pending_.all();
  const std::byte* values = patch_->values.range(0, patch_->values.bytes()).data();
  std::vector<ChangedRow> patched;
  for (const std::uint64_t row : patch_->rows.all())
    patched.push_back({.row = row, .values = std::exchange(values, values + row_bytes_)});
  return SortedRuns<ChangedRow>::merged(pending_.all(), patched);
}

bool Table::is_null(std::uint64_t number) const {
  if (!is_set(number)) return true;
  const ValueType type = format_.stored_type();
  if (is_integer(type)) return false;
  const std::byte* values = row(number);
  for (std::size_t at = 0; at < row_bytes_; at += size_of(type)) {
    if (!std::isnan(load_value(type, values + at))) return false;
  }
  return true;
}

const std::byte* Table::find_unsealed(std::uint64_t row) const {
  if (const ChangedRow* changed = pending_.find(row)) return changed->values;
  if (patch_ && KeyFilter::may_have(patch_->filter, row)) {
    const std::span<const std::uint64_t> rows = patch_->rows.all();
    if (const auto found = std::ranges::lower_bound(rows, row);
        found != rows.end() && *found == row)
      return patch_->values.range((found - rows.begin()) * row_bytes_, row_bytes_).data();
  }
  return row < sealed_rows_ ? nullptr : blank_->data();
}

}  // namespace edgeloam::storage
