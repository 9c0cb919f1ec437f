#include <edgeloam/write_batch.h>

#include <utility>

#include "engine/backend/store_backend.h"
#include "storage/base/fail.h"
#include "storage/graph/time_unit.h"
#include "storage/text/edit_file.h"

namespace edgeloam {

using storage::EditKind;
using storage::EditRequest;

namespace {

storage::DecimalTime in_store_unit(Time time) {
  return {.value = time, .digits = storage::DecimalTime::kStoreUnit};
}

void attach_rows(EditRequest& request, const std::vector<RowValues>& rows) {
  for (const auto& [column, value_type, bytes, form] : rows) {
    request.add({.column = column,
                 .type = {},
                 .id = {},
                 .value_type = value_type,
                 .values = bytes,
                 .edit = request.edits.size() - 1,
                 .form = form});
  }
}

void put_edge(EditRequest& request, EditKind kind, Id&& source, Id&& target,
              const EdgeValues& values) {
  EditRequest::Values checked;
  if (values.weight) checked.weight = storage::checked_weight(*values.weight);
  if (values.time) checked.time = in_store_unit(*values.time);
  if (values.time && values.instant)
    fail(ErrorCode::kInvalidArgument, "an edge takes a time or an instant, and not both");
  if (values.instant) checked.time = storage::as_decimal(*values.instant);
  request.add(kind, std::move(source), std::move(target), values.type);
  request.set_values_of_last(checked);
  attach_rows(request, values.rows);
}

}  // namespace

WriteBatch::WriteBatch() : edits_(std::make_unique<detail::EditList>()) {}
WriteBatch::WriteBatch(const WriteBatch& other)
    : edits_(std::make_unique<detail::EditList>(*other.edits_)) {}
WriteBatch::~WriteBatch() = default;

WriteBatch& WriteBatch::operator=(const WriteBatch& other) {
  if (this != &other) *edits_ = *other.edits_;
  return *this;
}

WriteBatch WriteBatch::from_file(const std::filesystem::path& file) {
  WriteBatch batch;
  batch.edits_->request = storage::read_edit_file(file);
  return batch;
}

WriteBatch& WriteBatch::add_edge(Id source, Id target, const EdgeValues& values) {
  put_edge(edits_->request, EditKind::kAddEdge, std::move(source), std::move(target), values);
  return *this;
}

WriteBatch& WriteBatch::upsert_edge(Id source, Id target, const EdgeValues& values) {
  put_edge(edits_->request, EditKind::kUpsertEdge, std::move(source), std::move(target), values);
  return *this;
}

WriteBatch& WriteBatch::remove_edge_by_id(EdgeId id, std::string_view type) {
  edits_->request.add(EditKind::kRemoveEdgeById, id, type);
  return *this;
}

WriteBatch& WriteBatch::remove_edges_older_than(Time time, std::string_view type) {
  edits_->request.remove_edges_older_than(in_store_unit(time), type);
  return *this;
}

WriteBatch& WriteBatch::remove_edges_older_than(Instant instant, std::string_view type) {
  edits_->request.remove_edges_older_than(storage::as_decimal(instant), type);
  return *this;
}

WriteBatch& WriteBatch::remove_edge(Id source, Id target, std::string_view type) {
  edits_->request.add(EditKind::kRemoveEdge, std::move(source), std::move(target), type);
  return *this;
}

WriteBatch& WriteBatch::add_vertex(Id id, std::string_view type,
                                   const std::vector<RowValues>& rows) {
  edits_->request.add(EditKind::kAddVertex, std::move(id), type);
  attach_rows(edits_->request, rows);
  return *this;
}

WriteBatch& WriteBatch::remove_vertex(Id id, std::string_view type) {
  edits_->request.add(EditKind::kRemoveVertex, std::move(id), type);
  return *this;
}

WriteBatch& WriteBatch::set_row(std::string column, Id id, ValueType value_type,
                                std::span<const std::byte> values, std::string type) {
  return set_row(std::move(id), {std::move(column), value_type, values}, std::move(type));
}

WriteBatch& WriteBatch::set_row(Id id, RowValues values, std::string type) {
  edits_->request.add({.column = std::move(values.column),
                       .type = std::move(type),
                       .id = std::move(id),
                       .value_type = values.value_type,
                       .values = std::move(values.bytes),
                       .form = values.form});
  return *this;
}

WriteBatch& WriteBatch::alter(SchemaChange change) {
  edits_->request.alterations.push_back({.change = std::move(change)});
  return *this;
}

WriteBatch& WriteBatch::require_unchanged(const Snapshot& snapshot, Read read, Id id,
                                          std::string type) {
  edits_->request.add(
      {.since = snapshot.key(), .read = read, .id = std::move(id), .type = std::move(type)});
  return *this;
}

std::size_t WriteBatch::size() const { return edits_->request.size(); }

void WriteBatch::clear() { *edits_ = detail::EditList(); }

}  // namespace edgeloam
