#include "storage/store/reader.h"

#include <unistd.h>

#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/live_catalog.h"
#include "storage/catalog/seal.h"

#include "storage/store/pinned_graph.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

Reader::Reader(Path store, const Budget& budget, const NoticeHandler& on_notice)
    : store_(std::move(store)), budget_(budget) {
  std::string obstacle;
  if (catalog_is_unsealed(store_)) {
    try {
      if (auto lock = WriterLock::try_acquire(store_); lock && catalog_is_unsealed(store_)) {
        if (access(store_.c_str(), W_OK) != 0) fail_errno("write to", store_);
        Writer::recover(store_, std::move(*lock), budget);
      }
    } catch (const Error& error) {
      const bool is_copy =
          error.code() == ErrorCode::kAlreadyExists || error.code() == ErrorCode::kBusy;
      if (error.code() != ErrorCode::kIo && !is_copy) throw;
      obstacle = error.what();
    }
  }
  const std::shared_ptr<const Graph> graph = latest();
  if (!on_notice) return;
  if (!obstacle.empty()) {
    on_notice(
        fmt::format("the last writer did not close the store, so any commit after {} shows only "
                    "once it can be recovered: {}",
                    graph->commit(), obstacle));
  } else if (const auto why = why_not_owner(store_, graph->drives())) {
    on_notice(*why);
  }
}

std::shared_ptr<const Graph> Reader::latest() {
  const std::scoped_lock lock(mutex_);
  SnapshotPin pin = SnapshotPin::latest(store_);
  const std::optional<File> seal_file = File::open_if_present(pin.folder() / kSealFile);
  std::string seal = seal_file ? seal_file->read_all() : "";
  if (!graph_ || seal != seal_) {
    const CatalogContents contents = pin.read();
    check_drives(store_, contents);
    const bool same_generation = graph_ && graph_->is_generation_of(contents.manifest);
    const auto base =
        same_generation ? graph_ : std::make_shared<const Graph>(store_, contents, graph_.get());
    graph_ = base->after(contents.commits, budget_);
    seal_ = std::move(seal);
  }
  return with_pin(graph_, std::move(pin));
}

std::shared_ptr<const Graph> find_graph(const Path& store, std::string_view key,
                                        const Budget& budget) {
  const std::vector<Path> folders = list_snapshots(store);
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    std::optional<SnapshotPin> pin = SnapshotPin::of(*folder);
    if (!pin) continue;
    const CatalogContents contents = pin->read();
    GraphKey its_key(contents);
    for (std::size_t count = 0; count <= contents.commits.size(); ++count) {
      if (count > 0) its_key.add(*contents.commits[count - 1]);
      if (its_key.text() != key) continue;
      check_drives(store, contents);
      const auto sealed = std::make_shared<const Graph>(store, contents, nullptr);
      return with_pin(sealed->after(std::span(contents.commits).first(count), budget),
                      std::move(*pin));
    }
  }
  fail(
      ErrorCode::kNotFound,
      "{} has no snapshot {}: it was compacted away or is not yet published, so take a new one and "
      "hold it until the others have it too",
      store.string(), quote(key));
}

}  // namespace edgeloam::storage
