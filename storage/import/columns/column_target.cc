#include "storage/import/columns/column_target.h"

#include <algorithm>
#include <numeric>

#include "storage/base/fail.h"
#include "storage/compaction/draft.h"
#include "storage/format/id_text.h"
#include "storage/format/piece_layout.h"
#include "storage/format/store_layout.h"
#include "storage/graph/schema.h"
#include "storage/import/columns/feature_plan.h"

namespace edgeloam::storage {
namespace {

void require_column_room(const ColumnTarget& target, const Column& column, std::uint64_t rows,
                         std::size_t row_bytes) {
  const std::size_t shares = std::max<std::size_t>(drive_count(target.manifest), 1);
  for (std::size_t drive = 0; drive < shares; ++drive) {
    const Location folder = target.store / drive_folder(target.manifest, drive).path;
    const std::uint64_t room = free_bytes(folder);
    if (rows / shares <= room / row_bytes) continue;
    fail(ErrorCode::kIo,
         "the column {} needs {} for each of {} {}{}, and the drive of {} has {} free",
         quote(column.name), format_bytes(row_bytes), rows,
         column.of_edges ? "edge ids up to the highest" : "vertices",
         shares > 1 ? fmt::format(", dealt among {} folders", shares) : "",
         folder.parent().string(), format_bytes(room));
  }
}

}  // namespace

ColumnWriter::ColumnWriter(const Location& store, records::Manifest& manifest, int number,
                           const Table* old, std::uint64_t first_place)
    : column_(column_of(manifest.columns[number])),
      format_(column_),
      number_(number),
      table_(store, manifest, manifest.columns[number], format_.stored_bytes(), first_place),
      old_(old),
      shard_(shard_of(manifest, manifest.columns[number])),
      input_digest_(shard_of(manifest).is_whole() ? nullptr
                                                  : &manifest.columns[number].input_digest),
      first_place_(first_place),
      next_row_(first_place * shard_.count) {}

void ColumnWriter::append(std::span<const std::byte> rows, std::optional<ValueType> type) {
  const ValueType given = type.value_or(column_.value_type);
  if (given == column_.value_type && !format_.stored_as()) return put(next_row_, rows, true);
  stored_.resize(rows.size() / (format_.width() * size_of(given)) * format_.stored_bytes());
  format_.store(given, rows, stored_.data());
  put(next_row_, stored_, true);
}

void ColumnWriter::put(std::uint64_t first_row, std::span<const std::byte> rows, bool are_set) {
  pass_to(first_row);
  const std::size_t bytes = format_.stored_bytes();
  const std::uint64_t first = std::exchange(next_row_, next_row_ + rows.size() / bytes);
  for (std::uint64_t row = first; input_digest_ != nullptr && are_set && row < next_row_; ++row) {
    Digest digest(*input_digest_ ^ row);
    digest.add_all(rows.subspan((row - first) * bytes, bytes));
    *input_digest_ = static_cast<std::int64_t>(digest.value());
  }
  if (shard_.is_whole()) return table_.append(rows, are_set);
  for (std::uint64_t place = shard_.count_below(first), end = shard_.count_below(next_row_);
       place < end; ++place)
    table_.append(rows.subspan((shard_.number_at(place) - first) * bytes, bytes), are_set);
}

void ColumnWriter::pass_to(std::uint64_t row) {
  if (next_row_ >= row) return;
  table_.leave_holes();
  const std::vector<std::byte> blank = format_.blank_row();
  for (std::uint64_t place = shard_.count_below(std::exchange(next_row_, row)),
                     end = shard_.count_below(row);
       place < end; ++place) {
    if (place % 4096 == 0) check_cancelled();
    if (old_ != nullptr && place % old_->piece_rows() == 0) old_->pieces().release(0);
    const bool is_set = old_ != nullptr && old_->is_set(place);
    table_.append({is_set ? old_->row(place) : blank.data(), blank.size()}, is_set);
  }
}

void ColumnWriter::finish() {
  if (old_ != nullptr) {
    pass_to(shard_.count * std::max(old_->sealed_rows(),
                                    old_->patch() ? old_->patch()->rows.all().back() + 1 : 0));
    for (std::size_t piece = first_place_ / old_->piece_rows(); piece < old_->pieces().size();
         ++piece)
      check_again(old_->pieces()[piece]->segment);
    if (old_->patch()) check_again(old_->patch()->segment);
    old_->pieces().release(0);
  }
  table_.finish();
}

ColumnWriter ColumnTarget::extend(int column, std::uint64_t first_row) const {
  const Table& old = graph.table(column);
  std::uint64_t first = std::min({old.shard().place_of(first_row), old.sealed_rows(),
                                  old.patch() ? old.patch()->rows[0] : UINT64_MAX});
  if (resize_pieces(manifest, manifest.columns[column], graph.own_row_count(column),
                    old.row_bytes()))
    first = 0;
  manifest.columns[column].patch = {};
  manifest.columns[column].__isset.patch = false;
  return {store, manifest, column, &old, first - first % old.piece_rows()};
}

ColumnWriter ColumnTarget::start(const Column& column) const {
  Schema schema = schema_of(manifest);
  const Column* old = column_like(schema, column);
  const std::size_t number = old != nullptr ? old - schema.columns.data() : schema.columns.size();
  if (number >= graph.schema().columns.size()) {
    schema.columns.push_back(column);
    check_schema(schema);
  } else if (value_shown_by(schema, *old) != EdgeValue::kNone) {
    fail(
        ErrorCode::kAlreadyExists,
        "the column {} shows the edges' own weights or times, which only a commit changes: set its "
        "rows, or choose another name",
        quote(old->name));
  } else if (old->value_type != column.value_type || old->width != column.width ||
             old->stored_as != column.stored_as) {
    fail(ErrorCode::kAlreadyExists,
         "the column {} has rows of {}, which rows of {} cannot replace: choose another name",
         quote(old->name), describe_values(*old), describe_values(column));
  }
  records::Column record = column_record(column, manifest);
  const std::uint64_t rows = shard_of(manifest, record).count_below(graph.row_count(column));
  const std::size_t row_bytes = RowFormat(column).stored_bytes();
  require_column_room(*this, column, rows, row_bytes);
  manifest.columns.resize(schema.columns.size());
  resize_pieces(manifest, record, rows, row_bytes);
  record.may_hold_removed = graph.commit() != 0;
  // A word keeps its code.
  if (column.kind == ColumnKind::kCategory && manifest.columns[number].kind == record.kind)
    record.words = manifest.columns[number].words;
  manifest.columns[number] = std::move(record);
  return {store, manifest, static_cast<int>(number)};
}

Location ColumnTarget::scratch_folder() const { return store / kSegmentsFolder; }

RowFinder::RowFinder(const ColumnTarget& target, const Column& column)
    : vertices_(column.of_edges ? nullptr : &target.graph.vertices(column.type)),
      rows_(target.graph.row_count(column)),
      releases_(vertices_ != nullptr && vertices_->ids->pages().bytes > target.memory_bytes / 2) {}

std::vector<std::uint64_t> RowFinder::rows_of(std::span<const Id> ids) const {
  std::vector<std::uint64_t> rows(ids.size(), kNone);
  if (vertices_ == nullptr) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      const Id id = canonical(ids[i]);
      const auto* number = std::get_if<std::int64_t>(&id);
      if (number != nullptr && static_cast<std::uint64_t>(*number) < rows_) rows[i] = *number;
    }
    return rows;
  }
  // In order, a few lookups share their pages before those go.
  const std::size_t step = releases_ ? 256 : ids.size();
  std::vector<std::size_t> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  if (releases_) std::ranges::sort(order, {}, [&](std::size_t i) -> const Id& { return ids[i]; });
  std::vector<Id> some;
  for (std::size_t first = 0; first < ids.size(); first += step) {
    some.clear();
    for (std::size_t i = first; releases_ && i < std::min(first + step, ids.size()); ++i)
      some.push_back(ids[order[i]]);
    std::size_t i = first;
    for (const Vertex vertex : vertices_->ids->find_all(
             releases_ ? some : ids, {vertices_->index_count, vertices_->removed}))
      rows[order[i++]] = vertex != kNoVertex ? vertex : kNone;
    if (releases_) vertices_->ids->release();
  }
  return rows;
}

}  // namespace edgeloam::storage
