#include "query/traverse/edge_sums.h"

#include <algorithm>
#include <array>
#include <utility>

namespace edgeloam::query {
namespace {

using storage::Vertex;

constexpr std::uint64_t kMappedTaskBytes = 512 << 10;
constexpr std::size_t kTaskDeltas = 1 << 14;

template <class Word>
std::uint64_t units_along(Word share, const float* /*weights*/, std::size_t /*edge*/) {
  return unpack(share);
}

std::uint64_t units_along(double share, const float* weights, std::size_t edge) {
  return weighted_units(share, weights != nullptr ? weights[edge] : 1.0F);
}

// Keeps one running sum over all the edges, of which each list's sum is a difference, so no branch
// depends on a list's length. Prefetched loads measured faster than gather instructions.
template <class Share>
void sum_lists(std::span<const std::uint32_t> offsets, std::span<const Vertex> sources,
               const float* weights, const Share* shares, std::uint64_t* list_sums) {
  constexpr std::size_t kBlockEdges = 1024;
  constexpr std::size_t kLookAhead = 128;
  std::array<std::uint64_t, kBlockEdges + 1> running{};
  std::uint64_t before_list = 0;
  std::size_t list = 0;
  for (std::size_t done = 0; list + 1 < offsets.size();) {
    const std::size_t count = std::min(kBlockEdges, sources.size() - done);
    const Vertex* block = sources.data() + done;
    const Vertex* ahead = block + std::min(kLookAhead, sources.size() - done - count);
    std::uint64_t sum = running[0];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      __builtin_prefetch(shares + ahead[i]);
      running[i + 1] = sum += units_along(shares[block[i]], weights, done + i);
    }
    const std::size_t block_start = offsets.front() + done;
    for (; list + 1 < offsets.size() && offsets[list + 1] - block_start <= count; ++list) {
      const std::uint64_t after_list = running[offsets[list + 1] - block_start];
      list_sums[list] += after_list - std::exchange(before_list, after_list);
    }
    running[0] = sum;
    done += count;
  }
}

}  // namespace

template <class Share>
EdgeSums<Share>::EdgeSums(Traverser& traverser, std::shared_ptr<const CoreTiles> tiles)
    : traverser_(traverser),
      tiles_(std::move(tiles)),
      tile_sums_(tiles_ ? std::size_t{traverser.threads()} * CoreTiles::kSlots : 0) {
  for (const ListRoute& route : traverser.routes().of(Follow::kIn)) {
    Sweep& sweep = sweeps_.emplace_back(Sweep{route, PendingEdges(route.edges)});
    for (EdgeDelta& delta : sweep.pending.deltas) {
      if (tiles_) delta.source = tiles_->place_of(route.neighbor_start + delta.source);
    }
    cut_tasks(sweep);
  }
}

template <class Share>
EdgeSums<Share>::~EdgeSums() {
  for (const storage::Partition* partition : kept_)
    partition->edges().release(traverser_.routes().arrays);
}

template <class Share>
void EdgeSums<Share>::keep_what_fits() {
  if (traverser_.plan().reading.window_bytes == 0) return;
  for (const Sweep& sweep : sweeps_) {
    for (const auto& partition : sweep.route.lists.sealed.partitions()) {
      std::uint64_t bytes = 0;
      partition->edges().for_each(traverser_.routes().arrays,
                                  [&](unsigned, const auto& array) { bytes += array.bytes(); });
      if (traverser_.try_reserve(bytes)) kept_.insert(partition.get());
    }
  }
}

template <class Share>
void EdgeSums<Share>::cut_tasks(Sweep& sweep) const {
  const std::vector<EdgeDelta>& deltas = sweep.pending.deltas;
  const auto add_task = [&](const storage::Window& window, Vertex end_vertex) {
    const auto end = std::ranges::lower_bound(deltas, end_vertex, {}, &EdgeDelta::target);
    sweep.tasks.push_back({.window = window,
                           .first_delta = sweep.tasks.empty() ? 0 : sweep.tasks.back().end_delta,
                           .end_delta = static_cast<std::size_t>(end - deltas.begin())});
  };
  if (tiles_) {
    for (std::size_t i = kTaskDeltas; i < deltas.size(); i += kTaskDeltas)
      add_task({}, deltas[i].target);
  } else {
    const std::uint64_t on_disk = traverser_.plan().reading.window_bytes;
    for (const storage::Window& window :
         storage::cut_windows(sweep.route.lists.sealed, traverser_.routes().arrays,
                              on_disk != 0 ? on_disk : kMappedTaskBytes))
      add_task(window, window.end_vertex);
  }
  add_task({}, storage::kNoVertex);
}

template <class Share>
void EdgeSums<Share>::add(const Share* shares, std::uint64_t* sums) {
  for (const Sweep& sweep : sweeps_) {
    traverser_.crew().for_each(sweep.tasks.size(), [&](std::size_t task, unsigned thread) {
      run(sweep, sweep.tasks[task], thread, shares + (tiles_ ? 0 : sweep.route.neighbor_start),
          sums + sweep.route.own_start);
    });
  }
  if constexpr (std::is_integral_v<Share>) {
    if (!tiles_) return;
    traverser_.crew().for_each(tiles_->tile_count(), [&](std::size_t tile, unsigned thread) {
      tiles_->add(tile, shares, &tile_sums_[std::size_t{thread} * CoreTiles::kSlots], sums);
    });
  }
}

template <class Share>
void EdgeSums<Share>::run(const Sweep& sweep, const Task& task, unsigned thread,
                          const Share* shares, std::uint64_t* sums) {
  const auto& [partition, first_vertex, end_vertex, first_edge, end_edge] = task.window;
  if (const std::uint32_t count = end_edge - first_edge; count != 0) {
    const storage::EdgeArrays* arrays = &partition->edges();
    const bool weighted = std::is_same_v<Share, double> && arrays->weights.size() != 0;
    if (traverser_.plan().reading.window_bytes != 0 && !kept_.contains(partition)) {
      storage::WindowBuffer& buffer = traverser_.reader(thread).buffer();
      buffer.open(task.window, traverser_.routes().arrays);
      buffer.want_all();
      buffer.read();
      buffer.check();
      arrays = &buffer.arrays();
    }
    sum_lists(partition->offsets().slice(first_vertex - partition->first_vertex(),
                                         end_vertex - first_vertex + 1),
              arrays->neighbors.slice(first_edge, count),
              weighted ? arrays->weights.slice(first_edge, count).data() : nullptr, shares,
              sums + first_vertex);
  }
  const std::vector<EdgeDelta>& deltas = sweep.pending.deltas;
  const float* weights = sweep.pending.weights.empty() ? nullptr : sweep.pending.weights.data();
  for (std::size_t i = task.first_delta; i < task.end_delta; ++i) {
    __builtin_prefetch(&shares[deltas[std::min(i + 32, task.end_delta - 1)].source]);
    sums[deltas[i].target] += deltas[i].copies * units_along(shares[deltas[i].source], weights, i);
  }
}

template class EdgeSums<CompactWord>;
template class EdgeSums<ExactWord>;
template class EdgeSums<double>;

}  // namespace edgeloam::query
