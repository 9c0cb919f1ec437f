#pragma once

#include <edgeloam/history.h>

#include <optional>
#include <string>

#include "storage/history/log_feed.h"
#include "storage/replica/shipment.h"

namespace edgeloam::storage {

/// A primary's side of one follower. It needs no writer, so a follower may have followers too.
class Shipper {
 public:
  Shipper(Location store, const Runtime& runtime) : store_(std::move(store)), runtime_(runtime) {}

  /// An encoded Shipment for a follower at that position, whose lineage is 0 if it has no store
  /// yet. It waits a while for one that is not empty. Throws kConflict unless the position is in
  /// this store's past.
  std::string ship(const Position& from);
  /// One with a catalog and all of its log, for a backup. Its receipts include those of the log.
  std::string ship_whole(const AsOf& as_of);
  /// Up to that many bytes of a segment in the catalog that was shipped last.
  std::string read_segment(std::int64_t id, std::uint64_t offset, std::uint64_t count);

 private:
  void start_at(const Position& from);
  std::string ship_latest_state();
  Shipment shipment_of(StoreState& state, std::shared_ptr<const SnapshotPin> pin);

  Location store_;
  Runtime runtime_;
  std::optional<LogFeed> feed_;
  CatalogContents shipped_;
  std::shared_ptr<const SnapshotPin> shipped_pin_;
};

}  // namespace edgeloam::storage
