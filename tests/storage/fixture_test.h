// Stores that released versions wrote. Neither they nor what their tests expect may ever change.
#pragma once

#include <sstream>

#include "tests/support/store_test.h"

namespace edgeloam::test {

class FixtureTest : public StoreTest {
 protected:
  void copy_fixture(const std::string& name) {
    std::filesystem::copy(Path(EDGELOAM_SOURCE_DIR) / "tests/fixtures" / name, next_store(),
                          std::filesystem::copy_options::recursive);
  }
};

// Equal edges in a row are shown once, with their number.
inline void print_edges(std::ostream& text, const Snapshot& graph, Index vertex,
                        Direction direction, const EdgeType& type) {
  const std::vector<Neighbor> edges = graph.edges(vertex, direction, type.relation);
  for (auto edge = edges.begin(); edge != edges.end();) {
    const auto end =
        std::find_if(edge, edges.end(), [&](const Neighbor& next) { return next != *edge; });
    text << (direction == Direction::kOut ? " >" : " <") << type.relation << ':' << edge->vertex;
    if (type.has_weights) text << ',' << edge->weight;
    if (type.has_times) text << '@' << graph.format_time(edge->time);
    if (type.has_ids) text << '#' << edge->id;
    if (end - edge > 1) text << '*' << end - edge;
    edge = end;
  }
}

/// Each vertex with its index and both of its lists.
inline std::string lists_of(const Snapshot& graph) {
  std::ostringstream text;
  const Schema& schema = graph.schema();
  for (int type = 0; type < std::ssize(schema.vertex_types); ++type) {
    const std::string& name = schema.vertex_types[type];
    for (const Index vertex : graph.vertices(name)) {
      const Id id = graph.id_of(vertex, name);
      text << name << ' ' << graph.index_of(id, name) << ' ' << to_string(id);
      for (const EdgeType& edges : schema.edge_types) {
        if (edges.source_type == type) print_edges(text, graph, vertex, Direction::kOut, edges);
        if (edges.target_type == type) print_edges(text, graph, vertex, Direction::kIn, edges);
      }
      text << '\n';
    }
  }
  return text.str();
}

}  // namespace edgeloam::test
