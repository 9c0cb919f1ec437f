// A plain graph with types, weights, times, edge ids and columns, which takes random edits.
#pragma once

#include <edgeloam/edgeloam.h>

#include <functional>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace edgeloam::test {

struct TypedGraph {
  struct Edge {
    Index source;
    Index target;
    Neighbor data;  ///< But for its vertex.
  };

  explicit TypedGraph(Schema its_schema);

  /// An id that is new, or that returns, takes the next index.
  Index add_vertex(int type, std::int64_t id);
  void add_edge(int type, Index source, Index target, float weight, Time time);
  /// Makes some edits, with ids below `id_range`, and returns the batch that makes the same.
  WriteBatch edit_at_random(std::mt19937_64& random, int edits, int id_range);

  /// In the canonical order.
  std::vector<Neighbor> list(int type, Index vertex, Direction direction) const;
  std::vector<Index> vertices(int type) const;
  /// Every column holds integers.
  std::vector<std::int64_t> row(int column, Index index) const;

  Schema schema;
  std::vector<std::vector<std::int64_t>> ids;  ///< By type and index.
  std::vector<std::set<Index>> removed;
  std::vector<std::vector<Edge>> edges;  ///< By type, in the order of arrival.
  std::vector<EdgeId> id_counts;
  std::map<std::pair<int, Index>, std::vector<std::int64_t>> rows;

 private:
  void erase_rows(bool of_edges, int type, Index index);
  void remove_edges(int type, const std::function<bool(const Edge&)>& is_doomed);
  void remove_vertex(int type, Index vertex);
  void set_random_row(std::mt19937_64& random, WriteBatch& batch);
};

/// Mostly small whole numbers, with some zeros and a few that are far larger or smaller.
float random_weight(std::mt19937_64& random);

}  // namespace edgeloam::test
