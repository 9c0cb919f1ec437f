#include "engine/service/client/remote_pass.h"

#include <algorithm>
#include <utility>

namespace edgeloam::service {

RemotePass::RemotePass(std::shared_ptr<const Pinned> pinned, std::size_t replica, Begin begin,
                       std::string_view next_call, std::int64_t count, WhileWaiting waiting)
    : pinned_(std::move(pinned)),
      replica_(replica),
      begin_(std::move(begin)),
      next_call_(next_call),
      count_(count),
      waiting_(std::move(waiting)) {}

void RemotePass::attempt(const std::function<void()>& step) {
  ReplicaSet& replicas = pinned_->replicas();
  replicas.attempt({.first = replica_, .waiting = waiting_}, [&](std::size_t replica) {
    const auto resume = [&] {
      connection_ = replicas[replica].borrow(waiting_);
      replica_ = replica;
      begin_(replica, *connection_, done_);
      connection_->set_in_pass(true);
      step();
    };
    try {
      if (!connection_ || replica != replica_) return resume();
      try {
        step();
      } catch (const TimedOut&) {
        throw;
      } catch (const Broken&) {  // the server closes one that is idle, as while a trainer validates
        resume();
      }
    } catch (...) {
      connection_.reset();
      throw;
    }
  });
}

void RemotePass::begin() {
  attempt([] {});
  if (count_ == 0) finish();
}

void RemotePass::next(Record& batch, bool ask_ahead) {
  attempt([&] {
    while (std::cmp_less(connection_->awaited(),
                         std::min<std::int64_t>(ask_ahead ? 2 : 1, count_ - done_)))
      connection_->send(next_call_, wire::Nothing());
    connection_->receive(batch);
  });
  if (++done_ == count_) finish();
}

void RemotePass::finish() {
  if (connection_) connection_->set_in_pass(false);
  connection_.reset();
}

}  // namespace edgeloam::service
