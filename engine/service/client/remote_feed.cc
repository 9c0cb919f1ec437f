#include "engine/service/client/remote_feed.h"

#include <condition_variable>
#include <stdexcept>
#include <utility>

#include "engine/service/wire/codec.h"

namespace edgeloam::service {

RemoteFeed::RemoteFeed(std::shared_ptr<ReplicaSet> replicas, std::int64_t after_commit)
    : replicas_(std::move(replicas)) {
  request_.after_commit = after_commit;
  ahead_ = next();  // so that a commit that is gone is an error now
  keeper_ = std::jthread([this, interval = Seconds(connection_->greeting().idle_seconds / 4)](
                             const std::stop_token& stop) { keep_alive(stop, interval); });
}

std::optional<ChangeBatch> RemoteFeed::next() {
  if (ahead_) return std::exchange(ahead_, {});
  wire::ChangeBatch batch;
  request_.identity = replicas_->seen().text();
  const std::scoped_lock lock(mutex_);
  replicas_->attempt({.only_first = true}, [&](std::size_t replica) {
    const Endpoint& endpoint = (*replicas_)[replica].endpoint();
    if (!connection_ || !connection_->is_ready()) connection_.emplace(endpoint, endpoint.on_wait);
    connection_->while_waiting(endpoint.on_wait);
    connection_->call("changes", request_, batch);
  });
  if (batch.commit == 0) return std::nullopt;
  request_.after_commit += batch.ends_commit ? 1 : 0;
  request_.skip = batch.ends_commit ? 0 : request_.skip + 1;
  return from_wire<ChangeBatch>(batch);
}

void RemoteFeed::keep_alive(const std::stop_token& stop, Seconds interval) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    if (!connection_ || !connection_->is_ready()) continue;
    connection_->while_waiting([stop, start = Clock::now(), interval] {
      if (stop.stop_requested() || Clock::now() - start > interval)
        throw std::runtime_error("no answer");
    });
    try {
      wire::Nothing done;
      connection_->call("renew", wire::LeaseList(), done);
    } catch (const std::exception&) {
      connection_.reset();  // next() makes another
    }
  }
}

}  // namespace edgeloam::service
