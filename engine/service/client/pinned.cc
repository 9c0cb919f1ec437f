#include "engine/service/client/pinned.h"

#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::service {

Pinned::Pinned(std::shared_ptr<ReplicaSet> replicas, std::string_view key)
    : replicas_(std::move(replicas)), leases_(replicas_->size()) {
  ReplicaSet& all = *replicas_;
  all.attempt({.wants_latest = key.empty()},
              [&](std::size_t replica) { outline_ = pin(replica, *all[replica].borrow({}), key); });
  // Now, since the others may have compacted it away by the time that they are needed.
  try {
    for (std::size_t other = 0; other < all.size(); ++other) {
      if (leases_[other] == 0 && !all[other].has_failed_lately())
        all.try_once(other,
                     [&](std::size_t replica) { lease_on(replica, *all[replica].borrow({})); });
    }
  } catch (...) {
    release_all();
    throw;
  }
}

Pinned::~Pinned() { release_all(); }

void Pinned::release_all() const {
  for (std::size_t replica = 0; replica < leases_.size(); ++replica)
    (*replicas_)[replica].release(leases_[replica]);
}

wire::PinnedSnapshot Pinned::pin(std::size_t replica, Connection& connection,
                                 std::string_view key) const {
  wire::PinRequest request;
  request.key = key;
  wire::PinnedSnapshot pinned;
  try {
    connection.call("pin", request, pinned);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound || key.empty()) throw;
    throw LacksSnapshot(
        fmt::format("it holds no graph with the key {}, but another or a later one", quote(key)));
  }
  Replica& server = (*replicas_)[replica];
  server.keep(pinned.lease, Seconds(connection.greeting().idle_seconds));
  const std::scoped_lock lock(mutex_);
  if (leases_[replica] == 0) {
    leases_[replica] = pinned.lease;
  } else {  // another thread was sooner
    server.release(std::exchange(pinned.lease, leases_[replica]));
  }
  return pinned;
}

std::int64_t Pinned::lease_on(std::size_t replica, Connection& connection) const {
  if (const std::scoped_lock lock(mutex_); leases_[replica] != 0) return leases_[replica];
  return pin(replica, connection, outline_.key).lease;
}

void Pinned::forget(std::size_t replica, std::int64_t lease) const {
  const std::scoped_lock lock(mutex_);
  if (leases_[replica] == lease) (*replicas_)[replica].release(std::exchange(leases_[replica], 0));
}

}  // namespace edgeloam::service
