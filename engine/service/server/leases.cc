#include "engine/service/server/leases.h"

#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::service {

std::optional<Snapshot> Leases::find(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [number, lease] : leases_) {
    if (lease.key == key) return lease.snapshot;
  }
  return std::nullopt;
}

std::int64_t Leases::grant(const Snapshot& snapshot, std::string holder) {
  const std::scoped_lock lock(mutex_);
  if (leases_.size() == kMost)
    fail(ErrorCode::kBusy,
         "the server has its limit of {} leases: drop snapshots that are done with", kMost);
  const std::int64_t number = std::uniform_int_distribution<std::int64_t>(1)(entropy_);
  leases_.emplace(number, Lease{.snapshot = snapshot,
                                .key = snapshot.key(),
                                .holder = std::move(holder),
                                .used = Clock::now()});
  return number;
}

Snapshot Leases::use(std::int64_t lease) {
  const std::scoped_lock lock(mutex_);
  const auto found = leases_.find(lease);
  if (found == leases_.end()) throw LeaseExpired();
  found->second.used = Clock::now();
  return found->second.snapshot;
}

void Leases::renew(std::span<const std::int64_t> leases) {
  for (const std::int64_t lease : leases) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = leases_.find(lease); found != leases_.end())
      found->second.used = Clock::now();
  }
}

void Leases::release(std::span<const std::int64_t> leases) {
  for (const std::int64_t lease : leases) {
    const std::scoped_lock lock(mutex_);
    leases_.erase(lease);
  }
}

std::vector<std::string> Leases::expire() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> holders;
  std::erase_if(leases_, [&, now = Clock::now()](const auto& entry) {
    const bool is_over = now - entry.second.used > term_;
    if (is_over) holders.push_back(entry.second.holder);
    return is_over;
  });
  return holders;
}

std::size_t Leases::size() const {
  const std::scoped_lock lock(mutex_);
  return leases_.size();
}

}  // namespace edgeloam::service
