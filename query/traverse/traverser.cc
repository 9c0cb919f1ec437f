#include "query/traverse/traverser.h"

#include "storage/base/mapping.h"

namespace edgeloam::query {

Traverser::Traverser(const storage::Graph& graph, const ListRoutes& routes,
                     const TraversalNeeds& needs, const Runtime& runtime)
    : routes_(routes),
      work_(needs.work),
      plan_(plan_traversal(routes, graph, needs, runtime)),
      crew_(plan_.workers) {
  plan_.reading.reserve = [this](std::uint64_t bytes) { reserve(bytes); };
  for (unsigned thread = 0; thread < threads(); ++thread)
    readers_.emplace_back(routes, plan_.reading, thread);
}

void Traverser::reserve(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  plan_.granted.grow(work_, plan_.used + bytes);
  plan_.used += bytes;
}

bool Traverser::try_reserve(std::uint64_t bytes) {
  if (!plan_.granted.try_grow(plan_.used + bytes)) return false;
  plan_.used += bytes;
  return true;
}

std::uint64_t Traverser::reserve_between(std::uint64_t least, std::uint64_t most) {
  for (; most > least; most -= (most + 3) / 4) {
    if (try_reserve(most)) return most;
  }
  reserve(least);
  return least;
}

void Traverser::prepare(void* memory, std::size_t bytes) {
  constexpr std::size_t kSmallestPage = 4096;
  prefer_huge_pages(memory, bytes);
  if (threads() == 1 || bytes < kMappedPageBytes) return;
  for_ranges(bytes, kMappedPageBytes / 2, [&](std::size_t first, std::size_t end, unsigned) {
    for (; first < end; first += kSmallestPage) static_cast<volatile char*>(memory)[first] = 0;
  });
}

}  // namespace edgeloam::query
