#include "storage/replica/primary.h"

#include <set>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/segment_scan.h"
#include "storage/store/backup.h"

namespace edgeloam::storage {

Mirror::Fetch fetch_from(Primary& primary, const CatalogContents& theirs) {
  std::set<std::int64_t> partitions;
  for (const auto& [key, own] : theirs.partitions) {
    for (const auto& partition : own) partitions.insert(partition.segment.id);
  }
  return [&primary, partitions](const records::SegmentFile& record, const Location& to,
                                ProgressMeter& progress) {
    FileSystem& files = FileSystem::current();
    const Segment segment(to, record);
    const File file = files.create(to);
    for (std::uint64_t offset = 0; offset < segment.file_bytes();) {
      const std::string part = primary.read_segment(record.id, offset);
      if (part.empty()) fail_damaged(Path(primary.address()), "a segment is cut short");
      const auto bytes = std::as_bytes(std::span(part));
      offset += bytes.size();
      partitions.contains(record.id) || offset >= segment.file_bytes()
          ? files.write(file, offset - bytes.size(), bytes)
          : write_with_holes(file, offset - bytes.size(), bytes);
    }
    files.sync(file);
    if (damage_in(
            [&] { read_checked(segment, progress, [](auto /*offset*/, auto /*bytes*/) {}); })) {
      fail(ErrorCode::kCorruption, "the segment {} came damaged from {}: verify the server's store",
           record.name, primary.address());
    }
  };
}

void copy_primary(Primary& primary, const Path& folder, const ProgressHandler& on_progress) {
  NewStore store(folder, Location());
  Shipment shipment = decode_shipment(primary.ship({}), Path(primary.address()));
  const CatalogContents& theirs = shipment.catalog.value();
  StoreState state{.catalog = Mirror{store.location()}.run(theirs, fetch_from(primary, theirs),
                                                           Workers(), on_progress),
                   .receipts = std::move(shipment.receipts)};
  state.catalog.manifest.settings.follows = primary.address();
  for (LogEntry& entry : shipment.entries) state.add(std::move(entry));
  store.finish(std::move(state));
}

BackupSummary back_up_primary(Primary& primary, const AsOf& as_of, const Path& destination,
                              bool incremental, const ProgressHandler& on_progress) {
  Shipment shipment = decode_shipment(primary.ship_whole(as_of), Path(primary.address()));
  StoreState state{.catalog = shipment.catalog.value(),
                   .log = std::move(shipment.entries),
                   .receipts = std::move(shipment.receipts)};
  state.log_end.commit = state.log.empty()
                             ? static_cast<std::uint64_t>(state.catalog.manifest.sealed_commit)
                             : state.log.back().number;
  return back_up({.name = primary.address(),
                  .state = std::move(state),
                  .fetch = fetch_from(primary, *shipment.catalog)},
                 destination, incremental, on_progress);
}

}  // namespace edgeloam::storage
