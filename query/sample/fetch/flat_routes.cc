#include "query/sample/fetch/flat_routes.h"

#include "storage/base/fail.h"

namespace edgeloam::query {

FlatRoutes::FlatRoutes(const SampleJob& job, const SamplePlan& plan, MemoryPool& memory)
    : job_(job), plan_(plan), memory_(memory), copies_(job.rule().routes.size()) {
  // Fewer edits leave most hubs alone.
  const bool has_many_edits = job.graph().pending_edits() > job.graph().edge_count() / 1024;
  for (const Route& route : job.rule().routes) {
    if (!has_many_edits || plan.limit.memory == nullptr ||
        route.arrays != storage::EdgeArrays::kNeighbors || job.options().edge_ids ||
        job.graph().edges(route.edge_type).edge_count > storage::FlatLists::kMostEdges)
      continue;
    copies_[route.edge_type].shelf = route.lists.overlay.flat_shelf();
    adopt(route, copies_[route.edge_type]);
  }
}

std::uint64_t FlatRoutes::bytes_of(const Route& route) const {
  return storage::FlatLists::bytes_for(job_.graph().vertices(route.own_type).index_count,
                                       job_.graph().edges(route.edge_type).edge_count);
}

void FlatRoutes::count(const Expansion& absorbed) {
  Copy& copy = copies_[absorbed.route->edge_type];
  if (!copy.shelf || copy.lists != nullptr) return;
  copy.draws += absorbed.edges;
  copy.shelf->draws += absorbed.edges;
}

void FlatRoutes::update(double batches_left_for_each) {
  constexpr double kBytesCopiedPerDraw = 24;  // in the time that the overlay adds to one
  for (const Route& route : job_.rule().routes) {
    Copy& copy = copies_[route.edge_type];
    if (!copy.shelf || copy.held) continue;
    const double draws = static_cast<double>(copy.shelf->draws) +
                         static_cast<double>(copy.draws) * batches_left_for_each;
    if (draws * kBytesCopiedPerDraw < static_cast<double>(bytes_of(route))) continue;
    if (memory_.unused() / 2 >= bytes_of(route) && !copy.shelf->is_claimed.exchange(true))
      make(route, copy);
    adopt(route, copy);
  }
}

void FlatRoutes::make(const Route& route, Copy& copy) {
  Reservation& room = *plan_.limit.memory;
  const std::uint64_t bytes = bytes_of(route);
  if (!room.try_grow(room.bytes() + bytes)) return copy.shelf->release(0);
  room.give_to({copy.shelf, bytes}, bytes);
  try {
    copy.shelf->put(std::make_shared<const storage::FlatLists>(
        route.lists, job_.graph().vertices(route.own_type).index_count,
        Workers{plan_.scheduler, plan_.workers()}));
  } catch (const Error& error) {
    if (storage::is_damage(error)) return;  // which the sample itself may never meet
    copy.shelf->release(0);
    throw;
  }
}

void FlatRoutes::adopt(const Route& route, Copy& copy) {
  if (copy.shelf) copy.held = copy.shelf->get();
  if (!copy.held) return;
  plan_.limit.memory->give_to({copy.shelf, bytes_of(route)}, 0);
  copy.lists = copy.held.get();
}

}  // namespace edgeloam::query
