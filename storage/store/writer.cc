#include "storage/store/writer.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/format1.h"
#include "storage/catalog/kept.h"
#include "storage/compaction/garbage.h"
#include "storage/delta/admission.h"
#include "storage/format/store_layout.h"
#include "storage/graph/schema.h"
#include "storage/store/pinned_graph.h"

namespace edgeloam::storage {
namespace {

// The latest of these, for conditions whose snapshots are from just before a compaction.
std::vector<RecentCommit> last_few(const std::vector<RecentCommit>& commits,
                                   std::uint64_t sealed_commit) {
  constexpr std::uint64_t kBytesKept = 1 << 20;
  const auto end = std::ranges::upper_bound(commits, sealed_commit, {},
                                            [](auto& one) { return one.commit->number; });
  if (end == commits.begin() || end[-1].commit->number != sealed_commit) return {};
  auto first = end;
  for (std::uint64_t bytes = 0;
       first != commits.begin() && (bytes += pending_bytes_of(*first[-1].commit)) <= kBytesKept;)
    --first;
  return {first, end};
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

records::Settings Writer::settings() {
  const Lock view(view_mutex_);
  return settings_;
}

records::Manifest Writer::manifest() {
  const Lock held = lock_unless_cancelled(write_mutex_);
  ensure_open(held);
  return state_.catalog.manifest;
}

std::string Writer::key() {
  const Lock held(write_mutex_);
  ensure_open(held);
  return tip_->key.text();
}

Position Writer::position() {
  const Lock held = lock_unless_cancelled(write_mutex_);
  ensure_open(held);
  return state_.position_at(state_.last_commit()).value();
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
    Tip tip(graph, state_.catalog.manifest.sealed_time);
    std::uint64_t pending = 0;
    std::vector<RecentCommit> recent = last_few(recent_, graph->sealed_commit());
    for (const auto& commit : commits) {
      recent.push_back({commit, tip.key});
      tip.add(*commit);
      pending += overlay_cost(*commit, *graph);
    }
    if (!tip_ || tip_->commit != tip.commit) finder_.clear();
    recent_ = std::move(recent);
    tip_ = std::move(tip);
    graph_ = graph;
    commits_ = std::move(commits);
    pending_edits_ = pending;
    sealed_edges_ = graph->edge_count();
    sealed_commit_ = graph->sealed_commit();
    last_commit_ = state_.last_commit();
  }
  settings_ = state_.catalog.manifest.settings;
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
  if (!may_have_garbage_ && microseconds_now() < next_expiry_) return;
  const records::Settings& settings = state.catalog.manifest.settings;
  const std::vector<records::PastSnapshot> retained = retained_now(settings);
  next_expiry_ = retained.empty() ? INT64_MAX : expiry_of(retained.front(), settings);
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

std::shared_ptr<const Graph> Writer::fold(std::shared_ptr<const SnapshotPin>* pin,
                                          std::uint64_t up_to) {
  const Lock folding = lock_unless_cancelled(fold_mutex_);
  Lock view(view_mutex_);
  if (pin != nullptr) {
    *pin = folder_.pin(log_name_.snapshot);
    if (!*pin)
      fail_damaged(snapshot_folder(folder_.location(), log_name_.snapshot),
                   "the folder is missing");
  }
  const std::shared_ptr<const Graph> base = graph_;
  const auto after = [&](std::uint64_t commit) {
    return commits_.begin() +
           static_cast<std::ptrdiff_t>(std::min(commit - base->sealed_commit(), commits_.size()));
  };
  const Commits unfolded(after(base->commit()), after(std::max(up_to, base->commit())));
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

std::shared_ptr<const Graph> Writer::latest() { return at(UINT64_MAX); }

std::shared_ptr<const Graph> Writer::at(std::uint64_t commit) {
  folder_.check_not_replaced();
  check_not_overwritten();
  std::shared_ptr<const SnapshotPin> pin;
  std::shared_ptr<const Graph> graph = fold(&pin, commit);
  if (commit != UINT64_MAX && graph->commit() != commit) return nullptr;
  return with_pin(std::move(graph), std::move(pin));
}

}  // namespace edgeloam::storage
