#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <atomic>
#include <functional>
#include "storage/base/mapping.h"
#include "storage/graph/graph.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {

/// Adds the length of each list to its vertex's degree.
void add_sealed_degrees(const storage::Adjacency& lists, std::uint32_t* degrees, Workers workers);

/// The edges into some vertices, for tiles that are not of a whole graph.
struct InEdges {
  std::span<const std::uint32_t> degrees;  ///< Of those vertices.
  /// Appends the place of each source of one of them. It is called from many threads.
  std::function<void(std::uint32_t target, std::vector<std::uint32_t>& places)> sources;
};

/// A copy of all sealed edges, laid out for a core's caches. Targets are cut into tiles whose sums
/// fit the second level, with the busiest first so that most additions stay in the first. A tile's
/// edges are in the source order, so shares are read nearly in sequence. Immutable.
class CoreTiles {
 public:
  static constexpr std::uint32_t kSlots = 1 << 15;

  /// Whether the graph is so large that pulling along its lists would miss the cache.
  static bool pays_for(const storage::Graph& graph);
  static std::uint64_t most_bytes(const storage::Graph& graph, unsigned threads);
  static std::uint64_t most_bytes(std::uint64_t edges, std::uint64_t targets, std::uint64_t sources,
                                  unsigned threads);

  CoreTiles(const storage::Graph& graph, Workers workers);
  /// These belong to no graph, and leave the order of the sources to the caller.
  CoreTiles(const InEdges& edges, Workers workers);

  bool holds_edges_of(const storage::Graph& graph) const;
  /// Where a vertex's share must be. Those that are newer than the tiles keep their index.
  std::uint32_t place_of(std::size_t vertex) const {
    return vertex < places_.size() ? places_[vertex] : static_cast<std::uint32_t>(vertex);
  }

  std::size_t tile_count() const { return runs_.size(); }
  /// Adds to `incoming` what the tile's targets get. `sums` is room for kSlots.
  template <class Word>
  void add(std::size_t tile, const Word* shares, std::uint64_t* sums,
           std::uint64_t* incoming) const;

 private:
  // A record is a source, counted from its run's first, and the slots of 7, 3 or 1 of its targets.
  static constexpr std::array<std::uint32_t, 3> kRecordSlots{7, 3, 1};
  using Records = std::array<std::vector<std::uint16_t>, kRecordSlots.size()>;

  // The edges from a window of sources to one tile.
  struct Run {
    const std::uint16_t* words;
    std::uint32_t first_place;
    std::array<std::uint32_t, kRecordSlots.size()> records;
  };

  void order_slots(std::span<const std::uint32_t> degrees);
  void add_run(std::size_t tile, std::uint32_t first_place, const Records& records,
               std::atomic<std::uint64_t>& words_used);
  void add_runs(std::size_t tile, std::span<const std::uint64_t> edges,
                std::atomic<std::uint64_t>& words_used);
  void record(std::uint16_t source, std::span<const storage::Vertex> targets,
              storage::Vertex type_start, std::span<Records> by_tile) const;

  std::vector<std::weak_ptr<const storage::Adjacency>> made_from_;
  std::vector<storage::Vertex> type_starts_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint16_t> slots_;
  LargeArray<std::uint16_t> words_;
  std::vector<std::vector<Run>> runs_;  // by tile
  std::mutex runs_mutex_;
};

/// Keeps the latest tiles from one call to the next. Safe from many threads.
class CoreTileCache {
 public:
  std::shared_ptr<const CoreTiles> tiles_of(const storage::Graph& graph, Workers workers);
  void release(unsigned part);

 private:
  std::timed_mutex mutex_;
  std::shared_ptr<const CoreTiles> tiles_;
};

}  // namespace edgeloam::query
