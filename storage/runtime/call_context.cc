#include "storage/runtime/call_context.h"

#include <atomic>
#include <ctime>
#include <utility>

namespace edgeloam {
namespace {

constexpr std::int64_t kPollMilliseconds = 50;

std::atomic<std::int64_t> point_queries_until = 0;

std::int64_t coarse_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace

CallContext& CallContext::current() {
  thread_local CallContext context;
  return context;
}

CancelScope::CancelScope(std::stop_token token, std::function<void()> poll)
    : outer_(std::exchange(CallContext::current().scope, this)),
      token_(std::move(token)),
      poll_(std::move(poll)),
      thread_(&CallContext::current()),
      next_poll_(poll_ ? coarse_milliseconds() + kPollMilliseconds : 0) {}

CancelScope::~CancelScope() { CallContext::current().scope = outer_; }

void expect_point_queries() { point_queries_until = coarse_milliseconds() + 1000; }

void give_way() {
  const std::int64_t until = point_queries_until.load(std::memory_order_relaxed);
  if (until == 0 || CallContext::current().priority != Priority::kBackground ||
      until < coarse_milliseconds())
    return;
  thread_local std::chrono::steady_clock::time_point due;
  if (std::chrono::steady_clock::now() < due) return;
  std::this_thread::yield();
  due = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
}

void check_cancelled() {
  give_way();
  const CallContext& context = CallContext::current();
  for (const CancelScope* scope = context.scope; scope != nullptr; scope = scope->outer_) {
    if (scope->token_.stop_requested())
      throw Error(ErrorCode::kCancelled, "the call was cancelled");
    if (!scope->poll_ || scope->thread_ != &context || coarse_milliseconds() < scope->next_poll_)
      continue;
    scope->next_poll_ = coarse_milliseconds() + kPollMilliseconds;
    scope->poll_();
  }
}

std::unique_lock<std::timed_mutex> lock_unless_cancelled(std::timed_mutex& mutex) {
  std::unique_lock lock(mutex, std::try_to_lock);
  while (!lock && !lock.try_lock_for(kWaitSlice)) check_cancelled();
  return lock;
}

}  // namespace edgeloam
