// Keeps a store current with a primary, on a thread of its own.
//
// A follower logs its primary's entries as they are, and compacts by itself. Where that cannot go
// on, it takes the primary's latest catalog and fetches the segments that it lacks. Both are
// ordinary atomic steps of its writer, so after a kill of either side it just says where it stands.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "storage/replica/primary.h"
#include "storage/store/maintenance.h"

namespace edgeloam::storage {

class Follower {
 public:
  /// Throws kConflict if the store is no earlier state of the primary's. If the primary is away,
  /// it throws unless the store is a follower already. The writer and its upkeep must outlive this.
  Follower(Writer& writer, Maintenance& maintenance, std::unique_ptr<Primary> primary,
           NoticeHandler on_notice);

  /// Why its last attempt failed, if it did.
  std::string error() const;
  double seconds_behind() const;

 private:
  void apply(const std::string& shipped);
  void apply(Shipment shipment);
  void set_error(const std::string& cause);
  void run(const std::stop_token& stop);

  Writer& writer_;
  Maintenance& maintenance_;
  std::unique_ptr<Primary> primary_;
  NoticeHandler on_notice_;
  mutable std::mutex mutex_;
  std::string error_;
  std::optional<std::chrono::steady_clock::time_point> last_current_;
  std::jthread thread_;
};

}  // namespace edgeloam::storage
