// Regroups one expansion of many batches by chunk, so that each chunk is read once or not at all.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/batch_builder.h"
#include "query/sample/position_set.h"
#include "storage/graph/adjacency.h"

namespace edgeloam::query {

/// A batch of a wave, with the lists of one expansion.
struct WaveBatch {
  BatchBuilder builder;
  const Expansion* expansion = nullptr;
  ScratchVector<FrontierList> lists;
};

/// The part of a list's draws that lies in one chunk: all of them, unless the list spans chunks.
/// For a list with pending edits, and in modes that the kernel lacks, the host chooses the edges,
/// and a share is a run of them.
struct ListShare {
  static constexpr std::uint32_t kNotChosen = UINT32_MAX;

  std::uint32_t batch;
  std::uint32_t list;  ///< In that batch's lists.
  std::uint32_t draws;
  std::uint32_t chosen_edge = kNotChosen;  ///< The run's first, in the partition.
  std::uint32_t chosen_draw = 0;           ///< Its place in the batch.
};

struct ChunkVisit {
  const storage::Partition* partition;
  std::uint32_t partition_index;
  storage::Chunk chunk;
  std::vector<ListShare> shares;
};

/// The chunks that hold a draw, in the order of the files. Draws of added edges need no chunk, and
/// are put in their batches here.
std::vector<ChunkVisit> plan_chunk_visits(std::span<WaveBatch> batches);

/// Puts a share's neighbors, given in the order of their draws, in their places in the batch.
void place_share(const storage::Chunk& chunk, const ListShare& share,
                 std::span<const Vertex> neighbors, WaveBatch& batch, PositionSet& taken);

}  // namespace edgeloam::query
