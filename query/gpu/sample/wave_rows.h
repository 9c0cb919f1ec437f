#pragma once

#include <cstdint>
#include <vector>

#include "query/gpu/cuda/device_array.h"

namespace edgeloam::query {

/// The vertices of all the batches of a wave: the seeds of each batch in turn, then what the first
/// hop added to each, and so on. A row is a 64-bit key: its subgraph, then its vertex among those
/// of all types. A subgraph is a batch, or where they are disjoint, a seed's row.
class WaveRows {
 public:
  struct View {
    constexpr std::uint32_t batch_of(std::uint64_t key) const {
      return seed_batches != nullptr ? seed_batches[key >> 32] : key >> 32;
    }

    const std::uint64_t* keys;
    const std::uint32_t* seed_batches;  ///< Null unless subgraphs are disjoint.
  };

  /// `seed_starts` is by batch, and the end.
  WaveRows(const GpuContext& gpu, std::uint32_t vertices, const std::vector<std::uint32_t>& seeds,
           const std::vector<std::uint64_t>& seed_starts, bool disjoint);

  View view() const { return {.keys = keys_.data(), .seed_batches = seed_batches_.data()}; }
  std::size_t size() const { return keys_.size(); }
  const GpuContext& gpu() const { return keys_.gpu(); }
  /// The number of the graph's indices.
  std::uint32_t vertices() const { return vertices_; }
  const std::vector<std::uint64_t>& rows_by_batch() const { return rows_by_batch_; }
  /// By level, which is the seeds or a hop: where each batch's rows start, and the end.
  const std::vector<std::vector<std::uint64_t>>& level_starts() const { return level_starts_; }

  /// For each seed, the first row with its key.
  DeviceArray<std::uint32_t> first_seeds() const;

  /// Returns a copy of the keys, with room after it for those of this many draws.
  DeviceArray<std::uint64_t> with_room_for(std::size_t draws) const;
  /// Adds a level with the draws that are new, and returns each draw's row. `draw_starts` is by
  /// batch, and the end.
  DeviceArray<std::uint32_t> absorb(const DeviceArray<std::uint64_t>& keys,
                                    const std::vector<std::uint64_t>& draw_starts);
  /// For a wave of one batch: takes all its rows, of which each level after the seeds ends there.
  void replace(DeviceArray<std::uint64_t> keys, const std::vector<std::uint64_t>& level_ends);

 private:
  std::uint32_t vertices_;
  DeviceArray<std::uint64_t> keys_;
  DeviceArray<std::uint32_t> seed_batches_;
  std::vector<std::vector<std::uint64_t>> level_starts_;
  std::vector<std::uint64_t> rows_by_batch_;
};

}  // namespace edgeloam::query
