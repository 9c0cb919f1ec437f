#include "storage/replica/shipper.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "storage/base/fail.h"
#include "storage/format/segment.h"
#include "storage/format/store_layout.h"
#include "storage/graph/graph.h"
#include "storage/history/past.h"
#include "storage/store/backup.h"

namespace edgeloam::storage {
namespace {

// So that a follower with a small budget can take a shipment, as it could one commit.
constexpr std::uint64_t kShipmentBytes = 8 << 20;

}  // namespace

void Shipper::start_at(const Position& from) {
  LogFeed& feed = feed_.emplace(store_, from.commit, runtime_, LogFeed::Listener());
  if (feed.position() == from) return;
  const bool is_other_store = feed.snapshot().catalog.manifest.lineage.id != from.lineage;
  feed_.reset();
  fail(ErrorCode::kConflict, "{}: to follow this primary, start in an empty folder",
       is_other_store ? "the follower is a copy of another store than the primary"
                      : fmt::format("the follower's commit {} is not in the history of the primary",
                                    from.commit));
}

std::string Shipper::ship(const Position& from) {
  using std::chrono::milliseconds;
  shipped_pin_.reset();
  shipped_ = {};
  if (from.lineage == 0) return ship_latest_state();
  const bool is_new = !feed_ || feed_->position() != from;
  if (is_new) start_at(from);

  Shipment shipment;
  std::uint64_t bytes = 0;
  // It looks less often as the store stays idle.
  for (milliseconds waited{0}, pause{1}; bytes < kShipmentBytes;) {
    std::optional<LogEntry> entry = feed_->next();
    shipment.is_current = !entry && !feed_->has_gap();
    if (feed_->has_gap() || (entry && entry->commit && entry->commit->is_sealing())) {
      if (shipment.entries.empty()) return ship_latest_state();
      feed_.reset();  // it comes to that again, once the follower has these
      return encode_shipment(shipment);
    }
    if (entry) {
      bytes += entry->commit ? pending_bytes_of(*entry->commit) : kBytesPerEdit;
      shipment.entries.push_back(std::move(*entry));
      continue;
    }
    if (is_new || !shipment.entries.empty() || waited > milliseconds(250)) break;
    check_cancelled();
    std::this_thread::sleep_for(pause);
    pause = milliseconds(1) + (waited += pause) / 32;
  }
  shipment.sealed_commit = feed_->snapshot().catalog.manifest.sealed_commit;
  return encode_shipment(shipment);
}

Shipment Shipper::shipment_of(StoreState& state, std::shared_ptr<const SnapshotPin> pin) {
  if (state.is_format1()) {
    fail(ErrorCode::kUnsupported,
         "the server's store has format 1, which cannot be sent until a writer has opened it");
  }
  shipped_pin_ = std::move(pin);
  shipped_ = state.catalog;
  Shipment shipment{.catalog = state.catalog, .receipts = receipts_of(store_, state)};
  // Its paths and its tags are the primary's own.
  shipment.catalog->manifest.folders = {kSegmentsFolder};
  shipment.catalog->manifest.settings = {};
  return shipment;
}

std::string Shipper::ship_whole(const AsOf& as_of) {
  auto [state, pin] = state_as_of(StoreFolder(store_), as_of, runtime_);
  require_decided(store_);
  Shipment shipment = shipment_of(state, std::move(pin));
  shipment.entries = std::move(state.log);
  return encode_shipment(shipment);
}

std::string Shipper::ship_latest_state() {
  LogFeed& feed = feed_.emplace(store_, std::nullopt, runtime_, LogFeed::Listener());
  StoreState& state = feed.snapshot();
  Shipment shipment = shipment_of(state, feed.store().pin(state.snapshot));
  state.receipts.reset();
  // A change of the schema and the edits that came with it stay together.
  while (shipment.entries.size() < 2 && feed.has_unread())
    shipment.entries.push_back(feed.next().value());
  return encode_shipment(shipment);
}

std::string Shipper::read_segment(std::int64_t id, std::uint64_t offset, std::uint64_t count) {
  const std::vector<records::SegmentFile> segments = shipped_.segments();
  const auto record = std::ranges::find(segments, id, &records::SegmentFile::id);
  if (record == segments.end())
    fail(ErrorCode::kNotFound, "this connection was shipped no segment {}", id);
  const Segment segment(store_ / shipped_.path_of(*record), *record);
  std::string bytes(std::min(count, segment.file_bytes() - std::min(offset, segment.file_bytes())),
                    '\0');
  segment.open().read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

}  // namespace edgeloam::storage
