#include <edgeloam/write_batch.h>

#include <utility>

#include "engine/backend/store_backend.h"
#include "storage/text/edit_file.h"

namespace edgeloam {

using storage::EditKind;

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
  storage::EditRequest::Values checked;
  if (values.weight) checked.weight = storage::checked_weight(*values.weight);
  if (values.time)
    checked.time = {.value = *values.time, .digits = storage::DecimalTime::kStoreUnit};
  edits_->request.add(EditKind::kAddEdge, std::move(source), std::move(target), values.type);
  edits_->request.set_values_of_last(checked);
  return *this;
}

WriteBatch& WriteBatch::remove_edge(Id source, Id target, std::string_view type) {
  edits_->request.add(EditKind::kRemoveEdge, std::move(source), std::move(target), type);
  return *this;
}

WriteBatch& WriteBatch::add_vertex(Id id, std::string_view type) {
  edits_->request.add(EditKind::kAddVertex, std::move(id), type);
  return *this;
}

WriteBatch& WriteBatch::remove_vertex(Id id, std::string_view type) {
  edits_->request.add(EditKind::kRemoveVertex, std::move(id), type);
  return *this;
}

WriteBatch& WriteBatch::set_row(std::string column, Id id, ValueType value_type,
                                std::span<const std::byte> values, std::string type) {
  edits_->request.add({.column = std::move(column),
                       .type = std::move(type),
                       .id = std::move(id),
                       .value_type = value_type,
                       .values = {values.begin(), values.end()}});
  return *this;
}

std::size_t WriteBatch::size() const { return edits_->request.size(); }

void WriteBatch::clear() { *edits_ = detail::EditList(); }

}  // namespace edgeloam
