#include "query/gpu/partition_cache.h"

#include <algorithm>
#include <set>
#include <vector>

#include "query/pagerank/rank_job.h"
#include "query/pagerank/source_order.h"

namespace edgeloam::query {

const DeviceGraph& PartitionCache::load(const std::shared_ptr<const storage::Graph>& graph) {
  if (loaded_.lock().get() == graph.get()) return view_;
  loaded_.reset();
  const std::vector<std::uint32_t> degrees = out_degrees(*graph);
  out_degrees_.assign(degrees, stream_);
  extend_order(degrees);
  deltas_.assign(PendingEdges(graph->edges()).deltas, stream_);
  load_partitions(*graph->edges().in);
  schedule(*graph->edges().in);
  loaded_ = graph->weak_from_this();
  return view_;
}

// New vertices go last, so the cached layouts stay right, until they are half of all.
void PartitionCache::extend_order(std::span<const std::uint32_t> degrees) {
  if (degrees.size() <= host_places_.size()) return;
  if (degrees.size() > 2 * ordered_vertices_) {
    partitions_.clear();
    host_places_ = order_sources(degrees);
    ordered_vertices_ = degrees.size();
  }
  while (host_places_.size() < degrees.size())
    host_places_.push_back(static_cast<std::uint32_t>(host_places_.size()));
  source_places_.assign(host_places_, stream_);
}

void PartitionCache::load_partitions(const storage::Adjacency& in_edges) {
  std::set<std::int64_t> wanted;
  for (const auto& partition : in_edges.partitions()) wanted.insert(partition->segment().id());
  std::erase_if(partitions_, [&](const auto& entry) { return !wanted.contains(entry.first); });

  // Tiles take half of shared memory, since the first-level cache gets what is left and the reads
  // of shares need it. A small graph gets small ones, to spread over the multiprocessors.
  const std::uint32_t fitting = std::min(limits_.shared_bytes_per_block / 2 / 4, kPaddingSlot);
  const std::uint32_t max_slots = std::clamp(in_edges.vertex_count() / 32, 1024U, fitting);
  TileBuilder builder(source_places_, max_slots, stream_);
  for (const auto& partition : in_edges.partitions()) {
    const std::int64_t id = partition->segment().id();
    if (partitions_.contains(id)) continue;
    partitions_.emplace(id, builder.build(*partition));
    partition->release_pages();  // the host has no more use for them
  }
  stream_.synchronize();
  bytes_uploaded_ += builder.bytes_uploaded();
}

void PartitionCache::schedule(const storage::Adjacency& in_edges) {
  std::vector<TileView> tiles;
  std::vector<TileSize> sizes;
  std::uint32_t max_slots = kGroupEdges;  // for padding
  for (const auto& partition : in_edges.partitions()) {
    for (const TileView& tile : partitions_.at(partition->segment().id()).tiles) {
      tiles.push_back(tile);
      sizes.push_back({.pieces = tile.pieces, .slots = tile.slots});
      max_slots = std::max(max_slots, tile.slots);
    }
  }
  const SweepSchedule schedule = schedule_sweep(sizes, limits_.multiprocessors);
  tiles_.assign(tiles, stream_);
  first_share_.assign(schedule.first_share, stream_);
  shares_.assign(schedule.shares, stream_);
  steps_.assign(schedule.steps, stream_);
  view_ = {.indices = static_cast<std::uint32_t>(out_degrees_.size()),
           .places = source_places_.size(),
           .deltas = deltas_.data(),
           .delta_count = deltas_.size(),
           .out_degrees = out_degrees_.data(),
           .source_places = source_places_.data(),
           .tiles = tiles_.data(),
           .first_share = first_share_.data(),
           .shares = shares_.data(),
           .steps = steps_.data(),
           .sweep_blocks = static_cast<std::uint32_t>(schedule.first_share.size() - 1),
           .max_slots = max_slots,
           .multiprocessors = limits_.multiprocessors};
}

}  // namespace edgeloam::query
