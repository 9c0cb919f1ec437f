#include "engine/epoch_state.h"

namespace edgeloam {

Epoch::Epoch(std::unique_ptr<State> state) : state_(std::move(state)) {}
Epoch::Epoch(Epoch&& other) noexcept = default;
Epoch& Epoch::operator=(Epoch&& other) noexcept = default;
Epoch::~Epoch() = default;

Subgraph* Epoch::next() {
  Subgraph& batch = state_->current;
  return state_->advance([&] {
    state_->source->next(batch);
    return batch.neighbors.size();
  })
             ? &batch
             : nullptr;
}

GpuSubgraph* Epoch::next_on_gpu() {
  GpuSubgraph& batch = state_->current_on_gpu;
  return state_->advance([&] {
    state_->source->next_on_gpu(batch);
    return batch.neighbors.size;
  })
             ? &batch
             : nullptr;
}

std::int64_t Epoch::batch_count() const {
  return static_cast<std::int64_t>(state_->job.batch_count());
}

SampleStats Epoch::stats() const {
  return {.device = state_->source->device(),
          .batches = state_->batches,
          .sampled_edges = state_->sampled_edges,
          .bytes_read = state_->source->bytes_read(),
          .cards = state_->source->card_stats()};
}

}  // namespace edgeloam
