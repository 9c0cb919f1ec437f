#include "storage/store/writer.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/format1.h"
#include "storage/compaction/garbage.h"
#include "storage/delta/admission.h"
#include "storage/format/store_layout.h"
#include "storage/store/pinned_graph.h"

namespace edgeloam::storage {
namespace {

void enter_new_ids(const Commit& commit, const Graph& graph) {
  for (int type = 0; type < std::ssize(commit.new_ids); ++type) {
    IdMap& ids = *graph.vertices(type).ids;
    ids.append(ids.size(), commit.new_ids[type]);
  }
}

bool shares_its_log(const Location& folder) {
  return std::ranges::any_of(std::array{kLogFile, kHeadFile}, [&](const char* name) {
    const auto status = status_of(folder / name);
    return status && status->st_nlink > 1;
  });
}

}  // namespace

Writer::Writer(const Location& store, const Runtime& runtime, NoticeHandler on_notice,
               const std::optional<History::Point>& expected)
    : folder_(with_own_marker(store)),
      lock_(folder_),
      runtime_(runtime),
      on_notice_(std::move(on_notice)),
      term_(random_id()) {
  if (expected) seen_.advance(*expected);
  read_marker(folder_.marker());
  ensure_open(Lock(write_mutex_));
}

Writer::~Writer() {
  try {
    if (live_log_ && entries_published_ == state_.log.size()) published_log_->mark_final();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is then as after a crash
  }
}

bool Writer::has_passed(const History::Point& point) {
  if (const auto seen = seen_.get(); seen && seen->follows_in_its_term(point)) return true;
  const Lock held(write_mutex_);
  return state_.history.includes(point);
}

std::vector<Path> Writer::drives() {
  const Lock held(write_mutex_);
  return state_.catalog.drives();
}

void Writer::ensure_open(const Lock& held) {
  if (live_log_) return;
  published_log_.reset();
  const Location& store = folder_.location();
  StoreState found;
  catch_up(folder_, found, [&](std::uint64_t bytes) {
    runtime_.memory().require("reading the pending edits", 2 * bytes);
  });
  if (const auto seen = seen_.get(); seen && !found.history.includes(*seen)) fail_replaced(store);
  if (!drives_) drives_.emplace(store, found.catalog, DriveClaim::Purpose::kWrite);
  // A writer may have died between a rename and its sync.
  FileSystem::current().sync_folder(store / kSnapshotsFolder);
  FileSystem::current().sync_folder(store);
  mend_copies(held, found);
  state_ = std::move(found);
  open_logs(held);
  collect(held, state_);
}

void Writer::mend_copies(const Lock& held, StoreState& found) {
  const Location& store = folder_.location();
  std::vector<std::string> notices = check_copies(store, found);
  for (std::string& notice : notices) notice += "; it was mended from the other copy";
  if (found.is_format1() && !path_exists(store / kCatalogFolder)) {
    notices.assign(
        1,
        fmt::format("{} was missing, so the store goes on from commit {}, the last one published",
                    (store / kCatalogFolder).string(), found.last_commit()));
  }
  if (found.is_format1()) {
    notices.push_back(fmt::format("{} now has format {}, which Edgeloam 0.1 cannot open",
                                  store.string(), kFormatVersion));
  }
  if (notices.empty() && !lock_.has_old_marker() && !is_outdated_catalog(store, found) &&
      !shares_its_log(store / kCatalogFolder) &&
      !shares_its_log(snapshot_folder(store, found.snapshot)))
    return;
  may_have_garbage_ = true;
  collect(held, found);  // it may be our own leftovers that fill the disk
  receipts_of(store, found);
  lock_.install(folder_, found);
  may_have_garbage_ = true;
  for (const std::string& notice : notices) {
    if (on_notice_) on_notice_(notice);
  }
}

void Writer::open_logs(const Lock& held) {
  const Location published = snapshot_folder(folder_.location(), state_.snapshot);
  const LogName log = state_.log_name();
  seen_.advance(state_.history.end());
  adopt(held);
  const LogCursor end = check_log_copy(published, log, state_.catalog.manifest.sealed_commit);
  entries_published_ = end.entries;
  published_log_.emplace(published, log, end, /*keeps_room=*/false);
  live_log_.emplace(folder_.location() / kCatalogFolder, log, state_.log_end, /*keeps_room=*/true);
}

// Makes new snapshots start from the state's, and from its generation if that is new.
void Writer::adopt(const Lock& /*held*/) {
  const Lock view(view_mutex_);
  if (!graph_ || !graph_->is_generation_of(state_.catalog.manifest) ||
      graph_->sealed_commit() + commits_.size() != state_.last_commit()) {
    const auto graph =
        std::make_shared<const Graph>(folder_.location(), state_.catalog, graph_.get());
    Commits commits = commits_of(state_.log);
    std::uint64_t pending = 0;
    for (const auto& commit : commits) {
      enter_new_ids(*commit, *graph);
      pending += overlay_cost(*commit, *graph);
    }
    graph_ = graph;
    commits_ = std::move(commits);
    pending_edits_ = pending;
    sealed_edges_ = graph->edge_count();
  }
  log_name_ = state_.log_name();
  log_entries_ = state_.log.size();
  partition_bytes_ = state_.catalog.manifest.partition_bytes;
  update_charge(view);
}

// A fold must not wait for memory, so its room is held from the commit on. The overlay then counts
// itself.
void Writer::update_charge(const Lock& /*view*/) {
  constexpr std::uint64_t kLoggedBytes = 32;
  const std::uint64_t folded =
      std::min(graph_->pending_bytes() / kBytesPerEdit, pending_edits_.load());
  charge_.set(folded * kLoggedBytes + (pending_edits_ - folded) * kBytesPerEdit);
}

void Writer::collect(const Lock& /*held*/, const StoreState& state) {
  if (!may_have_garbage_) return;
  may_have_garbage_ =
      collect_garbage(folder_, lock_, state, first_unfinished_) || first_unfinished_ != INT64_MAX;
}

void Writer::publish(const Lock& held) {
  ensure_open(held);
  if (entries_published_ < state_.log.size()) {
    published_log_->append(std::span(state_.log).subspan(entries_published_));
    entries_published_ = state_.log.size();
  }
  published_log_->settle();
  live_log_->settle();
}

void Writer::publish() {
  const Lock held(write_mutex_);
  try {
    publish(held);
  } catch (const Error&) {
    folder_.check_not_replaced();  // which is the better cause
    throw;
  }
  collect(held, state_);
}

std::shared_ptr<const Graph> Writer::fold(std::shared_ptr<const SnapshotPin>* pin) {
  const Lock folding = lock_unless_cancelled(fold_mutex_);
  Lock view(view_mutex_);
  if (pin != nullptr) {
    *pin = folder_.pin(log_name_.snapshot);
    if (!*pin)
      fail_damaged(snapshot_folder(folder_.location(), log_name_.snapshot),
                   "the folder is missing");
  }
  const std::shared_ptr<const Graph> base = graph_;
  const Commits unfolded(
      commits_.begin() + static_cast<std::ptrdiff_t>(base->commit() - base->sealed_commit()),
      commits_.end());
  view.unlock();

  if (!unfolded.empty())
    runtime_.memory().require("reading the pending edits", pending_edits_ * kBytesPerEdit);
  std::shared_ptr<const Graph> folded = base->after(unfolded, runtime_);
  view.lock();
  if (graph_ == base) graph_ = folded;
  update_charge(view);
  return folded;
}

// Another store's files may have been copied into ours. As a rule HEAD shows that they have not,
// with no wait for a commit that is under way.
void Writer::check_not_overwritten() {
  const std::optional<LogHead> head = read_head(folder_.location() / kCatalogFolder);
  if (const Lock view(view_mutex_); head && head->log == log_name_) return;
  const Lock held(write_mutex_);
  if (live_log_) live_log_->check_in_place();
}

std::shared_ptr<const Graph> Writer::latest() {
  folder_.check_not_replaced();
  check_not_overwritten();
  std::shared_ptr<const SnapshotPin> pin;
  std::shared_ptr<const Graph> graph = fold(&pin);
  return with_pin(std::move(graph), std::move(pin));
}

std::uint64_t Writer::commit(const EditRequest& request, std::string_view request_id) {
  constexpr std::size_t kLongestId = 128;
  if (request_id.size() > kLongestId)
    fail(ErrorCode::kInvalidArgument, "a request id has at most {} bytes, not {}", kLongestId,
         request_id.size());
  const Request name{.id = std::string(request_id),
                     .digest = request_id.empty() ? 0 : request.digest()};
  // One that was made already gets its number, whatever room there is.
  const bool is_known = !name.id.empty() && request.size() > 4096 && [&] {
    const Lock held = lock_unless_cancelled(write_mutex_);
    return receipts_of(folder_.location(), state_).find(name.id) != nullptr;
  }();
  const Reservation room = runtime_.memory().reserve(
      "this commit", {.least = is_known ? 0 : request.size() * kBytesPerEdit});
  return append(lock_unless_cancelled(write_mutex_), request, name);
}

std::uint64_t Writer::commit(const std::function<EditRequest(const Graph&)>& make_request) {
  const Lock held = lock_unless_cancelled(write_mutex_);
  ensure_open(held);
  return append(held, make_request(*fold(nullptr)));
}

std::uint64_t Writer::append(const Lock& held, const EditRequest& request, const Request& name) {
  folder_.check_not_replaced();
  if (live_log_ && live_log_->is_hard_linked()) live_log_.reset();
  ensure_open(held);
  published_log_->check_name();
  if (const records::Receipt* receipt =
          name.id.empty() ? nullptr : receipts_of(folder_.location(), state_).find(name.id)) {
    live_log_->check_in_place();
    if (static_cast<std::uint64_t>(receipt->digest) == name.digest) return receipt->commit;
    fail(ErrorCode::kAlreadyExists, "the request id {} belongs to commit {}, which had other edits",
         quote(name.id), receipt->commit);
  }

  Lock view(view_mutex_);
  const std::shared_ptr<const Graph> graph = graph_;
  view.unlock();
  const auto commit = std::make_shared<const Commit>(resolve(
      request, *graph, commits_.empty() ? nullptr : commits_.back().get(), runtime_.memory()));
  LogEntry entry{.number = state_.last_commit(), .request = name, .term = term_};
  std::uint64_t cost = 0;
  if (commit->edit_count() != 0) {
    cost = overlay_cost(*commit, *graph);
    check_admissible(commit, *graph, commits_, pending_edits_ + cost, runtime_);
    entry.commit = commit;
    entry.number = commit->number;
  } else if (name.id.empty()) {
    return entry.number;
  }

  check_cancelled();  // for the last time
  published_log_->mark_open();
  live_log_->append({&entry, 1});
  try {
    state_.add(std::move(entry));
    enter_new_ids(*commit, *graph);
    view.lock();
    if (commit->edit_count() != 0) commits_.push_back(commit);
  } catch (...) {  // out of memory, and the log has a commit that the view lacks
    live_log_.reset();
    throw;
  }
  state_.log_end = live_log_->end();
  seen_.advance(state_.history.end());
  pending_edits_ += cost;
  update_charge(view);
  log_entries_ = state_.log.size();
  return state_.last_commit();
}

CompactionResult Writer::compact(const ProgressHandler& on_progress,
                                 const std::function<bool()>& is_due, const Extension& extend) {
  // Before the locks, since those who wait for these may hold memory.
  Reservation room =
      runtime_.memory().reserve("compacting", compaction_demand(partition_bytes_, runtime_));
  const auto compaction = lock_unless_cancelled(compaction_mutex_);
  const auto frees_edits = runtime_.memory().expect_compaction();
  Lock held = lock_unless_cancelled(write_mutex_);
  folder_.check_not_replaced();
  ensure_open(held);
  live_log_->check_in_place();
  collect(held, state_);
  if (!extend && (state_.log.empty() || (is_due && !is_due()))) return {};
  runtime_.memory().require("compacting the pending edits", pending_edits_ * kBytesPerEdit);
  const CatalogContents sealed = state_.catalog;
  first_unfinished_ = sealed.manifest.next_segment_id;
  may_have_garbage_ = true;
  held.unlock();

  // Commits go on meanwhile, and stay in the log.
  const ProgressHandler checked_progress = [&](const Progress& progress) {
    folder_.check_not_replaced();
    if (on_progress) on_progress(progress);
  };
  CompactionResult result;
  try {
    const std::shared_ptr<const Graph> graph = fold(nullptr);
    Compacted compacted = write_compacted(folder_.location(), *graph, sealed, runtime_, room,
                                          checked_progress, extend);
    result = {.edits = graph->pending_edits(), .partitions_written = compacted.partitions_written};
    held.lock();
    publish(held);  // so that whoever holds the old snapshot finds each of its commits there
    install_compacted(held, std::move(compacted.contents));
  } catch (...) {
    if (!held) held.lock();
    first_unfinished_ = INT64_MAX;
    folder_.check_not_replaced();
    try {
      ensure_open(held);
      live_log_->check_in_place();
      collect(held, state_);  // on a full disk, this makes the room that commits need
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call tries again
    }
    throw;
  }
  first_unfinished_ = INT64_MAX;
  collect(held, state_);
  return result;
}

void Writer::install_compacted(const Lock& held, CatalogContents catalog) {
  receipts_of(folder_.location(), state_);
  live_log_.reset();
  published_log_.reset();
  state_.catalog = std::move(catalog);
  const auto sealed_commit = static_cast<std::uint64_t>(state_.catalog.manifest.sealed_commit);
  std::erase_if(state_.log, [&](const LogEntry& entry) { return entry.number <= sealed_commit; });
  state_.history.add_step(term_);
  lock_.install(folder_, state_);
  open_logs(held);
}

}  // namespace edgeloam::storage
