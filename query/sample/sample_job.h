#pragma once

#include <edgeloam/sample.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "query/sample/draw.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// A checked request for batches: everything that decides what they hold.
class SampleJob {
 public:
  /// Throws kInvalidArgument for a bad option, and kNotFound for a seed that is no vertex.
  SampleJob(std::shared_ptr<const storage::Graph> graph, std::vector<Index> seeds,
            SampleOptions options, const BatchOptions& batching, std::int64_t first_batch = 0);

  const storage::Graph& graph() const { return *graph_; }
  storage::LiveAdjacency adjacency() const { return graph_->adjacency(options_.direction); }
  const Device& device() const { return options_.device; }

  std::size_t hop_count() const { return options_.fanouts.size(); }
  Selection selection(std::size_t hop) const;

  /// Below, `batch` counts from 0 within the job.
  std::size_t batch_count() const;
  std::int64_t batch_number(std::size_t batch) const;
  std::span<const Index> seeds(std::size_t batch) const;
  StreamKey stream_key(std::size_t batch, std::size_t hop) const;

 private:
  void shuffle_seeds();

  std::shared_ptr<const storage::Graph> graph_;
  std::vector<Index> seeds_;
  SampleOptions options_;
  std::size_t batch_size_;
  std::int64_t first_batch_;
};

}  // namespace edgeloam::query
