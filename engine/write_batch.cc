#include <utility>

#include "engine/write_batch_state.h"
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

WriteBatch& WriteBatch::add_edge(Id source, Id target) {
  state_->request.add(EditKind::kAddEdge, std::move(source), std::move(target));
  return *this;
}

WriteBatch& WriteBatch::remove_edge(Id source, Id target) {
  state_->request.add(EditKind::kRemoveEdge, std::move(source), std::move(target));
  return *this;
}

WriteBatch& WriteBatch::add_vertex(Id vertex) {
  state_->request.add(EditKind::kAddVertex, std::move(vertex));
  return *this;
}

WriteBatch& WriteBatch::remove_vertex(Id vertex) {
  state_->request.add(EditKind::kRemoveVertex, std::move(vertex));
  return *this;
}

std::size_t WriteBatch::size() const { return state_->request.edits.size(); }

void WriteBatch::clear() {
  state_->request.ids.clear();
  state_->request.edits.clear();
}

}  // namespace edgeloam
