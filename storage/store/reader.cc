#include "storage/store/reader.h"

#include <malloc.h>

#include <thread>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/delta/admission.h"
#include "storage/format/store_layout.h"
#include "storage/store/pinned_graph.h"

namespace edgeloam::storage {

std::shared_ptr<const Graph> folded(const Graph& base,
                                    std::span<const std::shared_ptr<const Commit>> commits,
                                    const Runtime& runtime) {
  std::uint64_t bytes = 0;
  for (const auto& commit : commits) {
    if (commit->number <= base.commit()) continue;
    try {
      bytes += overlay_cost(*commit, base) * kBytesPerEdit;
    } catch (const Error& error) {
      if (!is_damage(error)) throw;  // the fold works around that
      bytes += pending_bytes_of(*commit);
    }
  }
  if (bytes == 0) return base.after(commits, runtime);
  // The blocks of the overlay that change are copied.
  bytes += std::min(base.pending_bytes() / 2, bytes * 1024);
  const Reservation room = runtime.memory().reserve(kFolding, {.least = bytes});
  std::shared_ptr<const Graph> graph = base.after(commits, runtime);
  if (bytes > runtime.memory().limit() / 16) malloc_trim(0);  // what only the fold needed
  return graph;
}

Reader::Reader(const Location& store, const Runtime& runtime, const NoticeHandler& on_notice)
    : folder_(store), runtime_(runtime) {
  read_marker(folder_.marker());
  const std::shared_ptr<const Graph> graph = latest();
  if (!on_notice) return;
  if (const auto why = why_not_owner(folder_.location(), graph->drives())) on_notice(*why);
}

bool Reader::has_passed(const History::Point& point) {
  const auto includes = [&] {
    const std::scoped_lock lock(mutex_);
    return state_.history.includes(point);
  };
  if (includes()) return true;
  latest();
  return includes();
}

std::vector<Path> Reader::drives() {
  const std::scoped_lock lock(mutex_);
  return state_.catalog.drives();
}

records::Settings Reader::settings() {
  const std::scoped_lock lock(mutex_);
  return state_.catalog.manifest.settings;
}

records::Manifest Reader::manifest() {
  const std::scoped_lock lock(mutex_);
  return state_.catalog.manifest;
}

int Reader::format_version() {
  const std::scoped_lock lock(mutex_);
  return state_.catalog.manifest.format_version;
}

std::shared_ptr<const Graph> Reader::latest() {
  for (std::optional<File> request;;) {
    const std::vector<std::uint64_t> before =
        request ? list_snapshots(folder_.location()) : std::vector<std::uint64_t>();
    try {
      return refresh();
    } catch (const Error& error) {
      if (!error.message().starts_with(kFolding) || !folder_.has_compactor()) throw;
    }
    request.emplace(folder_.request_compaction(runtime_.memory().most() / 4 / kBytesPerEdit));
    while (folder_.has_compactor() && list_snapshots(folder_.location()) == before) {
      check_cancelled();
      std::this_thread::sleep_for(kWaitSlice);
    }
  }
}

std::shared_ptr<const Graph> Reader::last_readable() {
  try {
    return refresh();
  } catch (const Error&) {
    const std::scoped_lock lock(mutex_);
    return graph_;
  }
}

std::shared_ptr<const Graph> Reader::refresh() {
  const auto lock = lock_unless_cancelled(mutex_);
  Reservation log;
  std::shared_ptr<const SnapshotPin> pin = catch_up(folder_, state_, [&](std::uint64_t bytes) {
    log = {};
    log = runtime_.memory().reserve(kFolding, {.least = 2 * bytes});
  });
  log = {};
  seen_.advance(state_.history.end());
  std::shared_ptr<const Graph> base = graph_;
  if (!base || !base->is_generation_of(state_.catalog.manifest)) {
    check_drives(folder_.location(), state_.catalog);
    base = std::make_shared<const Graph>(folder_.location(), state_.catalog, graph_.get());
    graph_ = base;  // so that the old edits need no room beside the new
  }
  graph_ = folded(*base, commits_of(state_.log), runtime_);
  state_.log = Log();
  return with_pin(graph_, std::move(pin));
}

}  // namespace edgeloam::storage
