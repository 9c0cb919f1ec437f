// The calls that keep, read and copy a store's past.
#include "engine/backend/store_backend.h"
#include "engine/service/server/calls.h"
#include "engine/service/wire/codec.h"

namespace edgeloam::service {

wire::Nothing Calls::tag(const wire::TagRequest& request) {
  require_store_of(request.identity);
  detail::StoreBackend::of(host_.database).tag(request.name, request.key);
  return {};
}

wire::Nothing Calls::set_retention(const wire::RetentionRequest& request) {
  require_store_of(request.identity);
  host_.database.set_retention(request.seconds);
  return {};
}

wire::Committed Calls::restore_to(const wire::RestoreRequest& request) {
  require_store_of(request.identity);
  wire::Committed committed;
  committed.commit_number = host_.database.restore_to(from_wire<AsOf>(request.as_of));
  committed.identity = host_.database.identity();
  return committed;
}

wire::ChangeBatch Calls::changes(const wire::ChangesRequest& request) {
  require_store_of(request.identity);
  std::optional<ChangeFeed> feed = std::exchange(feed_, {});  // an error drops it
  if (!feed || feed_place_ != std::pair(request.after_commit, request.skip)) {
    feed = host_.database.changes(request.after_commit);
    for (std::int64_t skipped = 0; skipped < request.skip; ++skipped) {
      if (feed->next().value_or(ChangeBatch()).ends_commit)
        fail_malformed("it skips a whole commit");
    }
  }
  const std::optional<ChangeBatch> batch = feed->next();
  feed_place_ = !batch               ? std::pair(request.after_commit, request.skip)
                : batch->ends_commit ? std::pair(batch->commit, std::int64_t{0})
                                     : std::pair(request.after_commit, request.skip + 1);
  feed_ = std::move(feed);
  return batch ? to_wire<wire::ChangeBatch>(*batch) : wire::ChangeBatch();
}

storage::Shipper& Calls::shipper() {
  const Runtime* runtime = detail::StoreBackend::of(host_.database).runtime();
  if (runtime == nullptr)
    fail(ErrorCode::kUnsupported, "the server only passes on another's store, so follow that one");
  return shipper_ ? *shipper_ : shipper_.emplace(host_.folders[0], *runtime);
}

// A power of two, so that the parts of a segment start at pages.
std::uint64_t Calls::shipment_bytes() const {
  return std::bit_floor(std::min<std::uint64_t>(host_.options.max_result_bytes / 2, 4 << 20));
}

wire::Shipment Calls::ship(const wire::ShipRequest& request) {
  require_store_of(request.identity);
  if (request.offset == 0 && request.__isset.whole) {
    shipment_ = shipper().ship_whole(from_wire<AsOf>(request.whole));
  } else if (request.offset == 0) {
    if (!as_follower_) {
      ++host_.followers;
      as_follower_.reset(&host_, [](Host* host) { --host->followers; });
    }
    shipment_ = shipper().ship({.lineage = request.lineage,
                                .commit = static_cast<std::uint64_t>(request.commit),
                                .author = request.author});
  }
  if (std::cmp_greater_equal(static_cast<std::uint64_t>(request.offset), shipment_.size()))
    fail(ErrorCode::kNotFound, "this connection's shipment has no such part");
  wire::Shipment part;
  part.bytes = shipment_.substr(request.offset, shipment_bytes());
  part.bytes_left = std::ssize(shipment_) - request.offset - std::ssize(part.bytes);
  if (part.bytes_left == 0) std::string().swap(shipment_);
  return part;
}

wire::Shipment Calls::read_segment(const wire::SegmentRequest& request) {
  hold("this part of a segment", 2 * static_cast<double>(shipment_bytes()));
  wire::Shipment part;
  part.bytes = shipper().read_segment(request.id, request.offset, shipment_bytes());
  return part;
}

wire::Nothing Calls::promote(const wire::PromoteRequest& request) {
  require_store_of(request.identity);
  host_.database.promote();
  return {};
}

}  // namespace edgeloam::service
