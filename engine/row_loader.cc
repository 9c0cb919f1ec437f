#include <exception>
#include <utility>

#include "engine/snapshot_state.h"
#include "query/gather/row_stream.h"

namespace edgeloam {

struct RowLoader::State {
  State(std::shared_ptr<const storage::Graph> graph, const RowLoaderOptions& options,
        const Budget& budget)
      : stream(std::move(graph), options, budget) {}

  query::RowStream stream;
  RowBatch current;
  std::exception_ptr error;
};

RowLoader::RowLoader(std::unique_ptr<State> state) : state_(std::move(state)) {}
RowLoader::RowLoader(RowLoader&& other) noexcept = default;
RowLoader& RowLoader::operator=(RowLoader&& other) noexcept = default;
RowLoader::~RowLoader() = default;

RowBatch* RowLoader::next() {
  if (state_->error) std::rethrow_exception(state_->error);
  try {
    return state_->stream.next(state_->current) ? &state_->current : nullptr;
  } catch (...) {
    state_->error = std::current_exception();
    throw;
  }
}

RowLoader Snapshot::load_rows(const RowLoaderOptions& options) const {
  const Budget& budget = state_->executor->budget();
  state_->executor->residency().turn_to(*state_->graph, state_.get(), budget.memory_bytes);
  return RowLoader(std::make_unique<RowLoader::State>(state_->graph, options, budget));
}

}  // namespace edgeloam
