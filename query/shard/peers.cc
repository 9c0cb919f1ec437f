#include "query/shard/peers.h"

#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

Message pack_current_error() {
  const auto pack = [](ErrorCode code, const Diagnostic& text) {
    Packer packer;
    packer.put(code).put_all(text);
    for (const OptionMention& one : text.options)
      packer.put_all(one.field).put_all(one.value).put(one.at).put(one.size);
    return packer.message();
  };
  try {
    throw;
  } catch (const Error& error) {
    return pack(error.code(), error.message());
  } catch (const std::bad_alloc&) {
    return pack(ErrorCode::kOutOfMemory, "the system has no more memory");
  } catch (const std::exception& error) {
    return pack(ErrorCode::kCancelled, error.what());
  } catch (...) {
    return pack(ErrorCode::kCancelled, "the call was stopped");
  }
}

Error error_of(std::uint32_t rank, const Message& message) {
  Unpacker from(message);
  const auto code = from.get<ErrorCode>();
  Diagnostic text(from.text());
  while (!from.ended())
    text.options.push_back({std::string(from.text()), std::string(from.text()),
                            from.get<std::size_t>(), from.get<std::size_t>()});
  return {code, diagnostic("on rank {}: {}", rank, text)};
}

storage::Shard checked_shard(const Exchange& exchange) {
  if (exchange.rank < 0 || exchange.rank >= exchange.ranks ||
      std::cmp_greater(exchange.ranks, storage::kMaxShards)) {
    fail(ErrorCode::kInvalidArgument,
         "there is no rank {} of {}: ranks count from 0, and a job has at most {}", exchange.rank,
         exchange.ranks, storage::kMaxShards);
  }
  if (!exchange.transfer || !(exchange.timeout_seconds > 0))
    fail(ErrorCode::kInvalidArgument, "an exchange needs its transfer, and a time-out above 0");
  return {static_cast<std::uint32_t>(exchange.rank), static_cast<std::uint32_t>(exchange.ranks)};
}

}  // namespace

struct Peers::Pending {
  std::uint32_t rank = 0;
  std::shared_ptr<Service> own;  // if the request is to this rank, and then in `letter`
  std::optional<Letter> letter;
  std::condition_variable answered;
  Wake wake;
};

struct Peers::Offered {
  Offered(std::shared_ptr<Service> its_service, std::uint32_t ranks)
      : service(std::move(its_service)),
        users(ranks),
        tasks(service->runtime().scheduler(), Priority::kUrgent) {}

  std::shared_ptr<Service> service;
  std::uint32_t users;
  TaskGroup tasks;
};

class Peers::JointCall final : public Collective {
 public:
  JointCall(Peers& peers, std::string_view what) : peers_(peers), what_(what) {}
  JointCall(const JointCall&) = delete;
  JointCall& operator=(const JointCall&) = delete;
  ~JointCall() override {
    const std::scoped_lock lock(peers_.mutex_);
    peers_.failures_.erase(peers_.calls_ended_++);
    peers_.steps_.erase(peers_.steps_.begin(),
                        peers_.steps_.lower_bound(std::uint64_t{peers_.calls_ended_} << 32));
  }

  storage::Shard shard() const override { return peers_.shard_; }

  std::vector<Message> all_to_all(std::vector<Message> parts) override {
    const std::uint64_t number = std::uint64_t{call_} << 32 | steps_++;
    for (std::uint32_t rank = 0; rank < parts.size(); ++rank) {
      if (rank != shard().index)
        peers_.courier_->send(static_cast<int>(rank), {{kStep, 0, number}, parts[rank]});
    }
    std::unique_lock lock(peers_.mutex_);
    const Blocking waiting;
    while (const std::optional<int> missing = first_missing(peers_.steps_[number])) {
      if (steps_ == 1) check_patience(*missing);
      peers_.stepped_.wait_for(lock, kWaitSlice);
      lock.unlock();
      check_cancelled();
      lock.lock();
    }
    for (auto& [rank, part] : peers_.steps_[number]) parts[rank] = std::move(part);
    peers_.steps_.erase(number);
    return parts;
  }

