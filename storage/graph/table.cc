#include "storage/graph/table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/format/records_types.h"

namespace edgeloam::storage {

TablePiece::TablePiece(const Location& file, const records::SegmentFile& record,
                       std::uint64_t bytes)
    : segment(file, record) {
  records::Extent extent;
  extent.bytes = static_cast<std::int64_t>(bytes);
  rows.place(segment, extent);
}

Table::Table(Pieces pieces, std::uint64_t piece_rows, RowFormat format)
    : pieces_(std::make_shared<const Pieces>(std::move(pieces))),
      changes_(std::make_shared<const Changes>()),
      zeros_(std::make_shared<const std::vector<std::byte>>(format.stored_bytes())),
      format_(format),
      row_bytes_(format.stored_bytes()),
      piece_bits_(std::countr_zero(piece_rows)) {
  for (const auto& piece : *pieces_) sealed_rows_ += piece->rows.bytes() / row_bytes_;
}

Table Table::after(std::span<const std::shared_ptr<const Commit>> commits,
                   std::size_t number) const {
  // The latest comes first among a row's values, and stays.
  Changes next;
  for (const auto& commit : commits) {
    if (number >= commit->row_updates.size() || commit->row_updates[number].rows.empty()) continue;
    const RowUpdates& updates = commit->row_updates[number];
    const auto* values = reinterpret_cast<const std::byte*>(updates.values.data());
    for (std::size_t i = 0; i < updates.rows.size(); ++i)
      next.rows.push_back({.row = updates.rows[i], .values = values + i * row_bytes_});
    next.owners.push_back(commit);
  }
  if (next.rows.empty()) return *this;
  std::ranges::reverse(next.rows);
  std::ranges::stable_sort(next.rows, {}, &ChangedRow::row);
  const auto older =
      next.rows.insert(next.rows.end(), changes_->rows.begin(), changes_->rows.end());
  std::ranges::inplace_merge(next.rows, older, {}, &ChangedRow::row);
  next.rows.erase(std::ranges::unique(next.rows, {}, &ChangedRow::row).begin(), next.rows.end());
  next.owners.insert(next.owners.end(), changes_->owners.begin(), changes_->owners.end());

  Table table = *this;
  table.changes_ = std::make_shared<const Changes>(std::move(next));
  return table;
}

const std::byte* Table::find_unsealed(std::uint64_t row) const {
  const auto changed = std::ranges::lower_bound(changes_->rows, row, {}, &ChangedRow::row);
  if (changed != changes_->rows.end() && changed->row == row) return changed->values;
  return row < sealed_rows_ ? nullptr : zeros_->data();
}

}  // namespace edgeloam::storage
