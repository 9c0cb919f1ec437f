// A call tries the replicas in turn, and those that failed lately come last. An error that any
// replica would give ends the call at once. It goes round again, until the timeout, only while some
// replica is out of reach and so may come back.
#include "engine/service/client/replica_set.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

bool is_the_servers_fault(ErrorCode code) {
  return code == ErrorCode::kCorruption || code == ErrorCode::kIo || code == ErrorCode::kBusy ||
         code == ErrorCode::kOutOfMemory || code == ErrorCode::kDeviceUnavailable ||
         code == ErrorCode::kDeviceFailure;
}

}  // namespace

ReplicaSet::ReplicaSet(const std::vector<Endpoint>& endpoints, NoticeHandler on_notice)
    : on_notice_(std::move(on_notice)) {
  for (const Endpoint& endpoint : endpoints) replicas_.emplace_back(endpoint);
}

std::vector<Endpoint> ReplicaSet::endpoints() const {
  std::vector<Endpoint> all;
  all.reserve(size());
  for (const Replica& replica : replicas_) all.push_back(replica.endpoint());
  return all;
}

std::optional<ReplicaSet::Fault> ReplicaSet::fault_of(
    std::size_t number, Clock::time_point began, const std::function<void(std::size_t)>& work) {
  const auto fault = [&](ErrorCode code, std::string_view verb, const Diagnostic& cause,
                         bool may_pass) {
    return Fault{
        .error = {code, diagnostic("{} {}: {}", replicas_[number].endpoint().address.text(), verb,
                                   cause)},
        .may_pass = may_pass};
  };
  try {
    try {
      work(number);
    } catch (const LeaseLost&) {
      work(number);  // which takes a new one
    }
    replicas_[number].mark_working(began);
    return std::nullopt;
  } catch (const ServerFull& error) {
    return fault(ErrorCode::kBusy, "refused", error.what(), false);
  } catch (const TimedOut& error) {
    Fault silent = fault(ErrorCode::kUnreachable, "cannot be reached", error.what(), true);
    silent.was_silent = true;
    return silent;
  } catch (const MayNeedTls& error) {
    return fault(ErrorCode::kUnreachable, "cannot be reached",
                 diagnostic("{}; if the server has TLS, give {}", error.what(),
                            option(&ConnectOptions::tls_ca)),
                 true);
  } catch (const Broken& error) {
    return fault(ErrorCode::kUnreachable, "cannot be reached", error.what(), true);
  } catch (const LacksSnapshot& error) {
    return fault(ErrorCode::kNotFound, "lacks the snapshot", error.what(), false);
  } catch (const Error& error) {
    if (!is_the_servers_fault(error.code())) throw;
    return fault(error.code(), "failed", error.message(), false);
  }
}

void ReplicaSet::notify(const Diagnostic& notice) {
  const std::scoped_lock lock(notice_mutex_);
  if (on_notice_) on_notice_(notice);
}

void ReplicaSet::report(std::size_t number, const Fault& fault) {
  if (replicas_[number].mark_failed() && size() > 1)
    notify(diagnostic("the replica {}", fault.error.message()));
}

void ReplicaSet::try_once(std::size_t number, const std::function<void(std::size_t)>& work) {
  if (const std::optional<Fault> fault = fault_of(number, Clock::now(), work))
    report(number, *fault);
}

void ReplicaSet::attempt(const Attempts& attempts, const std::function<void(std::size_t)>& work) {
  Clock::time_point start = Clock::now();  // before the order, which a later failure outdates
  std::vector<std::size_t> order(attempts.only_first ? 1 : size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = (attempts.first + i) % size();
  std::ranges::stable_partition(order, [&](std::size_t one) {
    return (attempts.wants_latest && one == 0) || !replicas_[one].has_failed_lately();
  });
  const Endpoint& settings = replicas_[0].endpoint();
  std::optional<Clock::time_point> first_failure;
  for (int round = 0;; ++round) {
    std::vector<Fault> faults;
    for (const std::size_t number : order) {
      std::optional<Fault> fault = fault_of(number, start, work);
      if (!fault) return;
      report(number, faults.emplace_back(std::move(*fault)));
      if (!first_failure) first_failure = faults.back().was_silent ? start : Clock::now();
      start = Clock::now();
    }
    if (!attempts.patient || std::ranges::none_of(faults, &Fault::may_pass) ||
        Clock::now() - *first_failure > settings.timeout) {
      std::ranges::stable_partition(faults, &Fault::may_pass);
      Diagnostic causes;
      for (const Fault& fault : faults)
        causes = diagnostic("{}{}{}", causes, causes.empty() ? "" : "; ", fault.error.message());
      throw Error(faults.front().error.code(), causes);
    }
    if (const WhileWaiting waiting = settings.waiting_for(attempts.waiting)) waiting();
    if (round > 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

}  // namespace edgeloam::service
