// The writer's changes that install a new snapshot: compactions, sealing commits and settings.
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/kept.h"
#include "storage/compaction/alter.h"
#include "storage/compaction/orphans.h"
#include "storage/delta/admission.h"
#include "storage/delta/conditions.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {
namespace {

// The manifest's lineage and time come to cover those of the entries that it has sealed.
void note_sealed(std::span<const LogEntry> log, records::Manifest& manifest) {
  for (const LogEntry& entry : log) {
    if (!entry.commit || std::cmp_greater(entry.number, manifest.sealed_commit)) continue;
    add_author(manifest.lineage, entry.number, entry.commit->author);
    manifest.sealed_time = std::max(manifest.sealed_time, entry.commit->time);
  }
}

// The codes and the ticks in a commit would mean something else in a column that has replaced
// theirs.
void refuse_other_codes(std::span<const records::Column> before, const records::Manifest& manifest,
                        const Commits& commits, std::uint64_t sealed_commit) {
  for (const auto& commit : commits) {
    for (std::size_t i = 0; commit->number > sealed_commit && i < commit->row_updates.size(); ++i) {
      const records::Column& now = manifest.columns[i];
      if (commit->row_updates[i].rows.empty() ||
          (now.kind == before[i].kind && now.time_digits == before[i].time_digits &&
           now.words == before[i].words))
        continue;
      fail(ErrorCode::kConflict,
           "commit {} set rows of {} while that was being replaced: import it again",
           commit->number, quote(now.name));
    }
  }
}

// Users keep edge ids, so one that was undone must not come to name another edge.
void keep_edge_ids_taken(const Tip& tip, records::Manifest& manifest) {
  for (records::EdgeType& type : manifest.edge_types) {
    for (std::size_t now = 0; type.has_ids && now < tip.edge_id_counts.size(); ++now) {
      if (tip.schema().edge_types[now].relation == type.name)
        type.id_count = std::max(type.id_count, static_cast<std::int64_t>(tip.edge_id_counts[now]));
    }
  }
}

}  // namespace

