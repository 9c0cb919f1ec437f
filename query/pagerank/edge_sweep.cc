#include "query/pagerank/edge_sweep.h"

#include <algorithm>
#include <array>
#include <utility>

#include "query/pagerank/rank_job.h"

namespace edgeloam::query {
namespace {

using storage::Vertex;

constexpr std::uint64_t kMappedTaskBytes = 512 << 10;

template <class Word>
std::uint64_t units_of(Word share, const float* /*weights*/, std::size_t /*edge*/) {
  return unpack(share);
}

std::uint64_t units_of(double share, const float* weights, std::size_t edge) {
  return static_cast<std::int64_t>(weights != nullptr ? share * weights[edge] : share);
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
EdgeSweep<Share>::EdgeSweep(const storage::EdgeSet& edges, std::span<const Vertex> places,
                            std::uint64_t window_bytes)
    : places_(places),
      deltas_(pending_deltas(edges)),
      copy_(places.empty() ? 0 : edges.in->edge_count()) {
  if (std::is_same_v<Share, double> && edges.columns.weights) {
    edges.in_edits.for_each([&](Vertex /*target*/, const storage::EditedList& list) {
      for (const storage::ListEdit& edit : list.edits())
        delta_weights_.push_back(list.data(edit).edge.weight);
    });
  }
  for (std::size_t i = 0; !places.empty() && i < deltas_.size(); ++i)
    deltas_[i].source = places[deltas_[i].source];

  std::uint64_t copied = 0;
  for (const Window& window :
       cut_windows(*edges.in, kArrays, window_bytes != 0 ? window_bytes : kMappedTaskBytes)) {
    const auto end = std::ranges::lower_bound(deltas_, window.end_vertex, {}, &EdgeDelta::target);
    tasks_.push_back({.window = window,
                      .first_delta = tasks_.empty() ? 0 : tasks_.back().end_delta,
                      .end_delta = static_cast<std::size_t>(end - deltas_.begin()),
                      .first_copied = copied});
    copied += window.end_edge - window.first_edge;
  }
  tasks_.back().end_delta = deltas_.size();
}

template <class Share>
void EdgeSweep<Share>::run(std::size_t number, const Share* shares, std::uint64_t* incoming,
                           WindowBuffer* buffer) {
  Task& task = tasks_[number];
  if (task.window.first_edge != task.window.end_edge) {
    if (buffer != nullptr) {
      buffer->open(task.window, kArrays);
      buffer->want_all();
      buffer->read();
      buffer->check();
    }
    add_sealed(task, buffer != nullptr ? buffer->arrays() : task.window.partition->edges(), shares,
               incoming);
  }
  const float* weights = delta_weights_.empty() ? nullptr : delta_weights_.data();
  for (std::size_t i = task.first_delta; i < task.end_delta; ++i) {
    __builtin_prefetch(&shares[deltas_[std::min(i + 32, task.end_delta - 1)].source]);
    incoming[deltas_[i].target] +=
        deltas_[i].copies * units_of(shares[deltas_[i].source], weights, i);
  }
}

template <class Share>
void EdgeSweep<Share>::add_sealed(Task& task, const storage::EdgeArrays& arrays,
                                  const Share* shares, std::uint64_t* incoming) {
  const auto& [partition, first_vertex, end_vertex, first_edge, end_edge] = task.window;
  std::span<const Vertex> sources = arrays.neighbors.slice(first_edge, end_edge - first_edge);
  if (!places_.empty()) {
    Vertex* copy = &copy_[task.first_copied];
    for (std::size_t i = 0; !task.copied && i < sources.size(); ++i) {
      __builtin_prefetch(&places_[sources[std::min(i + 128, sources.size() - 1)]]);
      copy[i] = places_[sources[i]];
    }
    task.copied = true;
    sources = {copy, sources.size()};
  }
  const bool weighted = std::is_same_v<Share, double> && partition->edges().weights.size() != 0;
  sum_lists(partition->offsets().slice(first_vertex - partition->first_vertex(),
                                       end_vertex - first_vertex + 1),
            sources, weighted ? arrays.weights.slice(first_edge, sources.size()).data() : nullptr,
            shares, incoming + first_vertex);
}

template class EdgeSweep<CompactWord>;
template class EdgeSweep<ExactWord>;
template class EdgeSweep<double>;

}  // namespace edgeloam::query
