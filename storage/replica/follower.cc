#include "storage/replica/follower.h"

#include <condition_variable>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/segment_scan.h"
#include "storage/replica/shipment.h"
#include "storage/store/mirror.h"

namespace edgeloam::storage {
namespace {

CatalogContents fetch_catalog(Primary& primary, const CatalogContents& theirs, Mirror mirror,
                              const ProgressHandler& on_progress) {
  const auto fetch = [&](const records::SegmentFile& record, const Location& to,
                         ProgressMeter& progress) {
    FileSystem& files = FileSystem::current();
    const Segment segment(to, record);
    const bool is_partition = std::ranges::any_of(theirs.partitions, [&](const auto& one) {
      return std::ranges::count(one.second, record.id,
                                [](auto& partition) { return partition.segment.id; }) != 0;
    });
    const File file = files.create(to);
    for (std::uint64_t offset = 0; offset < segment.file_bytes();) {
      const std::string part = primary.read_segment(record.id, offset);
      if (part.empty()) fail_damaged(Path(primary.address()), "a segment is cut short");
      const auto bytes = std::as_bytes(std::span(part));
      offset += bytes.size();
      is_partition || offset >= segment.file_bytes()
          ? files.write(file, offset - bytes.size(), bytes)
          : write_with_holes(file, offset - bytes.size(), bytes);
    }
    files.sync(file);
    if (damage_in(
            [&] { read_checked(segment, progress, [](auto /*offset*/, auto /*bytes*/) {}); })) {
      fail(ErrorCode::kCorruption, "the segment {} came damaged from {}: verify the primary",
           record.name, primary.address());
    }
  };
  return mirror.run(theirs, fetch, Workers(), on_progress);
}

}  // namespace

void copy_primary(Primary& primary, const Path& folder, const ProgressHandler& on_progress) {
  NewStore store(folder);
  Shipment shipment = decode_shipment(primary.ship({}), Path(primary.address()));
  StoreState state{
      .catalog = fetch_catalog(primary, shipment.catalog.value(), {store.location()}, on_progress),
      .receipts = std::move(shipment.receipts)};
  state.catalog.manifest.settings.follows = primary.address();
  for (LogEntry& entry : shipment.entries) state.add(std::move(entry));
  store.finish(std::move(state));
}

Follower::Follower(Writer& writer, Maintenance& maintenance, std::unique_ptr<Primary> primary,
                   NoticeHandler on_notice)
    : writer_(writer),
      maintenance_(maintenance),
      primary_(std::move(primary)),
      on_notice_(std::move(on_notice)) {
  std::optional<std::string> first;
  try {
    first = primary_->ship(writer_.position());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnreachable || writer_.settings().follows.empty()) throw;
  }
  writer_.change_settings(
      [&](records::Settings& settings) { settings.follows = primary_->address(); });
  if (first) apply(*first);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Follower::apply(const std::string& shipped) {
  Shipment shipment = decode_shipment(shipped, Path(primary_->address()));
  if (shipment.catalog) {
    // The primary's segments are sealed too, so then most are the same.
    writer_.compact({});
    const auto copy = [&](Draft& draft) {
      draft.catalog = fetch_catalog(*primary_, *shipment.catalog, {draft.store, draft.catalog}, {});
    };
    return writer_.replace(copy, std::move(shipment.receipts), shipment.entries);
  }
  maintenance_.seal_up_to(shipment.sealed_commit);
  if (shipment.entries.empty()) return;
  std::uint64_t edits = 0;
  for (const auto& commit : commits_of(shipment.entries)) edits += commit->edit_count();
  maintenance_.before_commit(edits);
  writer_.replicate(std::move(shipment.entries));
  maintenance_.after_commit();
}

std::string Follower::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void Follower::set_error(const std::string& cause) {
  if (const std::scoped_lock lock(mutex_); std::exchange(error_, cause) == cause) return;
  if (!on_notice_) return;
  on_notice_(cause.empty()
                 ? fmt::format("following {} again, at commit {}", primary_->address(),
                               writer_.last_commit())
                 : fmt::format("following {} has stopped at commit {}, and will be tried again: {}",
                               primary_->address(), writer_.last_commit(), cause));
}

void Follower::run(const std::stop_token& stop) {
  const CancelScope until_stopped(stop);
  while (!stop.stop_requested()) {
    try {
      apply(primary_->ship(writer_.position()));
      set_error("");
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      set_error(error.what());
      std::unique_lock lock(mutex_);
      std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(200),
                                             [] { return false; });
    }
  }
}

}  // namespace edgeloam::storage
