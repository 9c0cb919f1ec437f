// Regroups one expansion of many batches by chunk, so that each chunk is read once or not at all.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <span>

#include "query/sample/relabel/batch_builder.h"
#include "query/smartssd/card.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {

/// A batch of a wave, at one expansion, whose lists have been sized.
struct WaveBatch {
  BatchBuilder builder;
  const Expansion* expansion = nullptr;
};

/// What a batch wants of one read: the kernel's draws from some edges, or all of them.
struct ListShare {
  std::uint32_t begin;  ///< In the partition. Edges that are drawn from may reach beyond the read.
  std::uint32_t degree;
  std::uint32_t vertex;
  std::uint32_t seed;
  std::uint32_t batch;
  std::uint32_t first_draw;  ///< In the batch: the list's first place, or the run's.
  std::uint32_t draws;       ///< Those that lie in the read.
  bool drawn;
};

/// Adjacent chunks that are all wanted, from the first page that is to the last.
struct ChunkRead {
  const storage::Partition* partition;
  std::uint32_t partition_index;
  std::uint64_t first_page;  ///< In the segment.
  std::size_t pages;
  std::uint32_t first_edge;  ///< In the partition.
  std::uint32_t edges;
  /// Those that are drawn, then the others, each by begin. Its blocks are ones that planning freed.
  std::deque<ListShare> shares;
};

struct ChunkPlan {
  std::list<ChunkRead> reads;  ///< In the order of the files.
  std::uint64_t host_chosen_edges = 0;
};

/// The most that planning holds for each share, where `threads` sort or sample side by side.
double bytes_per_share(double edges, CardBuffers buffers, unsigned threads);

/// How many shares a list can have, but for the few that a hub gains by spanning reads.
std::uint32_t most_shares(const WaveBatch& batch, const FrontierList& list, CardBuffers buffers);

/// Draws of added edges need no chunk, and are put in their batches here.
ChunkPlan plan_chunk_reads(std::span<WaveBatch> batches, CardBuffers buffers, Workers workers);

}  // namespace edgeloam::query
