#include "query/sample/batch_builder.h"

#include <algorithm>

#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// The builder's copy and room for a new row, then the two columns of the result.
constexpr std::uint64_t kBytesPerEdge = 2 * sizeof(Vertex) + 2 * sizeof(std::int64_t);

void check_size(std::uint64_t seeds_and_edges) {
  if (seeds_and_edges > Relabeler::kMaxRows) {
    fail(ErrorCode::kInvalidArgument,
         "a batch may have {} seeds and edges, not {}: lower the fan-outs or the batch size",
         Relabeler::kMaxRows, seeds_and_edges);
  }
}

// Batches are about equally large, so with some room to spare a column is allocated once.
void make_room(std::vector<std::int64_t>& column, std::size_t size) {
  if (size <= column.capacity()) return;
  column = {};
  column.reserve(size + size / 4);
}

}  // namespace

void BatchBuilder::start(const SampleJob& job, std::size_t batch, Relabeler& relabeler) {
  job_ = &job;
  batch_ = batch;
  const std::span<const Index> seeds = job.seeds(batch);
  check_size(seeds.size());
  vertices_.assign(seeds.begin(), seeds.end());
  relabeler.load(vertices_);
  repeated_seed_.resize(seeds.size());
  for (std::size_t row = 0; row < seeds.size(); ++row) {
    repeated_seed_[row] = relabeler.row_of(vertices_[row]) != row;
  }
  draws_by_row_.clear();
  edges_.clear();
  vertices_per_hop_ = {std::ssize(seeds)};
  edges_per_hop_.clear();
}

void BatchBuilder::plan_hop(const Budget& budget) {
  constexpr std::size_t kLookAhead = 32;
  const std::size_t hop = edges_per_hop_.size();
  const Selection selection = selection_ = job_->selection(hop);
  stream_key_ = job_->stream_key(batch_, hop);
  const storage::LiveAdjacency adjacency = job_->adjacency();

  const std::size_t first_row = draws_by_row_.size();
  const std::size_t end_row = vertices_.size();
  draws_by_row_.resize(end_row);
  lists_.resize(end_row - first_row);
  std::uint64_t draws = 0;
  for (std::size_t row = first_row; row < end_row; ++row) {
    adjacency.prefetch(vertices_[std::min(row + kLookAhead, end_row - 1)],
                       vertices_[std::min(row + kLookAhead / 2, end_row - 1)]);
    const Vertex vertex = vertices_[row];
    const storage::LiveList live =
        hop == 0 && repeated_seed_[row] ? storage::LiveList{} : adjacency.list(vertex);
    const std::uint32_t count = selection.count(live.degree);
    lists_[row - first_row] = {
        .live = live, .vertex = vertex, .first_draw = static_cast<std::uint32_t>(draws)};
    draws_by_row_[row] = count;
    draws += count;
  }

  hop_first_edge_ = edges_.size();
  check_size(repeated_seed_.size() + hop_first_edge_ + draws);
  budget.require((hop_first_edge_ + draws) * kBytesPerEdge, "one batch with these fan-outs");
  edges_.resize(hop_first_edge_ + draws);
}

void BatchBuilder::absorb_hop(Relabeler& relabeler) {
  const std::int64_t rows_before = std::ssize(vertices_);
  relabeler.relabel(drawn(), vertices_);
  vertices_per_hop_.push_back(std::ssize(vertices_) - rows_before);
  edges_per_hop_.push_back(std::ssize(drawn()));
}

void BatchBuilder::finish(Subgraph& subgraph) const {
  constexpr std::size_t kStride = 16;
  make_room(subgraph.vertices, vertices_.size());
  make_room(subgraph.neighbors, edges_.size());
  make_room(subgraph.expanded, edges_.size() + kStride);
  subgraph.batch = job_->batch_number(batch_);
  subgraph.vertices.assign(vertices_.begin(), vertices_.end());
  subgraph.neighbors.assign(edges_.begin(), edges_.end());
  subgraph.vertices_per_hop = vertices_per_hop_;
  subgraph.edges_per_hop = edges_per_hop_;

  // Writing a fixed number and letting the next row overwrite the excess saves a mispredicted
  // loop exit for each row.

  subgraph.expanded.resize(edges_.size() + kStride);
  std::int64_t* next = subgraph.expanded.data();
  for (std::int64_t row = 0; row < std::ssize(draws_by_row_); ++row) {
    const std::uint32_t draws = draws_by_row_[row];
    std::fill_n(next, kStride, row);
    if (draws > kStride) std::fill_n(next, draws, row);
    next += draws;
  }
  subgraph.expanded.resize(edges_.size());
}

}  // namespace edgeloam::query
