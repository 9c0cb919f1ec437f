#include "storage/import/table/staged_table.h"

#include <array>

#include "storage/base/fail.h"

namespace edgeloam::storage {

namespace {

// By value, since what the store knows of a column may change how a second reading types it.
void add_to_digest(const Cells& cells, Digest& digest) {
  digest.add_all(cells.name);
  for (std::size_t row = 0; row < cells.rows; ++row) {
    if (cells.is_null(row)) {
      digest.add_number(row);
    } else if (cells.is_text()) {
      digest.add_all(cells.text(row));
    } else if (cells.kind != CellKind::kBoolean) {
      digest.add_all(cells.bytes().subspan(row * cells.row_bytes(), cells.row_bytes()));
    } else {
      for (std::size_t i = 0; i < cells.width; ++i)
        digest.add_all(std::array<std::int64_t, 1>{cells.get<std::uint8_t>(row * cells.width + i)});
    }
  }
}

}  // namespace

StagedTable::Slot StagedTable::write(const Cells& cells) {
  const std::span<const std::byte> values = cells.bytes();
  const std::size_t bytes = values.size() + cells.nulls.size() + std::span(cells.ends).size_bytes();
  const Slot slot{cells, file_->reserve(bytes), cells.rows, values.size(), cells.nulls.size()};
  bytes_ += bytes;
  if (!values.empty()) file_->write(slot.offset, values);
  if (!cells.nulls.empty()) file_->write(slot.offset + slot.bytes, std::span(cells.nulls));
  if (!cells.ends.empty())
    file_->write(slot.offset + slot.bytes + slot.nulls, std::span(cells.ends));
  return slot;
}

void StagedTable::add(const Origin& origin, const Batch& batch, const Cells& keys,
                      std::uint64_t first_row, const std::string& its_group) {
  constexpr std::size_t kMostColumns = 1 << 20;
  if (batch.rows == 0) return;
  if (origins_.empty() || origins_.back().name != origin.name) origins_.push_back(origin);
  Cells lines = Cells().emptied(CellKind::kNumber);
  if (batch.line(batch.rows - 1) - batch.line(0) != batch.rows - 1) {
    for (const std::uint64_t line : batch.lines) lines.add(line);
  }
  std::vector<Slot> slots{write(keys), write(lines)};
  const std::size_t group = groups_.try_emplace(its_group, groups_.size()).first->second;
  std::map<std::string_view, int> repeats;
  for (const Cells& cells : batch.columns) {
    const auto [known, is_new] =
        numbers_.try_emplace({cells.name, repeats[cells.name]++}, surveys_.size());
    if (is_new && surveys_.size() == kMostColumns)
      fail(ErrorCode::kBadInput, "{} has more columns than the limit of {}", origin.name,
           kMostColumns);
    if (is_new) surveys_.push_back({.name = cells.name});
    surveys_[known->second].add(cells, batch, origin);
    in_groups_.emplace(known->second, group);
    slots.resize(std::max(slots.size(), kFirstColumn + known->second + 1));
    if (!passing_) slots[kFirstColumn + known->second] = write(cells);
  }
  if (digest_ != nullptr) {
    digest_->add_all(keys.bytes());
    for (const Cells& cells : batch.columns) add_to_digest(cells, *digest_);
  }
  const std::uint64_t offset = file_->reserve(std::span(slots).size_bytes());
  passing_ ? void(passing_ = batch) : file_->write(offset, std::span(slots));
  chunks_.push_back(
      {batch.rows, first_row, batch.line(0), origins_.size() - 1, group, offset, slots.size()});
  rows_ += batch.rows;
}

Cells StagedTable::read_slot(const Chunk& chunk, std::size_t number) const {
  Slot slot;
  if (number < chunk.columns) file_->read(chunk.offset + number * sizeof slot, std::span(&slot, 1));
  Cells cells{slot.format};
  cells.rows = slot.rows;
  cells.owned.resize(slot.bytes);
  cells.nulls.resize(slot.nulls);
  cells.ends.resize(cells.is_text() ? slot.rows : 0);
  file_->read(slot.offset, std::span(cells.owned));
  file_->read(slot.offset + slot.bytes, std::span(cells.nulls));
  file_->read(slot.offset + slot.bytes + slot.nulls, std::span(cells.ends));
  return cells;
}

Cells StagedTable::read(const Chunk& chunk, std::size_t column) const {
  if (passing_) return passing_->columns[column];
  Cells cells = read_slot(chunk, kFirstColumn + column);
  while (cells.rows < chunk.rows) cells.add_null();
  return cells;
}

const Batch& StagedTable::whole(const Chunk& chunk) const {
  if (passing_) return *passing_;
  if (last_whole_.first == &chunk) return last_whole_.second;
  Batch batch{.rows = chunk.rows, .columns = {keys(chunk)}, .first_line = chunk.first_line};
  const Cells lines = read_slot(chunk, kLines);
  for (std::size_t row = 0; row < lines.rows; ++row)
    batch.lines.push_back(lines.get<std::uint64_t>(row));
  for (std::size_t column = 0; column < surveys_.size(); ++column) {
    if (has(chunk, column)) batch.columns.push_back(read(chunk, column));
  }
  return (last_whole_ = {&chunk, std::move(batch)}).second;
}

std::string StagedTable::place(const Chunk& chunk, std::size_t row, std::size_t column) const {
  return origin(chunk).place(whole(chunk).line(row), column);
}

}  // namespace edgeloam::storage
