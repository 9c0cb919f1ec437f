#pragma once

#include <exception>
#include <map>
#include <set>

#include "query/shard/courier.h"
#include "storage/runtime/collective.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// Answers the requests for one open shard. Safe from many threads.
class Service {
 public:
  virtual ~Service() = default;

  virtual const Runtime& runtime() const = 0;
  virtual Message answer(const Message& request) = 0;
};

/// What waits for some replies goes on once the last copy of this is dropped.
using Wake = std::shared_ptr<void>;

/// The other ranks of a job, as one of them sees them: requests that any may make of any at any
/// time, and calls that all make together. Once a rank is lost, each throws kUnreachable. Safe from
/// many threads.
class Peers final : private Courier::Recipient {
 public:
  class Reply;

  /// Throws kInvalidArgument for a bad exchange.
  explicit Peers(Exchange exchange);
  /// Requires that leave() has returned.
  ~Peers();

  storage::Shard shard() const { return shard_; }
  const Exchange& exchange() const { return exchange_; }
  Traffic traffic() const { return courier_->traffic(); }
  /// For a message that may be large.
  Packer packer(std::size_t capacity) const { return Packer(courier_->memory(), capacity); }

  /// Each rank offers its own at the same step of a joint call, and they share the number.
  std::uint32_t offer(std::shared_ptr<Service> service, Collective& ranks);
  /// A service stays until every rank has said this.
  void stop_using(std::uint32_t service);
  /// A request to this rank itself runs in the reply's wait().
  Reply ask(std::uint32_t rank, std::uint32_t service, Message request);
  /// Both are by rank. It works on its own answer while the others do on theirs.
  std::vector<Message> wait_for(std::vector<std::optional<Reply>> replies) const;

  /// Returns only once `work` has returned on all ranks. `what` names the call. If it throws
  /// kUnreachable, the others may have returned all the same; any other error is theirs too.
  void together(std::string_view what, const std::function<void(Collective&)>& work);
  bool has_ended() const;

  void leave();
  void abort(const std::string& cause) { courier_->abort(cause); }

 private:
  enum Kind : std::uint32_t { kRequest, kAnswer, kRefusal, kUnused, kStep, kFailure };
  class JointCall;
  struct Pending;
  struct Offered;

  void deliver(int from, Letter letter) override;
  void on_leaving(int rank) override;
  void on_end(const Error& cause) override;
  void serve(int from, const Letter& request);
  void note_unused(std::uint32_t service);
  void tell_others(const Letter& letter);

  const Exchange exchange_;
  const storage::Shard shard_;

  std::timed_mutex joint_mutex_;  // for one such call at a time
  mutable std::mutex mutex_;
  std::condition_variable stepped_;
  std::optional<Error> end_;
  std::set<int> leaving_;
  std::map<std::uint32_t, std::unique_ptr<Offered>> services_;
  std::uint32_t services_offered_ = 0;
  std::map<std::uint64_t, std::shared_ptr<Pending>> pending_;
  std::uint64_t requests_made_ = 0;
  std::uint32_t calls_ended_ = 0;
  std::map<std::uint64_t, std::map<int, Message>> steps_;     // by call and step, then by rank
  std::map<std::uint32_t, std::map<int, Message>> failures_;  // by call, then by rank
  std::optional<Courier> courier_;
};

class Peers::Reply {
 public:
  Reply() = default;
  /// Throws what the other rank threw. It can be cancelled.
  Message wait();
  /// Keeps a copy until wait() would not have to wait for another rank.
  void hold(const Wake& wake);

 private:
  friend class Peers;
  Peers* peers_ = nullptr;
  std::shared_ptr<Pending> pending_;
};

}  // namespace edgeloam::query
