#include "engine/epoch_state.h"

namespace edgeloam {

Epoch::Epoch(std::unique_ptr<State> state) : state_(std::move(state)) {}
Epoch::Epoch(Epoch&& other) noexcept = default;
Epoch& Epoch::operator=(Epoch&& other) noexcept = default;
Epoch::~Epoch() = default;

Subgraph* Epoch::next() {
  if (state_->error) std::rethrow_exception(state_->error);
  if (state_->batches == batch_count()) return nullptr;
  try {
    state_->source->next(state_->current);
  } catch (...) {
    state_->error = std::current_exception();
    throw;
  }
  ++state_->batches;
  state_->sampled_edges += std::ssize(state_->current.neighbors);
  return &state_->current;
}

std::int64_t Epoch::batch_count() const {
  return static_cast<std::int64_t>(state_->job.batch_count());
}

SampleStats Epoch::stats() const {
  return {.device = state_->source->device(),
          .batches = state_->batches,
          .sampled_edges = state_->sampled_edges,
          .bytes_read = state_->source->bytes_read()};
}

}  // namespace edgeloam
