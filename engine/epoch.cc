#include <edgeloam/epoch.h>

#include <exception>
#include <utility>

#include "engine/backend/graph_backend.h"
#include "storage/base/process_local.h"
#include "storage/runtime/call_context.h"

namespace edgeloam {

struct Epoch::State {
  explicit State(detail::Batches its_batches) : batches(std::move(its_batches)) {
    batches.source->rest({});
  }

  /// Calls take(), which returns the batch's number of edges, unless none is left.
  template <class Take>
  bool advance(Take take) {
    if (error) std::rethrow_exception(error);
    if (taken == batches.count) return false;
    try {
      check_cancelled();
      sampled_edges += static_cast<std::int64_t>(take(*batches.source));
    } catch (...) {
      error = std::current_exception();
      throw;
    }
    ++taken;
    batches.source->rest({});
    return true;
  }

  detail::Batches batches;
  query::Batch current{};
  GpuSubgraph current_on_gpu{};
  std::int64_t taken = 0;
  std::int64_t sampled_edges = 0;
  std::exception_ptr error{};
};

Epoch::Epoch(detail::Batches batches)
    : state_(detail::for_this_process(std::make_shared<State>(std::move(batches)), "an epoch")) {}
Epoch::Epoch(Epoch&& other) noexcept = default;
Epoch& Epoch::operator=(Epoch&& other) noexcept = default;
Epoch::~Epoch() = default;

Subgraph* Epoch::next() {
  query::Batch& batch = state_->get().current;
  const auto take = [&](query::BatchSource& source) {
    source.next(batch);
    return batch.neighbors.size();
  };
  return state_->get().advance(take) ? &batch : nullptr;
}

GpuSubgraph* Epoch::next_on_gpu() {
  GpuSubgraph& batch = state_->get().current_on_gpu;
  const auto take = [&](query::BatchSource& source) {
    source.next_on_gpu(batch);
    return batch.neighbors.size;
  };
  return state_->get().advance(take) ? &batch : nullptr;
}

GpuSubgraph* Epoch::next_in(const HostAllocator& allocate) {
  GpuSubgraph& batch = state_->get().current_on_gpu;
  const auto take = [&](query::BatchSource& source) {
    source.next_in(allocate, batch);
    return batch.neighbors.size;
  };
  return state_->get().advance(take) ? &batch : nullptr;
}

std::int64_t Epoch::batch_count() const { return state_->get().batches.count; }

SampleStats Epoch::stats() const {
  SampleStats stats{.batches = state_->get().taken, .sampled_edges = state_->get().sampled_edges};
  state_->get().batches.source->report(stats);
  return stats;
}

}  // namespace edgeloam
