// The writer's commits that go into the log.
#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/compaction/alter.h"
#include "storage/delta/admission.h"
#include "storage/delta/conditions.h"
#include "storage/delta/finer_times.h"
#include "storage/format/record_codec.h"
#include "storage/store/writer.h"

namespace edgeloam::storage {

Request request_named(std::string_view id, const std::function<std::uint64_t()>& digest) {
  constexpr std::size_t kLongestId = 128;
  if (id.size() > kLongestId)
    fail(ErrorCode::kInvalidArgument, "a request id has at most {} bytes, not {}", kLongestId,
         id.size());
  return {.id = std::string(id), .digest = id.empty() ? 0 : digest()};
}

std::uint64_t Writer::commit(const EditRequest& request, std::string_view request_id,
                             std::vector<EdgeId>* edge_ids) {
  const Request name = request_named(request_id, [&] { return request.digest(); });
  if (!may_have_fractions(request)) return commit_named(request, name, edge_ids);
  Lock view(view_mutex_);
  const std::shared_ptr<const Graph> graph = graph_;
  view.unlock();
  const std::vector<EditRequest::Alteration> first = room_for_times(request, graph->schema());
  if (first.empty()) return commit_named(request, name, edge_ids);
  EditRequest with_room = request;
  with_room.alterations.insert(with_room.alterations.begin(), first.begin(), first.end());
  return commit_named(with_room, name, edge_ids);
}

std::uint64_t Writer::commit_named(const EditRequest& request, const Request& name,
                                   std::vector<EdgeId>* edge_ids) {
  // A larger one would hold the others up, and must stay cancellable.
  constexpr std::size_t kMostInGroup = 256;
  Ticket ticket{.request = request, .name = name};
  // One that was made already gets its number, whatever room there is.
  const bool is_known = !ticket.name.id.empty() && request.size() > 4096 &&
                        is_made_already(lock_unless_cancelled(write_mutex_), ticket);
  const Reservation room = runtime_.memory().reserve(
      "this commit", {.least = is_known ? 0 : request.size() * kBytesPerEdit});
  if (!request.alterations.empty()) {
    commit_sealing(ticket, [&](Draft& draft) { return alter(request, draft); }, {});
  } else if (request.size() > kMostInGroup || request.may_scan()) {
    make(lock_unless_cancelled(write_mutex_), std::array{&ticket});
  } else {
    check_cancelled();
    queue_.run(ticket, write_mutex_,
               [this](const Lock& held, auto tickets) { make(held, tickets); });
  }
  if (ticket.error) std::rethrow_exception(ticket.error);
  if (edge_ids != nullptr) *edge_ids = std::move(ticket.edge_ids);
  return ticket.number;
}

std::uint64_t Writer::commit(const std::function<EditRequest(const Graph&)>& make_request,
                             const Request& name) {
  const Lock held = lock_unless_cancelled(write_mutex_);
  begin_commits(held);
  EditRequest request;
  Ticket ticket{.request = request, .name = name, .answers_edge_ids = false};
  if (is_made_already(held, ticket)) return ticket.number;
  request = make_request(*fold(nullptr));
  make(held, std::array{&ticket});
  if (ticket.error) std::rethrow_exception(ticket.error);
  return ticket.number;
}

void Writer::begin_commits(const Lock& held) {
  folder_.check_not_replaced();
  if (live_log_ && live_log_->is_hard_linked()) live_log_.reset();
  ensure_open(held);
  published_log_->check_name();
}

void Writer::require_own_commits(const Lock& /*held*/) const {
  if (const Shard shard = tip_->sealed->shard(); !shard.is_whole() && ranks_ == nullptr) {
    fail(ErrorCode::kInvalidArgument, "{} is one of {} shards, whose ranks commit together",
         folder_.location().string(), shard.count);
  }
  const std::string& primary = state_.catalog.manifest.settings.follows;
  if (primary.empty()) return;
  fail(ErrorCode::kPermissionDenied,
       "the store follows {}, so it takes no commit of its own until it is promoted", primary);
}

// Each ticket gets its outcome. One that is refused leaves the others alone.
void Writer::make(const Lock& held, std::span<Ticket* const> tickets) {
  bool has_begun = false;
  for (Ticket* ticket : tickets) {
    try {
      if (!has_begun || !live_log_) begin_commits(held);
      has_begun = true;
      stage(held, *ticket);
    } catch (...) {
      ticket->error = std::current_exception();
    }
  }
  try {
    sync_staged(held);
  } catch (...) {  // NOLINT(bugprone-empty-catch): its tickets have the error
  }
}

bool Writer::is_made_already(const Lock& held, Ticket& ticket) {
  const Request& name = ticket.name;
  if (name.id.empty()) return false;
  if (std::ranges::any_of(staged_.entries,
                          [&](auto& entry) { return entry.request.id == name.id; }))
    sync_staged(held);
  ensure_open(held);
  const records::Receipt* receipt = receipts_of(folder_.location(), state_).find(name.id);
  // A request that changes nothing leaves the key as it is, so after a crash only some shards may
  // have its receipt.
  if (ranks_ != nullptr ? !ranks_.load()->holds_for_all(receipt != nullptr) : receipt == nullptr)
    return false;
  live_log_->check_in_place();
  if (static_cast<std::uint64_t>(receipt->digest) != name.digest) {
    fail(ErrorCode::kAlreadyExists, "the request id {} belongs to commit {}, which had other edits",
         quote(name.id), receipt->commit);
  }
  ticket.number = receipt->commit;
  ticket.edge_ids = ticket.request.unpack_edge_ids(unpack_array<std::int64_t>(receipt->edge_ids));
  return true;
}

Commit Writer::stamped(const Lock& /*held*/, Commit commit) const {
  commit.author = term_;
  commit.time = std::max(microseconds_now(), tip_->time);
  return commit;
}

void Writer::stage(const Lock& held, Ticket& ticket) {
  require_own_commits(held);
  if (is_made_already(held, ticket)) return;
  MemoryPool& memory = runtime_.memory();
  if (!ticket.request.conditions.empty()) check_conditions(ticket.request, *tip_, recent_, memory);
  std::shared_ptr<const Graph> folded;
  const LatestGraph latest = [&]() -> const Graph& {
    if (folded) return *folded;
    sync_staged(held);
    return *(folded = fold(nullptr));
  };
  EdgeReads reads(latest, finder_, memory, ranks_);
  Resolved resolved = resolve(ticket.request, *tip_, reads, memory);

  LogEntry entry{.number = tip_->commit, .request = ticket.name};
  if (!ticket.name.id.empty() && ticket.answers_edge_ids)
    entry.request.edge_ids = ticket.request.pack_edge_ids(resolved.edge_ids);
  if (resolved.commit.edit_count() != 0) {
    entry.commit = std::make_shared<const Commit>(stamped(held, std::move(resolved.commit)));
    ++entry.number;
  }
  ticket.number = entry.number;
  ticket.edge_ids = std::move(resolved.edge_ids);
  if (entry.commit || !ticket.name.id.empty()) stage(held, std::move(entry));
  staged_.tickets.push_back(&ticket);
}

void Writer::stage(const Lock& /*held*/, LogEntry entry) {
  const std::shared_ptr<const Commit> commit = entry.commit;
  std::uint64_t cost = 0;
  if (commit) {
    Lock view(view_mutex_);
    const std::shared_ptr<const Graph> graph = graph_;
    view.unlock();
    cost = overlay_cost(*commit, *graph);
    check_admissible(commit, *graph, recent_, pending_edits_ + staged_.cost + cost, runtime_);
  }
  check_cancelled();  // for the last time
  if (!staged_.tip_before) staged_.tip_before = tip_;
  entry.term = term_;
  entry.shares_sync = !staged_.entries.empty();
  staged_.entries.push_back(std::move(entry));
  staged_.cost += cost;
  if (!commit) return;
  try {
    recent_.push_back({commit, tip_->key});
    tip_->add(*commit);
  } catch (...) {  // out of memory, with the tip half changed
    staged_.error = std::current_exception();
    throw;
  }
}

// If it throws, nothing that was staged is made.
void Writer::sync_staged(const Lock& /*held*/) {
  Staged staged = std::exchange(staged_, {});
  if (staged.entries.empty()) return;
  try {
    if (staged.error) std::rethrow_exception(staged.error);
    published_log_->mark_open();
    live_log_->append(staged.entries);
  } catch (...) {
    tip_ = std::move(staged.tip_before);
    tip_->forget_later_ids();
    while (!recent_.empty() && recent_.back().commit->number > tip_->commit) recent_.pop_back();
    for (Ticket* ticket : staged.tickets) ticket->error = std::current_exception();
    throw;
  }

  Lock view(view_mutex_, std::defer_lock);
  try {
    const Commits commits = commits_of(staged.entries);
    for (const auto& commit : commits) finder_.add(*commit, *tip_->sealed);
    for (LogEntry& entry : staged.entries) state_.add(std::move(entry));
    view.lock();
    commits_.insert(commits_.end(), commits.begin(), commits.end());
  } catch (...) {  // out of memory, and the log has commits that the view lacks
    live_log_.reset();
    finder_.clear();
    for (Ticket* ticket : staged.tickets) ticket->error = std::current_exception();
    throw;
  }
  state_.log_end = live_log_->end();
  seen_.advance(state_.history.end());
  pending_edits_ += staged.cost;
  update_charge(view);
  log_entries_ = state_.log.size();
  last_commit_ = state_.last_commit();
}

void Writer::replicate(Log entries) {
  const CallMeter::Scope timed(meter_, "replicate");
  const Lock held = lock_unless_cancelled(write_mutex_);
  begin_commits(held);
  try {
    for (LogEntry& entry : entries) {
      if (entry.number != tip_->commit + (entry.commit ? 1 : 0))
        fail(ErrorCode::kConflict, "commit {} cannot come after commit {}", entry.number,
             tip_->commit);
      stage(held, std::move(entry));
    }
  } catch (...) {
    sync_staged(held);
    throw;
  }
  sync_staged(held);
}

}  // namespace edgeloam::storage
