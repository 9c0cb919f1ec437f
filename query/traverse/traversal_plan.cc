#include "query/traverse/traversal_plan.h"

#include <algorithm>

namespace edgeloam::query {
namespace {

// Two frontiers, one in pieces while it is made, and expand()'s marks.
constexpr std::uint64_t kFrontierBytesPerVertex = 13;

// What one thread takes, by the way in which it reads.
class ThreadCost {
 public:
  ThreadCost(const ListRoutes& routes, const storage::Graph& graph, const TraversalNeeds& needs)
      : routes_(routes),
        needs_(needs),
        edge_bytes_(routes.arrays == storage::EdgeArrays::kNeighbors ? 4 : 8) {
    if (needs.only_sums) return;
    longest_ = 2 * graph.pending_edits();
    for (const ListRoute& route : routes.of(routes.is_undirected ? Follow::kOut : Follow::kBoth))
      longest_ += route.lists.sealed.degree_bound();
  }

  Follow follow() const { return needs_.only_sums ? Follow::kIn : Follow::kBoth; }
  ReadingPlan mapped() const { return {.longest_list = longest_}; }
  ReadingPlan from_disk(std::uint64_t limit) const {
    const std::uint64_t window = storage::window_bytes_within(limit);
    const std::uint64_t degree = routes_.edge_count / (routes_.type_starts.back() + 1ULL) + 1;
    return {.window_bytes = window,
            .block_edges = window / edge_bytes_,
            .block_lists = std::clamp<std::uint64_t>(window / edge_bytes_ / degree, 256, 1 << 14),
            .longest_list = longest_};
  }

  std::uint64_t bytes(const ReadingPlan& reading) const {
    std::uint64_t bytes = 0;
    for (const ListRoute& route : routes_.of(follow())) {
      if (reading.window_bytes == 0) break;
      bytes = std::max(
          bytes, storage::buffer_bytes(route.lists.sealed, routes_.arrays, reading.window_bytes));
    }
    if (!needs_.only_sums) {
      bytes +=
          reading.planned_edges() * edge_bytes_ + reading.block_lists * ListReader::kBytesPerList;
    }
    return bytes + needs_.array_bytes_per_thread;
  }

 private:
  const ListRoutes& routes_;
  const TraversalNeeds& needs_;
  std::uint64_t edge_bytes_;
  std::uint64_t longest_ = 0;
};

}  // namespace

Workers traversal_workers(const ListRoutes& routes, const Runtime& runtime, bool only_sums) {
  const std::uint64_t each = only_sums ? 1 << 15 : 1 << 12;
  return runtime.workers().at_most((routes.edge_count + routes.type_starts.back()) / each + 1);
}

TraversalPlan plan_traversal(const ListRoutes& routes, const storage::Graph& graph,
                             const TraversalNeeds& needs, const Runtime& runtime) {
  using storage::EdgeArrays;
  MemoryPool& memory = runtime.memory();
  const ThreadCost cost(routes, graph, needs);
  const Workers workers = traversal_workers(routes, runtime, needs.only_sums);
  const auto pages = [&](Follow follow, unsigned arrays, std::vector<Cache> caches = {}) {
    for (const ListRoute& route : routes.of(follow))
      caches = route.lists.sealed.pages(arrays | EdgeArrays::kOffsets, std::move(caches));
    return caches;
  };
  std::uint64_t fixed = needs.array_bytes;
  if (!needs.only_sums) fixed += routes.type_starts.back() * kFrontierBytesPerVertex;
  for (const ListRoute& route : routes.of(cost.follow()))
    fixed += route.lists.sealed.array_bytes(routes.arrays) / 1024;  // the checksums

  ReadingPlan reading = cost.mapped();
  std::uint64_t each = cost.bytes(reading);
  const std::uint64_t in_memory = fixed + workers.count * each;
  std::vector<Demand> plans;
  if (needs.tiles) {
    plans.push_back(
        {.least = in_memory,
         .caches = pages(needs.tile_lists, routes.arrays,
                         pages(needs.tile_lists == Follow::kOut ? Follow::kIn : Follow::kOut, 0,
                               {*needs.tiles}))});
  }
  plans.push_back({.least = in_memory, .caches = pages(cost.follow(), routes.arrays)});
  const std::size_t from_disk = plans.size();
  const ReadingPlan windows = cost.from_disk(memory.limit());
  std::uint64_t each_on_disk = 0;
  if (!memory.has_room_for(plans.back())) {
    each_on_disk = cost.bytes(windows);
    Demand& streamed = plans.emplace_back(Demand{.least = fixed + each_on_disk,
                                                 .wish = fixed + workers.count * each_on_disk,
                                                 .caches = pages(cost.follow(), 0)});
    // Windows grow with the budget, so the amount in a refusal must allow for that.
    if (const std::uint64_t least = streamed.least_alone(); least > memory.most())
      streamed.least = fixed + std::max(each_on_disk, cost.bytes(cost.from_disk(2 * least)));
  }

  Reservation granted = memory.reserve(needs.work, plans);
  Workers fitting = workers;
  if (granted.plan() == from_disk) {
    reading = windows;
    each = each_on_disk;
    fitting = workers.at_most((granted.bytes() - fixed) / std::max<std::uint64_t>(each, 1));
  }
  return {
      .reading = reading,
      .has_tiles = needs.tiles && granted.plan() == 0,
      .workers = fitting,
      .granted = std::move(granted),
      .used = fixed - needs.array_bytes + fitting.count * (each - needs.array_bytes_per_thread)};
}

}  // namespace edgeloam::query