void Writer::with_draft(const ProgressHandler& on_progress,
                        const std::function<bool(const Lock&)>& is_wanted,
                        const std::function<void(Lock&, Draft&)>& work) {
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
  if (!is_wanted(held)) return;
  runtime_.memory().require("compacting the pending edits", pending_edits_ * kBytesPerEdit);
  Draft draft{.store = folder_.location(),
              .runtime = runtime_,
              .room = room,
              .on_progress =
                  [&](const Progress& progress) {
                    folder_.check_not_replaced();
                    if (on_progress) on_progress(progress);
                  },
              .catalog = state_.catalog};
  first_unfinished_ = draft.catalog.manifest.next_segment_id;
  may_have_garbage_ = true;
  held.unlock();

  try {
    work(held, draft);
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
  try {
    collect(held, state_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the work is done, and this comes again
  }
}

CompactionResult Writer::compact(const ProgressHandler& on_progress,
                                 const std::function<bool()>& is_due) {
  CompactionResult result;
  const auto is_wanted = [&](const Lock& /*held*/) {
    return (!state_.log.empty() || may_hold_removed(state_.catalog.manifest)) &&
           (!is_due || is_due());
  };
  with_draft(on_progress, is_wanted, [&](Lock& held, Draft& draft) {
    const CallMeter::Scope timed(meter_, "compact");
    // Commits go on meanwhile, and stay in the log.
    const std::shared_ptr<const Graph> graph = fold(nullptr);
    draft.seal(*graph);
    draft.sync();
    result = {.edits = graph->pending_edits(), .partitions_written = draft.partitions_written};
    held.lock();
    ensure_open(held);
    note_sealed(state_.log, draft.catalog.manifest);
    install_draft(held, draft);
  });
  return result;
}

// From here to the installation, commits wait.
void Writer::seal_meanwhile(const Lock& held, Draft& draft) {
  begin_commits(held);
  require_own_commits(held);
  draft.on_progress = {};  // which may commit
  draft.seal(*draft.graph()->after(commits_, runtime_));
}

std::uint64_t Writer::commit_extension(const Extension& extend,
                                       const ProgressHandler& on_progress) {
  std::uint64_t number = 0;
  const auto is_wanted = [&](const Lock& held) { return require_own_commits(held), true; };
  with_draft(on_progress, is_wanted, [&](Lock& held, Draft& draft) {
    const std::shared_ptr<const Graph> graph = fold(nullptr);
    draft.seal(*graph);
    const std::vector<records::Column> before = draft.catalog.manifest.columns;
    const std::string note = extend(draft, *draft.graph());
    draft.seal(*draft.graph());
    held = lock_unless_cancelled(write_mutex_);
    refuse_other_codes(before, draft.catalog.manifest, commits_, graph->commit());
    // What was removed meanwhile knew nothing of the new rows.
    if (last_commit_ != graph->commit()) {
      auto& columns = draft.catalog.manifest.columns;
      for (std::size_t i = graph->schema().columns.size(); i < columns.size(); ++i)
        columns[i].may_hold_removed = true;
    }
    seal_meanwhile(held, draft);
    number = install_sealing(held, draft, {note});
  });
  return number;
}

std::uint64_t Writer::commit_sealing(const DraftChange& change, const EditRequest& then,
                                     const Request& name, const ProgressHandler& on_progress) {
  Ticket ticket{.request = then, .name = name, .answers_edge_ids = false};
  commit_sealing(ticket, change, on_progress);
  return ticket.number;
}

void Writer::commit_sealing(Ticket& ticket, const DraftChange& change,
                            const ProgressHandler& on_progress) {
  const auto is_wanted = [&](const Lock& held) {
    require_own_commits(held);
    if (is_made_already(held, ticket)) return false;
    check_conditions(ticket.request, *tip_, recent_, runtime_.memory());
    check_alterations(ticket.request, state_.catalog);
    return true;
  };
  with_draft(on_progress, is_wanted, [&](Lock& held, Draft& draft) {
    draft.seal(*fold(nullptr));
    held = lock_unless_cancelled(write_mutex_);
    seal_meanwhile(held, draft);
    if (is_made_already(held, ticket)) return;
    check_conditions(ticket.request, *tip_, recent_, runtime_.memory());
    ticket.number = install_sealing(held, draft, change(draft), &ticket);
  });
}

std::uint64_t Writer::commit_return(const Graph& earlier, StoreState its_state,
                                    const ProgressHandler& on_progress) {
  std::uint64_t number = 0;
  const auto is_wanted = [&](const Lock& held) { return require_own_commits(held), true; };
  with_draft(on_progress, is_wanted, [&](Lock& held, Draft& draft) {
    const records::Manifest now = std::exchange(draft.catalog, its_state.catalog).manifest;
    records::Manifest& manifest = draft.catalog.manifest;
    manifest.next_segment_id = std::max(now.next_segment_id, manifest.next_segment_id);
    manifest.lineage = now.lineage;
    manifest.sealed_time = now.sealed_time;
    draft.seal(earlier);
    held = lock_unless_cancelled(write_mutex_);
    begin_commits(held);
    require_own_commits(held);
    keep_edge_ids_taken(*tip_, manifest);
    // A tag outlasts a restore from a backup, so it may be of a commit that is yet to come.
    Receipts receipts = receipts_up_to(draft.store, its_state, tip_->commit + 1);
    number = install_sealing(held, draft, {fmt::format("restore to commit {}", earlier.commit())},
                             nullptr, std::move(receipts));
  });
  return number;
}

// The draft becomes the next commit. The ticket's edits, if it has any, become the one after it.
std::uint64_t Writer::install_sealing(const Lock& held, Draft& draft,
                                      std::vector<std::string> notes, Ticket* with_edits,
                                      std::optional<Receipts> receipts) {
  records::Manifest& manifest = draft.catalog.manifest;
  const std::uint64_t number = tip_->commit + 1;
  manifest.sealed_commit = static_cast<std::int64_t>(number);
  manifest.__isset.key_digest = false;
  if (ranks_ != nullptr) {
    erase_orphans_together(draft, *ranks_);
    share_key(draft.catalog, *ranks_);
  }
  Log more{{.number = number,
            .commit = std::make_shared<const Commit>(
                stamped(held, {.number = number, .notes = std::move(notes)}))}};
  if (with_edits != nullptr) {
    const std::shared_ptr<const Graph> graph = draft.graph();
    EdgeFinder finder(runtime_.memory());
    EdgeReads reads([&]() -> const Graph& { return *graph; }, finder, runtime_.memory(), ranks_);
    Resolved resolved = resolve(with_edits->request, Tip(graph, 0), reads, runtime_.memory());
    if (resolved.commit.edit_count() != 0) {
      resolved.commit.author = term_;
      resolved.commit.time = more[0].commit->time;
      const auto commit = std::make_shared<const Commit>(std::move(resolved.commit));
      check_admissible(commit, *graph, {}, overlay_cost(*commit, *graph), runtime_);
      more.push_back({.number = commit->number, .commit = commit});
    }
    more.back().request = with_edits->name;
    if (with_edits->answers_edge_ids)
      more.back().request.edge_ids = with_edits->request.pack_edge_ids(resolved.edge_ids);
    with_edits->edge_ids = std::move(resolved.edge_ids);
  }
  draft.sync();
  check_cancelled();  // for the last time
  note_sealed(state_.log, manifest);
  note_sealed(more, manifest);
  const std::uint64_t replaced = state_.snapshot;
  try {
    install_draft(held, draft, more, std::move(receipts));
  } catch (const Error&) {
    if (is_latest(folder_.location(), replaced)) throw;
    try {
      ensure_open(held);  // it failed after the atomic step, so this finishes it
    } catch (const Error& error) {
      fail(error.code(), "commit {} was made, but may not outlast a power cut: {}",
           more.back().number, error.message());
    }
  }
  return more.back().number;
}

void Writer::replace(const std::function<void(Draft&)>& copy, Receipts receipts, const Log& log) {
  with_draft(
      {}, [](const Lock& /*held*/) { return true; },
      [&](Lock& held, Draft& draft) {
        copy(draft);
        draft.sync();
        held.lock();
        install_draft(held, draft, log, std::move(receipts));
      });
}

void Writer::roll_back(StoreState earlier) {
  with_draft(
      {}, [](const Lock& /*held*/) { return true; },
      [&](Lock& held, Draft& draft) {
        const std::int64_t next_segment_id = draft.catalog.manifest.next_segment_id;
        draft.catalog = earlier.catalog;
        draft.catalog.manifest.next_segment_id = next_segment_id;
        held.lock();
        install_draft(held, draft, earlier.log,
                      receipts_up_to(draft.store, earlier, earlier.last_commit()),
                      /*keeps_log=*/false);
      });
}

// `more` come after the entries that the draft has not sealed.
void Writer::install_draft(const Lock& held, Draft& draft, const Log& more,
                           std::optional<Receipts> receipts, bool keeps_log) {
  publish(held);  // so that whoever holds the old snapshot finds each of its commits there
  receipts_of(folder_.location(), state_);
  const records::Manifest& old = state_.catalog.manifest;
  records::Manifest& next = draft.catalog.manifest;
  next.generation = old.generation + 1;
  next.settings = old.settings;
  records::PastSnapshot& past = next.settings.retained.emplace_back();
  past.snapshot = static_cast<std::int64_t>(state_.snapshot);
  past.sealed_commit = old.sealed_commit;
  past.sealed_time = old.sealed_time;
  past.replaced_time = microseconds_now();
  next.settings.retained = retained_now(next.settings);

  live_log_.reset();
  state_.catalog = std::move(draft.catalog);
  if (receipts) state_.receipts = std::move(receipts);
  const auto sealed_commit = static_cast<std::uint64_t>(state_.catalog.manifest.sealed_commit);
  std::erase_if(state_.log,
                [&](const LogEntry& entry) { return !keeps_log || entry.number <= sealed_commit; });
  for (LogEntry entry : more) {
    entry.term = 0;
    state_.add(std::move(entry));
  }
  reinstall(held);
}

void Writer::reinstall(const Lock& held) {
  live_log_.reset();
  published_log_.reset();
  may_have_garbage_ = true;
  state_.history.add_step(term_);
  lock_.install(folder_, state_);
  open_logs(held);
}

void Writer::change_settings(const std::function<void(records::Settings&)>& change) {
  const Lock held = lock_unless_cancelled(write_mutex_);
  begin_commits(held);
  records::Settings settings = state_.catalog.manifest.settings;
  settings.retained = retained_now(settings);
  change(settings);
  if (settings == state_.catalog.manifest.settings) return;
  publish(held);
  receipts_of(folder_.location(), state_);
  state_.catalog.manifest.settings = std::move(settings);
  reinstall(held);
  collect(held, state_);
}

}  // namespace edgeloam::storage
