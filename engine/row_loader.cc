#include <edgeloam/row_loader.h>

#include <exception>
#include <utility>

#include "engine/backend/graph_backend.h"
#include "storage/base/process_local.h"

namespace edgeloam {

struct RowLoader::State {
  detail::RowSource source;
  RowBatch current{};
  std::exception_ptr error{};
};

RowLoader::RowLoader(detail::RowSource source)
    : state_(detail::for_this_process(std::make_shared<State>(State{.source = std::move(source)}),
                                      "a row loader")) {}
RowLoader::RowLoader(RowLoader&& other) noexcept = default;
RowLoader& RowLoader::operator=(RowLoader&& other) noexcept = default;
RowLoader::~RowLoader() = default;

RowBatch* RowLoader::next() {
  State& state = state_->get();
  if (state.error) std::rethrow_exception(state.error);
  try {
    return state.source.next(state.current) ? &state.current : nullptr;
  } catch (...) {
    state.error = std::current_exception();
    throw;
  }
}

}  // namespace edgeloam
