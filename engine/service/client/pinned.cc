#include "engine/service/client/pinned.h"

#include <algorithm>
#include <utility>

#include "engine/service/wire/codec.h"
#include "storage/base/fail.h"

namespace edgeloam::service {

Pinned::Pinned(std::shared_ptr<ReplicaSet> replicas, std::string_view key, const AsOf& as_of)
    : replicas_(std::move(replicas)), leases_(replicas_->size()) {
  ReplicaSet& all = *replicas_;
  std::size_t giver = 0;
  all.attempt({.only_first = !as_of.is_latest(), .wants_latest = key.empty()},
              [&](std::size_t replica) {
                outline_ = pin(replica, *all[replica].borrow({}), key, as_of);
                giver = replica;
              });
  try {
    if (key.empty() && giver != 0) {
      all.notify(fmt::format(
          "the snapshot is of commit {} at {}, and the first replica may have later ones",
          outline_.commit_number, all[giver].endpoint().address.text()));
    }
    // Now, since the others may have compacted it away by the time that they are needed.
    for (std::size_t other = 0; other < all.size() && as_of.is_latest(); ++other) {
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

std::size_t Pinned::part_bytes() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<std::size_t>(part_bytes_);
}

wire::PinnedSnapshot Pinned::pin(std::size_t replica, Connection& connection, std::string_view key,
                                 const AsOf& as_of) const {
  wire::PinRequest request;
  to_wire(as_of, request.as_of);
  request.key = key;
  const bool is_latest_of_first = key.empty() && replica == 0;  // a key is one graph anywhere
  if (is_latest_of_first) request.identity = replicas_->seen().text();
  wire::PinnedSnapshot pinned;
  try {
    connection.call("pin", request, pinned);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound || key.empty()) throw;
    throw LacksSnapshot(fmt::format(
        "it holds an earlier, a later or another graph than {}{}", quote(key),
        replica > 0 ? "; have it follow the first, or copy the store to it again" : ""));
  }
  if (is_latest_of_first) replicas_->note_identity(pinned.identity);
  Replica& server = (*replicas_)[replica];
  const wire::Greeting& greeting = connection.greeting();
  server.keep(pinned.lease, Seconds(greeting.idle_seconds));
  const std::scoped_lock lock(mutex_);
  part_bytes_ =
      std::min({part_bytes_, greeting.max_request_bytes / 2, greeting.max_result_bytes / 2});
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