  void begin() {
    const std::vector<Message> names = all_gather(Packer().put_all(what_).message());
    for (std::size_t rank = 0; rank < names.size(); ++rank) {
      if (Unpacker(names[rank]).text() == what_) continue;
      fail(ErrorCode::kInvalidArgument,
           "all ranks make such calls together, and rank {} came to {} while rank {} came to {}",
           shard().index, what_, rank, Unpacker(names[rank]).text());
    }
  }

  // The others act on this rank's vote, so from here on nothing can cancel the call.
  void vote() {
    const Uncancellable scope;
    all_gather({});
  }

  void report_failure() {
    if (!has_heard_of_failure_) peers_.tell_others({{kFailure, 0, call_}, pack_current_error()});
  }

 private:
  // Throws if one that is missing will never come.
  std::optional<int> first_missing(const std::map<int, Message>& arrived) {
    std::optional<int> first;
    const std::map<int, Message>& failures = peers_.failures_[call_];
    for (int rank = 0; rank < peers_.exchange_.ranks; ++rank) {
      if (rank == peers_.exchange_.rank || arrived.contains(rank)) continue;
      if (!first) first = rank;
      if (!failures.empty()) {
        has_heard_of_failure_ = true;
        throw error_of(failures.begin()->first, failures.begin()->second);
      }
      if (peers_.leaving_.contains(rank)) {
        fail(ErrorCode::kUnreachable, "all ranks must {} together, and rank {} has ended", what_,
             rank);
      }
    }
    if (first && peers_.end_) throw Error(*peers_.end_);
    return first;
  }

  // The ranks could no longer tell which of their calls belong together, so it ends the job.
  void check_patience(int missing) const {
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - began_;
    if (waited.count() <= peers_.exchange_.timeout_seconds) return;
    peers_.abort(fmt::format("all ranks must {} together, and rank {} waited {:g} s for rank {}",
                             what_, shard().index, peers_.exchange_.timeout_seconds, missing));
  }

  Peers& peers_;
  const std::string_view what_;
  const std::uint32_t call_ = peers_.calls_ended_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  std::uint32_t steps_ = 0;
  bool has_heard_of_failure_ = false;
};

Peers::Peers(Exchange exchange) : exchange_(std::move(exchange)), shard_(checked_shard(exchange_)) {
  courier_.emplace(exchange_, static_cast<Recipient&>(*this));
}

Peers::~Peers() = default;

void Peers::together(std::string_view what, const std::function<void(Collective&)>& work) {
  const auto turn = lock_unless_cancelled(joint_mutex_);
  JointCall call(*this, what);
  try {
    call.begin();
    work(call);
  } catch (...) {
    call.report_failure();
    throw;
  }
  call.vote();
}

bool Peers::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return end_.has_value();
}

void Peers::leave() {
  courier_->leave();
  std::unique_lock lock(mutex_);
  const auto services = std::exchange(services_, {});
  lock.unlock();
}

void Peers::tell_others(const Letter& letter) {
  for (int rank = 0; rank < exchange_.ranks; ++rank) {
    if (rank != exchange_.rank) courier_->send(rank, letter);
  }
}

std::uint32_t Peers::offer(std::shared_ptr<Service> service, Collective& ranks) {
  // A rank that failed just before this in an earlier call has counted one less.
  const std::uint32_t number = std::ranges::max(ranks.values_of_all(services_offered_));
  services_offered_ = number + 1;
  courier_->keep_memory(std::min<std::uint64_t>(service->runtime().memory().limit() / 16, 1 << 30));
  const std::scoped_lock lock(mutex_);
  services_.emplace(number, std::make_unique<Offered>(std::move(service), shard_.count));
  return number;
}

void Peers::stop_using(std::uint32_t service) {
  tell_others({{kUnused, service, 0}});
  note_unused(service);
}

