#include "storage/store/verify.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/store_state.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/runtime/scheduler.h"
#include "storage/store/kept_files.h"

namespace edgeloam::storage {
namespace {

class DamageList {
 public:
  // Whether the check passed.
  bool attempt(const std::function<void()>& check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorruption && error.code() != ErrorCode::kIo) throw;
      add(error.what());
      return false;
    }
  }

  void add(std::string line) {
    const std::scoped_lock lock(mutex_);
    lines_.insert(std::move(line));
  }

  std::vector<std::string> sorted() const { return {lines_.begin(), lines_.end()}; }

 private:
  std::mutex mutex_;
  std::set<std::string> lines_;
};

// A compaction swaps the catalog's folder, so what is found while one comes says nothing.
std::shared_ptr<const SnapshotPin> verify_catalog(const StoreFolder& store, StoreState& state,
                                                  DamageList& damage) {
  const Location& folder = store.location();
  while (true) {
    DamageList found;
    std::shared_ptr<const SnapshotPin> pin;
    state = {};
    const std::vector<std::uint64_t> before = list_snapshots(folder);
    if (!found.attempt([&] { pin = catch_up(store, state); }) && !before.empty()) {
      pin = store.pin(before.back());
      DamageList().attempt([&] { state = read_snapshot(folder, before.back()); });
    }
    if (state.snapshot != 0) {
      found.attempt([&] {
        for (std::string& line : check_copies(folder, state)) found.add(std::move(line));
      });
    }
    const std::vector<std::uint64_t> after = list_snapshots(folder);
    if (!found.sorted().empty() && !after.empty() && after.back() != state.snapshot &&
        after != before)
      continue;
    for (std::string& line : found.sorted()) damage.add(std::move(line));
    return pin;
  }
}

// A missing drive gets one line, in place of one for each of its segments.
std::vector<records::SegmentFile> verify_drives(const Location& store,
                                                const CatalogContents& catalog,
                                                DamageList& damage) {
  std::vector<records::SegmentFile> segments = catalog.segments();
  const std::vector<Path> drives = catalog.drives();
  for (int drive = 0; drive < std::ssize(drives); ++drive) {
    const auto why = why_drive_is_missing(store, catalog, drive);
    if (!why) continue;
    damage.add(*why);
    std::erase_if(segments, [&](const auto& segment) { return segment.folder == drive + 1; });
  }
  if (const auto why = why_not_owner(store, drives)) damage.add(*why);
  return segments;
}

}  // namespace

std::vector<std::string> verify_store(const Path& path, const Runtime& runtime,
                                      const ProgressHandler& on_progress) {
  const StoreFolder store(path);
  DamageList damage;
  damage.attempt([&] { read_marker(store.marker()); });
  StoreState state;
  const auto pin = verify_catalog(store, state, damage);
  std::vector<records::SegmentFile> segments;
  damage.attempt([&] { segments = verify_drives(store.location(), state.catalog, damage); });

  std::map<std::string, std::pair<Location, records::SegmentFile>> files;
  for (const records::SegmentFile& segment : segments) {
    const Location file = store.location() / state.catalog.path_of(segment);
    files.try_emplace(file.string(), file, segment);
  }
  const std::vector<KeptFiles> kept = kept_files(store, state.catalog);
  for (const KeptFiles& one : kept) {
    if (one.damage) damage.add(*one.damage);
    for (const auto& file : one.segments) {
      if (files.try_emplace(file.first.string(), file).second) segments.push_back(file.second);
    }
  }

  ProgressMeter progress(on_progress, "verifying", total_pages(segments));
  const auto values = files | std::views::values;
  const std::vector all(values.begin(), values.end());
  runtime.workers().for_each(all.size(), [&](std::size_t i, unsigned /*worker*/) {
    damage.attempt([&] {
      read_checked(Segment(all[i].first, all[i].second), progress,
                   [](auto /*offset*/, auto /*bytes*/) {});
    });
  });
  return damage.sorted();
}

}  // namespace edgeloam::storage
