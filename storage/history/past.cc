#include "storage/history/past.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/drives.h"
#include "storage/catalog/kept.h"
#include "storage/format/store_layout.h"
#include "storage/graph/time_text.h"
#include "storage/store/pinned_graph.h"
#include "storage/store/reader.h"

namespace edgeloam::storage {
namespace {

BeforeLog within_budget(const Runtime& runtime) {
  return [&](std::uint64_t bytes) { runtime.memory().require(kFolding, 2 * bytes); };
}

std::optional<PinnedState> read_pinned(const StoreFolder& store, std::uint64_t snapshot,
                                       const Runtime& runtime) {
  std::shared_ptr<const SnapshotPin> pin = store.pin(snapshot);
  if (!pin) return std::nullopt;
  return PinnedState{read_snapshot(store.location(), snapshot, within_budget(runtime)),
                     std::move(pin)};
}

// False, with the state as it was, if it lacks that commit.
bool cut_after(StoreState& state, std::uint64_t commit) {
  if (commit > state.last_commit() || std::cmp_less(commit, state.catalog.manifest.sealed_commit))
    return false;
  std::erase_if(state.log, [&](const LogEntry& entry) { return entry.number > commit; });
  state.log_end.commit = commit;
  return true;
}

std::int64_t microseconds_of(const std::string& text) {
  const std::optional<DecimalTime> parsed = parse_time(text);
  const std::optional<Time> time = parsed ? parsed->with_digits(6) : std::nullopt;
  if (!time) fail(ErrorCode::kInvalidArgument, "the time {} {}", quote(text), kTimeForms);
  return *time;
}

// Empty where the snapshot that should have it has gone, or lacks it.
std::optional<PinnedState> find_as_of(const StoreFolder& store, const StoreState& latest,
                                      const AsOf& as_of, const Runtime& runtime) {
  if (!as_of.tag.empty()) {
    const records::Tag& tag =
        tag_named(store.location(), latest.catalog.manifest.settings, as_of.tag);
    std::optional<PinnedState> found = read_pinned(store, tag.snapshot, runtime);
    if (found && cut_after(found->state, tag.commit)) return found;
    if (!is_latest(store.location(), latest.snapshot)) return std::nullopt;
    fail_damaged(
        snapshot_folder(store.location(), tag.snapshot),
        fmt::format("it lacks commit {}, which has the tag {}", tag.commit, quote(tag.name)));
  }

  const std::int64_t time = as_of.commit ? 0 : microseconds_of(as_of.time);
  const std::vector<records::PastSnapshot> reach = snapshots_in_reach(latest);
  const auto later = std::ranges::partition_point(reach, [&](const records::PastSnapshot& past) {
    return as_of.commit ? past.sealed_commit <= *as_of.commit : past.sealed_time <= time;
  });
  const std::string wanted =
      as_of.commit ? fmt::format("commit {}", *as_of.commit) : "the time " + quote(as_of.time);
  if (later == reach.begin() || (!as_of.commit && latest.is_format1()))
    fail_not_retained(store.location(), wanted, reach[0].sealed_commit);
  std::optional<PinnedState> found = read_pinned(store, later[-1].snapshot, runtime);
  if (!found) return std::nullopt;
  StoreState& state = found->state;
  const bool is_current = later == reach.end();
  if (is_current && !is_latest(store.location(), state.snapshot)) return std::nullopt;
  if (is_current && state.loss) throw Error(ErrorCode::kCorruption, state.loss->cause);

  std::uint64_t commit = as_of.commit.value_or(later[-1].sealed_commit);
  for (const LogEntry& entry : state.log) {
    if (!as_of.commit && entry.commit && entry.commit->time <= time) commit = entry.number;
  }
  if (cut_after(state, commit)) return found;
  if (!is_current) fail_not_retained(store.location(), wanted, later->sealed_commit);
  fail(ErrorCode::kNotFound, "{} has no commit {}: its last is {}", store.location().string(),
       commit, state.last_commit());
}

}  // namespace

const records::Tag& tag_named(const Location& store, const records::Settings& settings,
                              const std::string& name) {
  const auto tag = std::ranges::find(settings.tags, name, &records::Tag::name);
  if (tag != settings.tags.end()) return *tag;
  std::vector<std::string> names;
  for (const records::Tag& one : settings.tags | std::views::reverse | std::views::take(12))
    names.push_back(quote(one.name));
  fail(ErrorCode::kNotFound, "{} has no tag {}{}{}", store.string(), quote(name),
       names.empty() ? "" : "; the latest are ", fmt::join(names, ", "));
}

std::string key_of(const StoreState& state) {
  GraphKey key(state.catalog);
  for (const auto& commit : commits_of(state.log)) key.add(*commit);
  return key.text();
}

void fail_not_retained(const Location& store, std::string_view what, std::int64_t oldest_commit) {
  fail(ErrorCode::kNotFound,
       "{} does not go back to {}, but only to commit {}: a retention keeps more, and a tag's "
       "state is read by its name",
       store.string(), what, oldest_commit);
}

std::vector<records::PastSnapshot> snapshots_in_reach(const StoreState& latest) {
  const records::Manifest& manifest = latest.catalog.manifest;
  std::vector<records::PastSnapshot> reach = retained_now(manifest.settings);
  records::PastSnapshot& own = reach.emplace_back();
  own.snapshot = static_cast<std::int64_t>(latest.snapshot);
  own.sealed_commit = manifest.sealed_commit;
  own.sealed_time = manifest.sealed_time;
  return reach;
}

PinnedState state_as_of(const StoreFolder& store, const AsOf& as_of, const Runtime& runtime) {
  const int ways =
      (as_of.tag.empty() ? 0 : 1) + (as_of.commit ? 1 : 0) + (as_of.time.empty() ? 0 : 1);
  if (ways > 1) fail(ErrorCode::kInvalidArgument, "give only one of a tag, a commit and a time");
  store.check_not_replaced();
  if (as_of.is_latest()) {
    PinnedState latest;
    latest.pin = catch_up(store, latest.state);
    return latest;
  }
  while (true) {
    const PinnedState latest = read_latest_catalog(store);
    if (auto found = find_as_of(store, latest.state, as_of, runtime)) return std::move(*found);
    if (is_latest(store.location(), latest.state.snapshot))
      fail_damaged(store.location() / kSnapshotsFolder, "a snapshot that it retains is missing");
  }
}

PinnedState state_with_key(const StoreFolder& store, std::string_view key, const Runtime& runtime) {
  const std::optional<std::uint64_t> commit = GraphKey::commit_in(key);
  std::exception_ptr damage;
  std::vector<std::uint64_t> left = list_snapshots(store.location());
  for (; commit && !left.empty(); left.pop_back()) {
    try {
      const auto pin = store.pin(left.back());
      if (!pin ||
          std::cmp_less(*commit,
                        read_catalog(store.location(), left.back()).catalog.manifest.sealed_commit))
        continue;
      std::optional<PinnedState> found = read_pinned(store, left.back(), runtime);
      if (found && cut_after(found->state, *commit) && key_of(found->state) == key)
        return std::move(*found);
    } catch (const Error& error) {
      if (!is_damage(error)) throw;
      damage = std::current_exception();
    }
  }
  store.check_not_replaced();
  if (damage) std::rethrow_exception(damage);
  fail(ErrorCode::kNotFound,
       "{} has no snapshot {}: it was compacted away, so take a new one and hold it until the "
       "others have it too",
       store.location().string(), quote(key));
}

std::shared_ptr<const Graph> graph_of(const StoreFolder& store, const PinnedState& pinned,
                                      const Runtime& runtime) {
  const StoreState& state = pinned.state;
  check_drives(store.location(), state.catalog);
  const auto sealed = std::make_shared<const Graph>(store.location(), state.catalog, nullptr);
  return with_pin(folded(*sealed, commits_of(state.log), runtime), pinned.pin);
}

}  // namespace edgeloam::storage