void Peers::note_unused(std::uint32_t service) {
  std::unique_ptr<Offered> dropped;  // after the lock, since it waits for its tasks
  const std::scoped_lock lock(mutex_);
  const auto found = services_.find(service);
  if (found != services_.end() && --found->second->users == 0)
    dropped = std::move(services_.extract(found).mapped());
}

Peers::Reply Peers::ask(std::uint32_t rank, std::uint32_t service, Message request) {
  Reply reply;
  reply.peers_ = this;
  Pending& pending = *(reply.pending_ = std::make_shared<Pending>());
  pending.rank = rank;
  const std::scoped_lock lock(mutex_);
  if (end_) return reply;
  const Letter letter{{kRequest, service, requests_made_++}, std::move(request)};
  if (rank == shard_.index) {
    pending.own = services_.at(service)->service;
    pending.letter = letter;
  } else {
    pending_.emplace(letter.label.number, reply.pending_);
    courier_->send(static_cast<int>(rank), letter);
  }
  return reply;
}

std::vector<Message> Peers::wait_for(std::vector<std::optional<Reply>> replies) const {
  std::vector<Message> answers(replies.size());
  for (std::size_t turn = 0; turn < replies.size(); ++turn) {
    const std::size_t rank = (shard_.index + turn) % replies.size();
    if (auto& reply = replies[rank]) answers[rank] = reply->wait();
  }
  return answers;
}

Message Peers::Reply::wait() {
  const std::shared_ptr<Pending> pending = std::move(pending_);
  if (pending->own) return pending->own->answer(pending->letter.value().body);
  std::unique_lock lock(peers_->mutex_);
  wait_until(pending->answered, lock, [&] { return pending->letter || peers_->end_; });
  if (!pending->letter) throw Error(peers_->end_.value());
  if (pending->letter->label.kind == kRefusal) throw error_of(pending->rank, pending->letter->body);
  return std::move(pending->letter->body);
}

void Peers::Reply::hold(const Wake& wake) {
  const std::scoped_lock lock(peers_->mutex_);
  if (!pending_->letter && !peers_->end_) pending_->wake = wake;
}

void Peers::serve(int from, const Letter& request) {
  const std::scoped_lock lock(mutex_);
  const auto found = services_.find(request.label.service);
  if (found == services_.end()) return;  // its asker has stopped using it too
  found->second->tasks.run([this, from, request, service = found->second->service.get()] {
    Letter answer{{kAnswer, 0, request.label.number}};
    try {
      answer.body = service->answer(request.body);
    } catch (...) {
      answer.label.kind = kRefusal;
      answer.body = pack_current_error();
    }
    courier_->send(from, std::move(answer));
  });
}

void Peers::deliver(int from, Letter letter) {
  const auto [kind, service, number] = letter.label;
  if (kind == kRequest) return serve(from, letter);
  if (kind == kUnused) return note_unused(service);
  const std::scoped_lock lock(mutex_);
  if (kind == kAnswer || kind == kRefusal) {
    const std::shared_ptr<Pending> pending = pending_.at(number);
    pending_.erase(number);
    pending->letter = std::move(letter);
    pending->wake.reset();
    return pending->answered.notify_one();
  }
  if (kind == kStep && number >> 32 >= calls_ended_) steps_[number][from] = std::move(letter.body);
  if (kind == kFailure && number >= calls_ended_)
    failures_[static_cast<std::uint32_t>(number)][from] = std::move(letter.body);
  stepped_.notify_all();
}

void Peers::on_leaving(int rank) {
  const std::scoped_lock lock(mutex_);
  leaving_.insert(rank);
}

void Peers::on_end(const Error& cause) {
  const std::scoped_lock lock(mutex_);
  end_ = cause;
  for (const auto& [number, pending] : std::exchange(pending_, {})) {
    pending->wake.reset();
    pending->answered.notify_one();
  }
  stepped_.notify_all();
}

}  // namespace edgeloam::query
