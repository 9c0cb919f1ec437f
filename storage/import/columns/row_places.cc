#include "storage/import/columns/row_places.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "storage/base/fail.h"
#include "storage/base/mapping.h"
#include "storage/import/table/id_cells.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {

void RowPlaces::add(std::span<const std::uint64_t> rows) {
  bool are_consecutive = true;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    are_consecutive = are_consecutive && rows[i] != RowFinder::kNone && rows[i] == rows[0] + i;
    if (rows[i] == RowFinder::kNone) continue;
    are_rising_ = are_rising_ && rows[i] >= end_;
    first_ = std::min(first_, rows[i]);
    end_ = std::max(end_, rows[i] + 1);
    ++count_;
  }
  chunks_.push_back({rows.size(), are_consecutive,
                     are_consecutive ? rows[0] : file_->reserve(rows.size_bytes())});
  if (!are_consecutive) file_->write(chunks_.back().start, rows);
}

std::vector<std::uint64_t> RowPlaces::of(std::size_t chunk) const {
  const Places& places = chunks_[chunk];
  std::vector<std::uint64_t> rows(places.count);
  places.are_consecutive ? std::iota(rows.begin(), rows.end(), places.start)
                         : file_->read(places.start, std::span(rows));
  return rows;
}

RowPlaces places_by_id(const ColumnTarget& target, const Column& owner, const StagedTable& table,
                       const OnRow& on_unknown, const OnRow& on_repeat, std::uint64_t first_id) {
  const RowFinder finder(target, owner);
  ProgressMeter progress(target.on_progress, "joining", table.rows());
  RowPlaces places(target.scratch_folder());
  std::map<std::size_t, LargeArray<std::uint8_t>> seen_by_group;
  for (const StagedTable::Chunk& chunk : table.chunks()) {
    progress.advance(chunk.rows);
    const Cells keys = table.keys(chunk);
    std::vector<std::uint64_t> rows(chunk.rows);
    std::iota(rows.begin(), rows.end(), first_id + chunk.first_row);
    if (keys.rows == 0 && owner.of_edges) {
      places.add(rows);
      continue;
    }
    std::vector<Id> ids(chunk.rows);
    for (std::size_t row = 0; row < chunk.rows; ++row)
      ids[row] = keys.rows != 0 ? id_at(keys, row) : Id(static_cast<std::int64_t>(rows[row]));
    rows = finder.rows_of(ids);
    const auto& seen =
        seen_by_group
            .try_emplace(chunk.group, target.graph.row_count(owner) / 8 + 1, /*huge_pages=*/false)
            .first->second;
    for (std::size_t row = 0; row < chunk.rows; ++row) {
      const std::uint64_t place = rows[row];
      if (place == RowFinder::kNone) {
        if (on_unknown) on_unknown(chunk, row, ids[row]);
      } else if ((seen[place / 8] >> place % 8 & 1) != 0) {
        if (on_repeat) on_repeat(chunk, row, ids[row]);
        rows[row] = RowFinder::kNone;
      } else {
        seen[place / 8] |= 1U << place % 8;
      }
    }
    places.add(rows);
  }
  return places;
}

void refuse_repeat(const StagedTable& table, const StagedTable::Chunk& chunk, std::size_t row,
                   const Id& id, const BadLineHandler& on_bad_line) {
  const std::string message = fmt::format(
      "{}: the id {} has a row already",
      table.place(chunk, row, table.whole(chunk).columns[0].number), quote(to_string(id)));
  if (!on_bad_line) throw Error(ErrorCode::kBadInput, message);
  on_bad_line({.message = message, .text = table.whole(chunk).row_text(row), .is_vertex = true});
}

}  // namespace edgeloam::storage
