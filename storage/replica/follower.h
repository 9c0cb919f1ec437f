// Keeps a store current with a primary, on a thread of its own.
//
// A follower logs its primary's entries as they are, and compacts by itself. Where that cannot go
// on, it takes the primary's latest catalog and fetches the segments that it lacks. Both are
// ordinary atomic steps of its writer, so after a kill of either side it just says where it stands.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "storage/store/maintenance.h"

namespace edgeloam::storage {

/// The calls of a Shipper, wherever it is. Both throw kUnreachable while it is away.
class Primary {
 public:
  virtual ~Primary() = default;
  virtual std::string address() const = 0;
  virtual std::string ship(const Position& from) = 0;
  /// At least a byte of it.
  virtual std::string read_segment(std::int64_t id, std::uint64_t offset) = 0;
};

/// Makes a copy of the primary's store in a new or empty folder.
void copy_primary(Primary& primary, const Path& folder, const ProgressHandler& on_progress);

class Follower {
 public:
  /// Throws kConflict if the store is no earlier state of the primary's. If the primary is away,
  /// it throws unless the store is a follower already. The writer and its upkeep must outlive this.
  Follower(Writer& writer, Maintenance& maintenance, std::unique_ptr<Primary> primary,
           NoticeHandler on_notice);

  /// Why its last attempt failed, if it did.
  std::string error() const;

 private:
  void apply(const std::string& shipped);
  void set_error(const std::string& cause);
  void run(const std::stop_token& stop);

  Writer& writer_;
  Maintenance& maintenance_;
  std::unique_ptr<Primary> primary_;
  NoticeHandler on_notice_;
  mutable std::mutex mutex_;
  std::string error_;
  std::jthread thread_;
};

}  // namespace edgeloam::storage
