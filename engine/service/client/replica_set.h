#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <vector>

#include "engine/service/client/replica.h"
#include "storage/log/history.h"

namespace edgeloam::service {

/// The replica is sound, but does not have the snapshot.
struct LacksSnapshot : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Servers that hold the same graph, and the rule for asking another. Safe from many threads.
class ReplicaSet {
 public:
  struct Attempts {
    std::size_t first = 0;
    bool only_first = false;
    /// Then the replica that takes the writes is asked first, even if it has just failed.
    bool wants_latest = false;
    bool patient = true;  ///< Whether it goes round again until the timeout, as for a restart.
    WhileWaiting waiting{};
  };

  ReplicaSet(const std::vector<Endpoint>& endpoints, NoticeHandler on_notice);

  std::size_t size() const { return replicas_.size(); }
  Replica& operator[](std::size_t number) { return replicas_[number]; }
  std::vector<Endpoint> endpoints() const;
  /// The same servers, with no connection yet. It takes no lock.
  std::shared_ptr<ReplicaSet> unconnected() const {
    return std::make_shared<ReplicaSet>(endpoints(), on_notice_);
  }
  /// Of the first replica's store. The others may be any copy of it.
  const storage::HistoryMark& seen() const { return seen_; }
  void note_identity(std::string_view identity) {
    if (!identity.empty()) seen_.advance(storage::History::Point::parse(identity));
  }
  /// Each in turn.
  std::size_t next_in_turn() { return turn_++ % size(); }

  /// Calls work(number of a replica) until it succeeds, or throws an Error that any would give.
  void attempt(const Attempts& attempts, const std::function<void(std::size_t)>& work);
  /// Calls it for that one alone, whose failure is only a notice.
  void try_once(std::size_t number, const std::function<void(std::size_t)>& work);
  void notify(const Diagnostic& notice);

 private:
  struct Fault {
    Error error;
    bool may_pass;
    bool was_silent = false;  // so that the wait for it counts toward the timeout
  };
  std::optional<Fault> fault_of(std::size_t number, Clock::time_point began,
                                const std::function<void(std::size_t)>& work);
  void report(std::size_t number, const Fault& fault);

  std::deque<Replica> replicas_;
  storage::HistoryMark seen_;
  NoticeHandler on_notice_;
  std::mutex notice_mutex_;
  std::atomic<std::size_t> turn_ = 0;
};

}  // namespace edgeloam::service
