#include <edgeloam/row_loader.h>

#include <exception>
#include <utility>

#include "engine/backend/graph_backend.h"

namespace edgeloam {

struct RowLoader::State {
  detail::RowSource source;
  RowBatch current{};
  std::exception_ptr error{};
};

RowLoader::RowLoader(detail::RowSource source) : state_(new State{.source = std::move(source)}) {}
RowLoader::RowLoader(RowLoader&& other) noexcept = default;
RowLoader& RowLoader::operator=(RowLoader&& other) noexcept = default;
RowLoader::~RowLoader() = default;

RowBatch* RowLoader::next() {
  if (state_->error) std::rethrow_exception(state_->error);
  try {
    return state_->source.next(state_->current) ? &state_->current : nullptr;
  } catch (...) {
    state_->error = std::current_exception();
    throw;
  }
}

}  // namespace edgeloam
