#pragma once

#include <edgeloam/snapshot.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <stdexcept>

#include "engine/service/wire/socket.h"

namespace edgeloam::service {

struct LeaseExpired : std::runtime_error {
  LeaseExpired()
      : runtime_error("the lease has expired, or was never given: pin the snapshot again") {}
};

/// The snapshots that clients hold. Safe from many threads.
class Leases {
 public:
  static constexpr std::size_t kMost = 4096;

  explicit Leases(Seconds term) : term_(term) {}

  /// One with that key, which some lease holds.
  std::optional<Snapshot> find(std::string_view key) const;
  /// The number is random, so that one from before a restart names nothing.
  std::int64_t grant(const Snapshot& snapshot, std::string holder);
  /// Also renews it. Throws LeaseExpired.
  Snapshot use(std::int64_t lease);
  void renew(std::span<const std::int64_t> leases);
  void release(std::span<const std::int64_t> leases);
  /// Returns who held those that it drops.
  std::vector<std::string> expire();
  std::size_t size() const;

 private:
  struct Lease {
    Snapshot snapshot;
    std::string key;
    std::string holder;
    Clock::time_point used;
  };

  Seconds term_;
  mutable std::mutex mutex_;
  std::random_device entropy_;
  std::map<std::int64_t, Lease> leases_;
};

}  // namespace edgeloam::service
