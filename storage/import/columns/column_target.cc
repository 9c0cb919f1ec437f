#include "storage/import/columns/column_target.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/format/store_layout.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

void ColumnWriter::append(std::span<const std::byte> rows, std::optional<ValueType> type) {
  const ValueType given = type.value_or(value_type_);
  if (given == value_type_ && !format_.stored_as()) return table_.append(rows);
  stored_.resize(rows.size() / (format_.width() * size_of(given)) * format_.stored_bytes());
  format_.store(given, rows, stored_.data());
  table_.append(stored_);
}

ColumnWriter ColumnTarget::start(const Column& column) const {
  Schema schema = schema_of(manifest);
  const auto old = std::ranges::find_if(schema.columns, [&](const Column& other) {
    return other.name == column.name && other.of_edges == column.of_edges &&
           other.type == column.type;
  });
  const std::size_t number = old - schema.columns.begin();
  if (old == schema.columns.end() || number >= graph.schema().columns.size()) {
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
    const auto described = [](const Column& one) {
      return fmt::format("{} {}{}", one.width, to_string(one.value_type),
                         one.stored_as ? " stored as " + to_string(*one.stored_as) : "");
    };
    fail(ErrorCode::kAlreadyExists,
         "the column {} has rows of {}, which rows of {} cannot replace: choose another name",
         quote(old->name), described(*old), described(column));
  }
  const std::uint64_t rows = graph.row_count(column);
  const std::size_t row_bytes = RowFormat(column).stored_bytes();
  if (const std::uint64_t room = free_bytes(store); rows > room / row_bytes) {
    fail(ErrorCode::kIo,
         "the column {} needs {} for each of {} {}, and the drive of {} has {} free",
         quote(column.name), format_bytes(row_bytes), rows,
         column.of_edges ? "edge ids up to the highest" : "vertices", store.string(),
         format_bytes(room));
  }
  manifest.columns.resize(schema.columns.size());
  manifest.columns[number] = column_record(column, manifest);
  manifest.columns[number].may_hold_removed = graph.commit() != 0;
  return {{store, manifest, manifest.columns[number], row_bytes}, column};
}

Location ColumnTarget::scratch_folder() const { return store / kSegmentsFolder; }

RowFinder::RowFinder(const ColumnTarget& target, const Column& column)
    : vertices_(column.of_edges ? nullptr : &target.graph.vertices(column.type)),
      rows_(target.graph.row_count(column)),
      releases_(vertices_ != nullptr && vertices_->ids->pages().bytes > target.memory_bytes / 2) {}

std::optional<std::uint64_t> RowFinder::row_of(std::string_view id) {
  constexpr std::uint64_t kLookupsBetweenReleases = 64;
  if (vertices_ == nullptr) {
    const auto number = static_cast<std::uint64_t>(plain_integer(id).value_or(-1));
    return number < rows_ ? std::optional(number) : std::nullopt;
  }
  if (releases_ && ++lookups_ % kLookupsBetweenReleases == 0) vertices_->ids->release();
  return vertices_->find(std::string(id));
}

}  // namespace edgeloam::storage
