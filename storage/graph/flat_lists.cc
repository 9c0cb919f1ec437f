#include "storage/graph/flat_lists.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "storage/base/fork_gate.h"

namespace edgeloam::storage {
namespace {

// Calls visit(vertex, list) for each, on all workers.
template <class Visit>
void for_each_list(const LiveAdjacency& lists, Vertex count, const Workers& workers, Visit visit) {
  constexpr std::uint64_t kStep = LiveAdjacency::kMostAtOnce;
  constexpr std::uint64_t kTaskVertices = 64 * kStep;
  workers.for_each(divide_up<std::uint64_t>(count, kTaskVertices), [&](std::size_t task, unsigned) {
    std::array<Vertex, kStep> vertices;
    std::array<LiveList, kStep> found;
    const std::uint64_t end = std::min<std::uint64_t>((task + 1) * kTaskVertices, count);
    for (std::uint64_t first = task * kTaskVertices; first < end; first += kStep) {
      check_cancelled();
      const auto some = std::span(vertices).first(std::min(kStep, end - first));
      std::iota(some.begin(), some.end(), static_cast<Vertex>(first));
      lists.find_lists(some, found.data());
      for (std::size_t i = 0; i < some.size(); ++i) visit(some[i], found[i]);
    }
  });
}

}  // namespace

FlatLists::FlatLists(const LiveAdjacency& lists, Vertex vertices, const Workers& workers)
    : offsets_(std::size_t{vertices} + 1) {
  for_each_list(lists, vertices, workers, [&](std::size_t vertex, const LiveList& list) {
    offsets_[vertex + 1] = list.degree;
  });
  std::partial_sum(offsets_.data(), offsets_.data() + offsets_.size(), offsets_.data());
  neighbors_ = LargeArray<Vertex>(offsets_[vertices]);
  for_each_list(lists, vertices, workers, [&](Vertex vertex, const LiveList& list) {
    Vertex* next = neighbors_.data() + offsets_[vertex];
    list.for_each_piece(
        [&](std::uint32_t first, std::uint32_t count) {
          next = std::ranges::copy(list.arrays->neighbors.slice(first, count), next).out;
        },
        [&](const ListEdit& edit) { *next++ = edit.neighbor; });
  });
  arrays_.neighbors.show(std::as_bytes(neighbors_.span()));
}

void FlatLists::find_lists(std::span<const Vertex> vertices, LiveList* lists) const {
  for (const Vertex vertex : vertices) __builtin_prefetch(&offsets_[vertex]);
  for (const std::size_t vertex : vertices) {
    const std::uint32_t degree = offsets_[vertex + 1] - offsets_[vertex];
    *lists++ = {.arrays = &arrays_,
                .edited = &kUnedited,
                .begin = offsets_[vertex],
                .sealed_degree = degree,
                .degree = degree};
  }
}

std::shared_ptr<const FlatLists> FlatShelf::get() const {
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(mutex_);
  return lists_;
}

void FlatShelf::put(std::shared_ptr<const FlatLists> lists) {
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(mutex_);
  lists_.swap(lists);
}

}  // namespace edgeloam::storage
