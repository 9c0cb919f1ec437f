#include "engine/service/client/replica.h"

#include <utility>

#include "engine/service/wire/arrays.h"

namespace edgeloam::service {

Replica::Loan Replica::borrow(const WhileWaiting& own_waiting) {
  constexpr std::size_t kMostSpare = 8;
  const WhileWaiting waiting = endpoint_.waiting_for(own_waiting);
  std::unique_ptr<Connection> connection;
  for (const std::scoped_lock lock(mutex_); !connection && !spare_.empty(); spare_.pop_back()) {
    if (spare_.back()->is_ready()) connection = std::move(spare_.back());
  }
  if (!connection) connection = std::make_unique<Connection>(endpoint_, waiting);
  connection->while_waiting(waiting);
  return {connection.release(), [this](Connection* returned) {
            std::unique_ptr<Connection> owned(returned);
            owned->while_waiting({});
            const std::scoped_lock lock(mutex_);
            if (owned->is_ready() && spare_.size() < kMostSpare) spare_.push_back(std::move(owned));
          }};
}

void Replica::keep(std::int64_t lease, Seconds term) {
  const std::scoped_lock lock(mutex_);
  kept_.insert(lease);
  term_ = term;
  if (!tender_.joinable())
    tender_ = std::jthread([this](const std::stop_token& stop) { tend_leases(stop); });
}

void Replica::release(std::int64_t lease) {
  const std::scoped_lock lock(mutex_);
  if (kept_.erase(lease) != 0) released_.push_back(lease);
  wake_.notify_one();
}

void Replica::tend_leases(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (auto renewed = Clock::now(); !stop.stop_requested() || !released_.empty();) {
    const auto due = renewed + std::chrono::duration_cast<Clock::duration>(term_ / 4);
    wake_.wait_until(lock, stop, due, [&] { return !released_.empty(); });
    const std::vector<std::int64_t> released = std::exchange(released_, {});
    std::vector<std::int64_t> kept;
    if (Clock::now() >= due) {
      kept.assign(kept_.begin(), kept_.end());
      renewed = Clock::now();
    }
    lock.unlock();
    tell("release", released, stop);
    tell("renew", kept, stop);
    lock.lock();
  }
}

void Replica::tell(std::string_view call, const std::vector<std::int64_t>& leases,
                   const std::stop_token& stop) {
  if (leases.empty()) return;
  const auto give_up_when_closing = [&, start = Clock::now()] {
    if (stop.stop_requested() && Clock::now() - start > Seconds(0.5))
      throw std::runtime_error("closing");
  };
  try {
    wire::LeaseList request;
    pack<std::int64_t>(leases, request.leases);
    wire::Nothing done;
    borrow(give_up_when_closing)->call(call, request, done);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is pinned anew if need be
  }
}

bool Replica::mark_failed() {
  const std::scoped_lock lock(mutex_);
  return !std::exchange(failed_, Clock::now());
}

void Replica::mark_working(Clock::time_point call_began) {
  const std::scoped_lock lock(mutex_);
  if (failed_ && *failed_ <= call_began) failed_.reset();
}

bool Replica::has_failed_lately() const {
  const std::scoped_lock lock(mutex_);
  return failed_ && Clock::now() - *failed_ < 3 * endpoint_.timeout;
}

}  // namespace edgeloam::service
