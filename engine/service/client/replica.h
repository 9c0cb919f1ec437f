#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "engine/service/client/connection.h"

namespace edgeloam::service {

/// One server as a client sees it: spare connections, and leases that a thread keeps alive. Safe
/// from many threads.
class Replica {
 public:
  /// Goes back to the spare ones, if it is ready.
  using Loan = std::shared_ptr<Connection>;

  explicit Replica(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }
  /// The replica must outlive it.
  Loan borrow(const WhileWaiting& own_waiting);

  void keep(std::int64_t lease, Seconds term);
  /// Does not wait for the server.
  void release(std::int64_t lease);

  /// One that has failed is asked last for a while. Returns whether it worked until now.
  bool mark_failed();
  /// A call that began before the failure may still get its answer, which proves nothing.
  void mark_working(Clock::time_point call_began);
  bool has_failed_lately() const;

 private:
  void tend_leases(const std::stop_token& stop);
  void tell(std::string_view call, const std::vector<std::int64_t>& leases,
            const std::stop_token& stop);

  const Endpoint endpoint_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> spare_;
  std::optional<Clock::time_point> failed_;
  std::set<std::int64_t> kept_;
  std::vector<std::int64_t> released_;
  Seconds term_{};
  std::condition_variable_any wake_;
  std::jthread tender_;  // last, so that it stops before the rest goes
};

}  // namespace edgeloam::service
