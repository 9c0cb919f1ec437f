#include "storage/store/writer.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"

#include "storage/compaction/garbage.h"
#include "storage/format/store_layout.h"
#include "storage/store/pinned_graph.h"

namespace edgeloam::storage {
namespace {

std::uint64_t overlay_cost(const Commit& commit, const Graph& graph) {
  std::uint64_t edits = pending_bytes_of(commit) / kBytesPerEdit;
  for (const Edit& edit : commit.edits) {
    if (edit.kind != EditKind::kRemoveVertex) continue;
    for (const EdgeSet& edges : graph.edge_sets()) {
      for (const Direction direction : {Direction::kOut, Direction::kIn}) {
        if (edges.own_type(direction) == edit.type)
          edits += edges.adjacency(direction).list(edit.source).degree;
      }
    }
  }
  return edits;
}

void enter_new_ids(const Commit& commit, const Graph& graph) {
  for (int type = 0; type < std::ssize(commit.new_ids); ++type) {
    IdMap& ids = *graph.vertices(type).ids;
    ids.append(ids.size(), commit.new_ids[type]);
  }
}

}  // namespace

Writer::Writer(Path store, WriterLock lock, const Budget& budget)
    : store_(std::move(store)), lock_(std::move(lock)), budget_(budget) {
  ensure_open(Lock(write_mutex_));
}

std::unique_ptr<Writer> Writer::open(const Path& store, const Budget& budget) {
  auto lock = WriterLock::try_acquire(store);
  if (!lock)
    fail(ErrorCode::kBusy,
         "{} already has a writer, and takes one at a time; if that is a server, connect to it or "
         "stop it",
         store.string());
  std::unique_ptr<Writer> writer(new Writer(store, std::move(*lock), budget));
  writer->lock_.open_gate();
  return writer;
}

void Writer::recover(const Path& store, WriterLock lock, const Budget& budget) {
  Writer(store, std::move(lock), budget).close();
}

template <class Write>
void Writer::write_or_drop(const Lock& /*held*/, Write write) {
  try {
    write();
  } catch (...) {
    catalog_.reset();
    throw;
  }
}

void Writer::ensure_open(const Lock& held) {
  if (catalog_) return;
  try {
    open_catalog(held);
  } catch (const Error& error) {
    // Opening needs some room, and it may be our own leftovers that fill the disk.
    const Path live = store_ / kCatalogFolder;
    if (error.code() != ErrorCode::kIo || !drives_ || !path_exists(live)) throw;
    check_catalog(store_, SnapshotPin::latest(store_).read());
    const CatalogContents contents = read_catalog(live);
    collect_garbage(store_, contents, first_unfinished(held, contents));
    open_catalog(held);
  }
  collect(held);
}

void Writer::open_catalog(const Lock& held) {
  write_or_drop(held, [&] {
    const SnapshotPin latest = SnapshotPin::latest(store_);
    const CatalogContents published = latest.read();
    if (!drives_) drives_.emplace(store_, published);
    catalog_ = std::make_unique<LiveCatalog>(store_, published);
    const bool first_opening = published_.empty();
    // A commit that failed may have reached the log.
    if (!first_opening) catalog_->records().drop_commit(last_commit_ + 1);

    sealed_ = catalog_->records().read();
    if (first_opening) {
      last_commit_ = sealed_.last_commit();
      log_ = sealed_.commits;
    }
    sealed_.commits.clear();
    published_commit_ = published.last_commit();
    if (first_opening && published_commit_ == last_commit_ &&
        published.manifest == sealed_.manifest) {
      adopt(held, latest.folder());
    } else {
      publish(held);
    }
  });
}

void Writer::publish(const Lock& held) {
  write_or_drop(held, [&] { adopt(held, storage::publish(store_, catalog_->records(), sealed_)); });
  published_commit_ = last_commit_;
  may_have_garbage_ = true;
}

// Makes new snapshots start from a published one, and from the catalog's generation if that is new.
void Writer::adopt(const Lock& /*held*/, Path published) {
  const Lock view(view_mutex_);
  if (!graph_ || !graph_->is_generation_of(sealed_.manifest)) {
    const auto graph = std::make_shared<const Graph>(store_, sealed_, graph_.get());
    std::uint64_t pending = 0;
    for (const auto& commit : log_) {
      if (commit->number <= graph->commit()) continue;
      enter_new_ids(*commit, *graph);
      pending += overlay_cost(*commit, *graph);
    }
    std::erase_if(log_, [&](const auto& commit) { return commit->number <= graph->commit(); });
    graph_ = graph;
    pending_edits_ = pending;
    sealed_edges_ = graph->edge_count();
  }
  published_ = std::move(published);
}

// A compaction that is under way has segments that no catalog names yet.
std::int64_t Writer::first_unfinished(const Lock& /*held*/, const CatalogContents& live) const {
  return compacting_ ? live.manifest.next_segment_id : INT64_MAX;
}

void Writer::collect(const Lock& held) {
  if (!may_have_garbage_) return;
  may_have_garbage_ =
      collect_garbage(store_, sealed_, first_unfinished(held, sealed_)) || compacting_;
}

void Writer::publish() {
  const Lock held(write_mutex_);
  ensure_open(held);
  if (published_commit_ != last_commit_) publish(held);
  collect(held);
}

void Writer::close() {
  publish();
  const Lock held(write_mutex_);
  std::exchange(catalog_, nullptr)->close();
}

std::shared_ptr<const Graph> Writer::latest() {
  const Lock folding(fold_mutex_);
  Lock view(view_mutex_);
  auto pin = SnapshotPin::of(published_);
  if (!pin) fail_damaged(published_, "the folder is missing");
  const std::shared_ptr<const Graph> base = graph_;
  const Commits unfolded(
      log_.begin() + static_cast<std::ptrdiff_t>(base->commit() - base->sealed_commit()),
      log_.end());
  view.unlock();

  std::shared_ptr<const Graph> folded = base->after(unfolded, budget_);
  view.lock();
  if (graph_ == base) graph_ = folded;
  return with_pin(std::move(folded), std::move(*pin));
}

std::uint64_t Writer::commit(const EditRequest& request, std::string_view request_id) {
  constexpr std::size_t kLongestId = 128;
  if (request_id.empty()) return append(Lock(write_mutex_), request);
  if (request_id.size() > kLongestId)
    fail(ErrorCode::kInvalidArgument, "a request id has at most {} bytes, not {}", kLongestId,
         request_id.size());
  const Request name{.id = std::string(request_id), .digest = request.digest()};
  const Lock held(write_mutex_);
  ensure_open(held);
  const std::optional<records::Receipt> receipt = catalog_->records().receipt_of(request_id);
  if (!receipt) return append(held, request, name);
  if (static_cast<std::uint64_t>(receipt->digest) != name.digest) {
    fail(ErrorCode::kAlreadyExists, "the request id {} belongs to commit {}, which had other edits",
         quote(request_id), receipt->commit);
  }
  return receipt->commit;
}

std::uint64_t Writer::commit(const std::function<EditRequest(const Graph&)>& make_request) {
  const Lock held(write_mutex_);
  return append(held, make_request(*latest()));
}

std::uint64_t Writer::append(const Lock& held, const EditRequest& request, const Request& name) {
  ensure_open(held);
  Lock view(view_mutex_);
  const std::shared_ptr<const Graph> graph = graph_;
  view.unlock();
  const auto commit = std::make_shared<const Commit>(
      resolve(request, *graph, log_.empty() ? nullptr : log_.back().get()));
  if (commit->edit_count() == 0) {
    if (!name.id.empty())
      write_or_drop(held, [&] { catalog_->records().put_receipt(name, last_commit_); });
    return last_commit_;
  }
  const std::uint64_t cost = overlay_cost(*commit, *graph);
  budget_.require((pending_edits_ + cost) * kBytesPerEdit,
                  "this commit, with the edits that are pending,");

  try {
    write_or_drop(held, [&] { catalog_->append(*commit, name); });
  } catch (const Error&) {
    try {
      ensure_open(held);      // takes it out of the log now, in case no other call follows
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call tries again
    }
    throw;
  }
  enter_new_ids(*commit, *graph);
  view.lock();
  log_.push_back(commit);
  pending_edits_ += cost;
  return ++last_commit_;
}

CompactionResult Writer::compact(const ProgressHandler& on_progress, std::uint64_t at_least,
                                 const Extension& extend) {
  const Lock compaction(compaction_mutex_);
  Lock held(write_mutex_);
  ensure_open(held);
  if (!extend && pending_edits_ < std::max<std::uint64_t>(at_least, 1)) {
    collect(held);
    return {};
  }
  budget_.require(pending_edits_ * kBytesPerEdit, "compacting the pending edits");
  const CatalogContents sealed = sealed_;
  compacting_ = may_have_garbage_ = true;
  held.unlock();

  // Commits go on meanwhile, and stay in the log.
  CompactionResult result;
  Compacted compacted;
  try {
    const std::shared_ptr<const Graph> graph = latest();
    compacted = write_compacted(store_, *graph, sealed, budget_, on_progress, extend);
    result = {.edits = graph->pending_edits(), .partitions_written = compacted.partitions_written};
    held.lock();
    ensure_open(held);  // while the new segments still count as unfinished
  } catch (...) {
    if (!held) held.lock();
    compacting_ = false;
    if (catalog_) collect(held);  // on a full disk, this makes the room that commits need
    throw;
  }
  compacting_ = false;
  write_or_drop(held, [&] {
    catalog_->records().put(compacted.contents);
    sealed_ = std::move(compacted.contents);
    catalog_->records().shrink();
  });
  publish(held);
  collect(held);
  return result;
}

}  // namespace edgeloam::storage
