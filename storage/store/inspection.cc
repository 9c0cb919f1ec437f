#include "storage/store/inspection.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "storage/base/parallel.h"
#include "storage/base/progress_meter.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/live_catalog.h"
#include "storage/catalog/new_store.h"
#include "storage/catalog/published.h"
#include "storage/format/segment.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"
#include "storage/store/writer_lock.h"

namespace edgeloam::storage {
namespace {

std::uint64_t total_pages(std::span<const records::SegmentFile> segments) {
  std::uint64_t pages = 0;
  for (const records::SegmentFile& segment : segments) pages += segment.pages;
  return pages;
}

// Gives the whole file to take(offset, bytes), a few checked pages at a time.
template <class Take>
void read_checked(const Segment& segment, ProgressMeter& progress, Take take) {
  constexpr std::uint64_t kSlicePages = 512;
  const auto table = std::as_bytes(segment.checksums());
  const File file = segment.open();
  std::vector<std::byte> slice;
  for (std::uint64_t first = 0; first < segment.pages(); first += kSlicePages) {
    slice.resize(std::min(kSlicePages, segment.pages() - first) * kPageBytes);
    file.read(first * kPageBytes, slice);
    segment.check_pages(first, slice);
    take(first * kPageBytes, std::span(slice));
    progress.advance(slice.size() / kPageBytes);
  }
  take(segment.pages() * kPageBytes, table);
}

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
    lines_.push_back(std::move(line));
  }

  std::vector<std::string> sorted() {
    std::ranges::sort(lines_);
    return lines_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> lines_;
};

// A missing drive gets one line, in place of one for each of its segments.
void verify_drives(const Path& store, const CatalogContents& contents,
                   std::map<Path, records::SegmentFile>& named, DamageList& damage) {
  const std::vector<Path> drives = contents.drives();
  for (std::size_t drive = 0; drive < drives.size(); ++drive) {
    const auto why = why_drive_is_missing(store, contents, drive);
    if (!why) continue;
    damage.add(*why);
    std::erase_if(named, [&](const auto& segment) {
      return segment.first.parent_path() == store / drives[drive];
    });
  }
  if (const auto why = why_not_owner(store, drives)) damage.add(*why);
}

CatalogContents in_one_folder(CatalogContents contents) {
  contents.manifest.folders = {kSegmentsFolder};
  for (auto& [key, partitions] : contents.partitions) {
    for (records::Partition& partition : partitions) partition.segment.folder = 0;
  }
  return contents;
}

}  // namespace

std::vector<std::string> verify_store(const Path& store, const Budget& budget,
                                      const ProgressHandler& on_progress) {
  DamageList damage;
  damage.attempt([&] { check_marker(store); });

  std::optional<WriterLock> lock = WriterLock::try_acquire(store);
  std::vector<SnapshotPin> pins;
  damage.attempt([&] { pins.push_back(SnapshotPin::latest(store)); });
  for (const Path& folder : list_snapshots(store)) {
    if (pins.empty() || folder >= pins.front().folder()) break;
    if (auto pin = SnapshotPin::of(folder)) pins.push_back(std::move(*pin));
  }
  CatalogContents latest;
  std::map<Path, records::SegmentFile> named;
  for (const SnapshotPin& pin : pins) {
    damage.attempt([&] {
      CatalogContents contents = pin.read();
      for (const records::SegmentFile& segment : contents.segments())
        named[store / contents.path_of(segment)] = segment;
      if (&pin == &pins.front()) latest = std::move(contents);
    });
  }
  if (lock) damage.attempt([&] { check_catalog(store, latest); });
  lock.reset();
  damage.attempt([&] { verify_drives(store, latest, named, damage); });

  std::vector<Path> paths;
  std::vector<records::SegmentFile> segments;
  for (const auto& [path, segment] : named) {
    paths.push_back(path);
    segments.push_back(segment);
  }
  ProgressMeter progress(on_progress, "verifying", total_pages(segments));
  parallel_for(budget.threads, segments.size(), [&](std::size_t i, unsigned /*worker*/) {
    damage.attempt([&] {
      read_checked(Segment(paths[i], segments[i]), progress,
                   [](auto /*offset*/, auto /*bytes*/) {});
    });
  });
  return damage.sorted();
}

void back_up_store(const Path& store, const Path& destination, const Budget& budget,
                   const ProgressHandler& on_progress) {
  const SnapshotPin pin = SnapshotPin::latest(store);
  const CatalogContents contents = pin.read();
  check_drives(store, contents);
  NewStore copy(destination);
  FileSystem& files = FileSystem::current();
  const std::vector<records::SegmentFile> segments = contents.segments();
  ProgressMeter progress(on_progress, "copying", total_pages(segments));
  parallel_for(budget.threads, segments.size(), [&](std::size_t i, unsigned /*worker*/) {
    const File file = files.create(destination / kSegmentsFolder / segments[i].name);
    read_checked(Segment(store / contents.path_of(segments[i]), segments[i]), progress,
                 [&](std::uint64_t offset, std::span<const std::byte> bytes) {
                   files.write(file, offset, bytes);
                 });
    files.sync(file);
  });
  copy.finish(in_one_folder(contents));
}

}  // namespace edgeloam::storage
