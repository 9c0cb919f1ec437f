#pragma once

#include <edgeloam/history.h>

#include <memory>
#include <mutex>
#include <vector>

#include "engine/service/client/replica_set.h"

namespace edgeloam::service {

/// One snapshot, with a lease on each replica that has it. Safe from many threads.
class Pinned {
 public:
  /// For an empty key: the latest of the first replica that answers, or that earlier state of the
  /// very first, whose tags are its own.
  Pinned(std::shared_ptr<ReplicaSet> replicas, std::string_view key, const AsOf& as_of);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

  const wire::PinnedSnapshot& outline() const { return outline_; }
  ReplicaSet& replicas() const { return *replicas_; }
  /// For a call that can be split: well within each server's limits.
  std::size_t part_bytes() const;

  /// Makes a call whose request has a lease, of that replica.
  template <class Request>
  void call_on(std::size_t replica, Connection& connection, std::string_view name, Request& request,
               Record& result) const {
    request.lease = lease_on(replica, connection);
    try {
      connection.call(name, request, result);
    } catch (const LeaseLost&) {
      forget(replica, request.lease);
      throw;
    }
  }

  /// The same of any replica.
  template <class Result, class Request>
  Result call(std::string_view name, Request& request, const WhileWaiting& waiting = {}) const {
    Result result;
    replicas_->attempt(
        {.first = replicas_->next_in_turn(), .waiting = waiting}, [&](std::size_t replica) {
          call_on(replica, *(*replicas_)[replica].borrow(waiting), name, request, result);
        });
    return result;
  }

 private:
  wire::PinnedSnapshot pin(std::size_t replica, Connection& connection, std::string_view key,
                           const AsOf& as_of = {}) const;
  std::int64_t lease_on(std::size_t replica, Connection& connection) const;
  void forget(std::size_t replica, std::int64_t lease) const;
  void release_all() const;

  std::shared_ptr<ReplicaSet> replicas_;
  wire::PinnedSnapshot outline_;
  mutable std::mutex mutex_;
  mutable std::vector<std::int64_t> leases_;  // by replica; 0 for none
  mutable std::int64_t part_bytes_ = 16 << 20;
};

}  // namespace edgeloam::service
