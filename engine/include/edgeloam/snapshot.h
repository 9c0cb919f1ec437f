#pragma once

#include <edgeloam/epoch.h>
#include <edgeloam/pagerank.h>
#include <edgeloam/sample.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace edgeloam {

/// A graph that never changes. It is cheap to copy, and every call is safe from many threads.
/// An index that is no vertex throws kNotFound, and a damaged page kCorruption.
class EDGELOAM_API Snapshot {
 public:
  /// The number of the last commit that it includes; 0 after import.
  std::int64_t commit() const;
  std::int64_t vertex_count() const;
  std::int64_t edge_count() const;
  /// The size of an array by vertex index: vertex_count(), plus the vertices that were removed.
  std::int64_t index_count() const;
  /// The index of each vertex, in rising order.
  std::vector<Index> vertices() const;

  std::optional<Index> find(const Id& id) const;
  /// Like find(), but throws kNotFound, naming the id.
  Index index_of(const Id& id) const;
  /// An integer while all of the store's ids are, and else text.
  Id id_of(Index vertex) const;
  /// The vertices of a comma-separated list of ids, with CSV's quoting.
  std::vector<Index> parse_vertices(std::string_view list) const;
  /// The vertices of a file with one id a line. It may be compressed, or "-" for standard input.
  /// A line that starts with "# " is a comment.
  std::vector<Index> read_vertices(const std::filesystem::path& file) const;

  std::int64_t degree(Index vertex, Direction direction = Direction::kOut) const;
  /// In rising order, with one entry for each parallel edge.
  std::vector<Index> neighbors(Index vertex, Direction direction = Direction::kOut) const;

  /// Samples one batch. It equals the batch of that number in an epoch that
  /// gives it the same seeds.
  Subgraph sample(std::span<const Index> seeds, const SampleOptions& options,
                  std::int64_t batch = 0) const;
  /// Samples all the seeds batch by batch, on all threads, ahead of the caller.
  Epoch sample_epoch(std::vector<Index> seeds, const SampleOptions& options,
                     const BatchOptions& batching = {}) const;

  /// Unweighted: parallel edges count, and vertices without out-edges spread their rank evenly.
  PageRankResult pagerank(const PageRankOptions& options = {}) const;

 private:
  friend class Database;
  struct State;
  explicit Snapshot(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace edgeloam
