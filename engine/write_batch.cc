#include <cmath>
#include <utility>

#include "engine/write_batch_state.h"
#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/text/edit_file.h"

namespace edgeloam {

using storage::EditKind;

WriteBatch::WriteBatch() : state_(std::make_unique<State>()) {}
WriteBatch::WriteBatch(const WriteBatch& other) : state_(std::make_unique<State>(*other.state_)) {}
WriteBatch::~WriteBatch() = default;

WriteBatch& WriteBatch::operator=(const WriteBatch& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

WriteBatch WriteBatch::from_file(const std::filesystem::path& file) {
  WriteBatch batch;
  batch.state_->request = storage::read_edit_file(file);
  return batch;
}

WriteBatch& WriteBatch::add_edge(Id source, Id target, const EdgeValues& values) {
  storage::EditRequest::Values checked;
  if (values.weight) {
    const std::string_view fault = storage::weight_fault(*values.weight);
    if (!fault.empty())
      fail(ErrorCode::kInvalidArgument, "the weight {} {}", *values.weight, fault);
    checked.weight = std::abs(static_cast<float>(*values.weight));  // -0 is 0
  }
  if (values.time)
    checked.time = {.value = *values.time, .digits = storage::DecimalTime::kStoreUnit};
  state_->request.add(EditKind::kAddEdge, std::move(source), std::move(target), values.type);
  state_->request.set_values_of_last(checked);
  return *this;
}

WriteBatch& WriteBatch::remove_edge(Id source, Id target, std::string_view type) {
  state_->request.add(EditKind::kRemoveEdge, std::move(source), std::move(target), type);
  return *this;
}

WriteBatch& WriteBatch::add_vertex(Id id, std::string_view type) {
  state_->request.add(EditKind::kAddVertex, std::move(id), type);
  return *this;
}

WriteBatch& WriteBatch::remove_vertex(Id id, std::string_view type) {
  state_->request.add(EditKind::kRemoveVertex, std::move(id), type);
  return *this;
}

WriteBatch& WriteBatch::set_row(std::string column, Id id, ValueType value_type,
                                std::span<const std::byte> values, std::string type) {
  if (values.size() % size_of(value_type) != 0)
    fail(ErrorCode::kInvalidArgument, "{} bytes are no whole number of {}", values.size(),
         to_string(value_type));
  state_->request.add({.column = std::move(column),
                       .type = std::move(type),
                       .id = std::move(id),
                       .value_type = value_type,
                       .values = {values.begin(), values.end()}});
  return *this;
}

std::size_t WriteBatch::size() const { return state_->request.size(); }

void WriteBatch::clear() { *state_ = State(); }

}  // namespace edgeloam
