#include "query/pagerank/edge_sweep.h"

#include <algorithm>
#include <array>
#include <utility>

namespace edgeloam::query {
namespace {

using storage::Vertex;

constexpr std::uint64_t kMappedTaskBytes = 512 << 10;
constexpr std::size_t kTaskDeltas = 1 << 14;

template <class Word>
std::uint64_t units_of(Word share, const float* /*weights*/, std::size_t /*edge*/) {
  return unpack(share);
}

std::uint64_t units_of(double share, const float* weights, std::size_t edge) {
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
      running[i + 1] = sum += units_of(shares[block[i]], weights, done + i);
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
EdgeSweep<Share>::EdgeSweep(const storage::Adjacency* sealed, PendingEdges pending,
                            std::uint64_t window_bytes)
    : pending_(std::move(pending)) {
  const std::vector<EdgeDelta>& deltas = pending_.deltas;
  const auto add_task = [&](const storage::Window& window, Vertex end_vertex) {
    const auto end = std::ranges::lower_bound(deltas, end_vertex, {}, &EdgeDelta::target);
    tasks_.push_back({.window = window,
                      .first_delta = tasks_.empty() ? 0 : tasks_.back().end_delta,
                      .end_delta = static_cast<std::size_t>(end - deltas.begin())});
  };
  if (sealed != nullptr) {
    for (const storage::Window& window : storage::cut_windows(
             *sealed, kArrays, window_bytes != 0 ? window_bytes : kMappedTaskBytes))
      add_task(window, window.end_vertex);
  } else {
    for (std::size_t i = kTaskDeltas; i < deltas.size(); i += kTaskDeltas)
      add_task({}, deltas[i].target);
  }
  add_task({}, storage::kNoVertex);
}

template <class Share>
void EdgeSweep<Share>::run(std::size_t number, const Share* shares, std::uint64_t* incoming,
                           storage::WindowBuffer* buffer) const {
  const Task& task = tasks_[number];
  const auto& [partition, first_vertex, end_vertex, first_edge, end_edge] = task.window;
  if (const std::uint32_t count = end_edge - first_edge; count != 0) {
    if (buffer != nullptr) {
      buffer->open(task.window, kArrays);
      buffer->want_all();
      buffer->read();
      buffer->check();
    }
    const storage::EdgeArrays& arrays = buffer != nullptr ? buffer->arrays() : partition->edges();
    const bool weighted = std::is_same_v<Share, double> && partition->edges().weights.size() != 0;
    sum_lists(partition->offsets().slice(first_vertex - partition->first_vertex(),
                                         end_vertex - first_vertex + 1),
              arrays.neighbors.slice(first_edge, count),
              weighted ? arrays.weights.slice(first_edge, count).data() : nullptr, shares,
              incoming + first_vertex);
  }
  const std::vector<EdgeDelta>& deltas = pending_.deltas;
  const float* weights = pending_.weights.empty() ? nullptr : pending_.weights.data();
  for (std::size_t i = task.first_delta; i < task.end_delta; ++i) {
    __builtin_prefetch(&shares[deltas[std::min(i + 32, task.end_delta - 1)].source]);
    incoming[deltas[i].target] += deltas[i].copies * units_of(shares[deltas[i].source], weights, i);
  }
}

template class EdgeSweep<CompactWord>;
template class EdgeSweep<ExactWord>;
template class EdgeSweep<double>;

}  // namespace edgeloam::query
