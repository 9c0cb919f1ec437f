#include "storage/store/reader.h"

#include <ranges>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/drive_owner.h"
#include "storage/catalog/drives.h"
#include "storage/format/store_layout.h"
#include "storage/store/pinned_graph.h"

namespace edgeloam::storage {
namespace {

// Null unless the snapshot has that graph.
std::shared_ptr<const Graph> find_in(const Location& store, const StoreState& state,
                                     std::string_view key, const Budget& budget) {
  const Commits commits = commits_of(state.log);
  GraphKey its_key(state.catalog);
  for (std::size_t count = 0; count <= commits.size(); ++count) {
    if (count > 0) its_key.add(*commits[count - 1]);
    if (its_key.text() != key) continue;
    check_drives(store, state.catalog);
    return std::make_shared<const Graph>(store, state.catalog, nullptr)
        ->after(std::span(commits).first(count), budget);
  }
  return nullptr;
}

}  // namespace

Reader::Reader(const Location& store, const Budget& budget, const NoticeHandler& on_notice)
    : folder_(store), budget_(budget) {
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

int Reader::format_version() {
  const std::scoped_lock lock(mutex_);
  return state_.catalog.manifest.format_version;
}

std::shared_ptr<const Graph> Reader::latest() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const SnapshotPin> pin = catch_up(folder_, state_);
  seen_.advance(state_.history.end());
  std::shared_ptr<const Graph> base = graph_;
  if (!base || !base->is_generation_of(state_.catalog.manifest)) {
    check_drives(folder_.location(), state_.catalog);
    base = std::make_shared<const Graph>(folder_.location(), state_.catalog, graph_.get());
  }
  graph_ = base->after(commits_of(state_.log), budget_);
  state_.log = Log();
  return with_pin(graph_, std::move(pin));
}

std::shared_ptr<const Graph> find_graph(const StoreFolder& store, std::string_view key,
                                        const Budget& budget) {
  std::exception_ptr damage;
  for (const std::vector<std::uint64_t> all = list_snapshots(store.location());
       const std::uint64_t snapshot : all | std::views::reverse) {
    std::shared_ptr<const SnapshotPin> pin = store.pin(snapshot);
    if (!pin) continue;
    try {
      const StoreState state = read_snapshot(store.location(), snapshot);
      if (auto graph = find_in(store.location(), state, key, budget))
        return with_pin(std::move(graph), std::move(pin));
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

}  // namespace edgeloam::storage
