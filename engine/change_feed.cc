#include <edgeloam/change_feed.h>

#include <chrono>
#include <thread>
#include <utility>

#include "storage/base/process_local.h"
#include "storage/runtime/call_context.h"

namespace edgeloam {

ChangeFeed::ChangeFeed(detail::ChangeSource source)
    : source_(detail::for_this_process(std::make_shared<detail::ChangeSource>(std::move(source)),
                                       "a change feed")) {}
ChangeFeed::ChangeFeed(ChangeFeed&& other) noexcept = default;
ChangeFeed& ChangeFeed::operator=(ChangeFeed&& other) noexcept = default;
ChangeFeed::~ChangeFeed() = default;

std::optional<ChangeBatch> ChangeFeed::next(double wait_seconds) {
  for (const auto start = std::chrono::steady_clock::now();;
       std::this_thread::sleep_for(kWaitSlice)) {
    std::optional<ChangeBatch> batch = source_->get()();
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
    if (batch || !(waited.count() < wait_seconds)) return batch;
    check_cancelled();
  }
}

}  // namespace edgeloam
