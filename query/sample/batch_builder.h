#pragma once

#include <edgeloam/sample.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "query/sample/draw.h"
#include "query/sample/relabeler.h"
#include "query/sample/sample_job.h"
#include "storage/base/budget.h"
#include "storage/base/scratch_vector.h"

namespace edgeloam::query {

/// A frontier vertex's list, and where its draws belong in BatchBuilder::drawn().
struct FrontierList {
  storage::LiveList live;
  Vertex vertex;
  std::uint32_t first_draw;
};

/// Grows one batch's subgraph, and is the same for every device that the host drives:
///
///   start(); for each hop { plan_hop(); <fill drawn() from lists()>; absorb_hop(); } finish();
///
/// Devices differ only in how they fill drawn(). A builder can be used again, and keeps its memory.
class BatchBuilder {
 public:
  /// The job must outlive the batch. Loads the seeds into the relabeler.
  void start(const SampleJob& job, std::size_t batch, Relabeler& relabeler);

  /// Finds the frontier's lists. Throws kOutOfMemory where the batch would outgrow the budget.
  void plan_hop(const Budget& budget);
  /// One for each row of the frontier; some may have no draws.
  std::span<const FrontierList> lists() const { return lists_; }
  std::span<Vertex> drawn() { return std::span(edges_).subspan(hop_first_edge_); }
  StreamKey stream_key() const { return stream_key_; }
  Selection selection() const { return selection_; }

  /// Requires a relabeler that holds vertices().
  void absorb_hop(Relabeler& relabeler);
  std::span<const Vertex> vertices() const { return vertices_; }

  void finish(Subgraph& subgraph) const;

 private:
  const SampleJob* job_ = nullptr;
  std::size_t batch_ = 0;
  ScratchVector<Vertex> vertices_;
  std::vector<bool> repeated_seed_;
  ScratchVector<std::uint32_t> draws_by_row_;  // of the rows that have been expanded
  ScratchVector<Vertex> edges_;                // each edge's neighbor: its row, once absorbed
  std::vector<std::int64_t> vertices_per_hop_;
  std::vector<std::int64_t> edges_per_hop_;

  ScratchVector<FrontierList> lists_;
  std::size_t hop_first_edge_ = 0;
  StreamKey stream_key_ = 0;
  Selection selection_;
};

}  // namespace edgeloam::query
