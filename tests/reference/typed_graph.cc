#include "tests/reference/typed_graph.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace edgeloam::test {

TypedGraph::TypedGraph(Schema its_schema)
    : schema(std::move(its_schema)),
      ids(schema.vertex_types.size()),
      removed(ids.size()),
      edges(schema.edge_types.size()),
      id_counts(edges.size()) {}

Index TypedGraph::add_vertex(int type, std::int64_t id) {
  for (Index index = 0; index < std::ssize(ids[type]); ++index) {
    if (ids[type][index] == id && !removed[type].contains(index)) return index;
  }
  ids[type].push_back(id);
  return std::ssize(ids[type]) - 1;
}

void TypedGraph::add_edge(int type, Index source, Index target, float weight, Time time) {
  const EdgeType& has = schema.edge_types[type];
  edges[type].push_back({.source = source,
                         .target = target,
                         .data = {.weight = has.has_weights ? weight : 1,
                                  .time = has.has_times ? time : 0,
                                  .id = has.has_ids ? id_counts[type]++ : 0}});
}

void TypedGraph::erase_rows(bool of_edges, int type, Index index) {
  for (int number = 0; number < std::ssize(schema.columns); ++number) {
    const Column& column = schema.columns[number];
    if (column.of_edges == of_edges && column.type == type) rows.erase({number, index});
  }
}

void TypedGraph::remove_edges(int type, const std::function<bool(const Edge&)>& is_doomed) {
  for (const Edge& edge : edges[type]) {
    if (is_doomed(edge)) erase_rows(true, type, edge.data.id);
  }
  std::erase_if(edges[type], is_doomed);
}

void TypedGraph::remove_vertex(int type, Index vertex) {
  removed[type].insert(vertex);
  erase_rows(false, type, vertex);
  for (int i = 0; i < std::ssize(edges); ++i) {
    const EdgeType& ends = schema.edge_types[i];
    remove_edges(i, [&](const Edge& edge) {
      return (ends.source_type == type && edge.source == vertex) ||
             (ends.target_type == type && edge.target == vertex);
    });
  }
}

void TypedGraph::set_random_row(std::mt19937_64& random, WriteBatch& batch) {
  const auto number = static_cast<int>(random() % schema.columns.size());
  const Column& column = schema.columns[number];
  const std::uint64_t count =
      (column.of_edges ? edges[column.type].size() : ids[column.type].size());
  if (count == 0) return;
  auto index = static_cast<Index>(random() % count);
  if (column.of_edges) index = edges[column.type][index].data.id;
  if (!column.of_edges && removed[column.type].contains(index)) return;
  std::vector<std::int64_t>& values = rows[{number, index}];
  values.resize(column.width);
  for (std::int64_t& value : values) value = static_cast<std::int64_t>(random() % 100);
  batch.set_row(
      column.name, column.of_edges ? index : ids[column.type][index], values,
      column.of_edges ? schema.edge_types[column.type].relation : schema.vertex_types[column.type]);
}

WriteBatch TypedGraph::edit_at_random(std::mt19937_64& random, int edits, int id_range) {
  const auto random_id = [&] {
    return static_cast<std::int64_t>(std::pow(std::uniform_real_distribution<>()(random), 4) *
                                     id_range);
  };
  WriteBatch batch;
  for (int i = 0; i < edits; ++i) {
    const auto type = static_cast<int>(random() % edges.size());
    const EdgeType& ends = schema.edge_types[type];
    const std::uint64_t dice = random() % 400;
    if (dice < 300 || edges[type].empty()) {
      const std::array pair{random_id(), random_id()};
      const float weight = random_weight(random);
      const Time time = static_cast<Time>(random() % 100) - 10;
      const Index source = add_vertex(ends.source_type, pair[0]);
      add_edge(type, source, add_vertex(ends.target_type, pair[1]), weight, time);
      batch.add_edge(pair[0], pair[1],
                     {.type = ends.relation,
                      .weight = ends.has_weights ? std::optional<double>(weight) : std::nullopt,
                      .time = ends.has_times ? std::optional(time) : std::nullopt});
      continue;
    }
    const Edge doomed = edges[type][random() % edges[type].size()];
    if (dice < 399 || ids[ends.source_type][doomed.source] < 3) {
      remove_edges(type, [&](const Edge& edge) {
        return edge.source == doomed.source && edge.target == doomed.target;
      });
      batch.remove_edge(ids[ends.source_type][doomed.source], ids[ends.target_type][doomed.target],
                        ends.relation);
    } else {
      remove_vertex(ends.source_type, doomed.source);
      batch.remove_vertex(ids[ends.source_type][doomed.source],
                          schema.vertex_types[ends.source_type]);
    }
  }
  for (int i = 0; i < edits / 2 && !schema.columns.empty(); ++i) set_random_row(random, batch);
  return batch;
}

std::vector<Neighbor> TypedGraph::list(int type, Index vertex, Direction direction) const {
  std::vector<Neighbor> found;
  for (const Edge& edge : edges[type]) {
    if ((direction == Direction::kOut ? edge.source : edge.target) != vertex) continue;
    found.emplace_back(edge.data).vertex = direction == Direction::kOut ? edge.target : edge.source;
  }
  std::ranges::stable_sort(found, {},
                           [](const Neighbor& one) { return std::pair(one.time, one.vertex); });
  return found;
}

std::vector<Index> TypedGraph::vertices(int type) const {
  std::vector<Index> indices;
  for (Index index = 0; index < std::ssize(ids[type]); ++index) {
    if (!removed[type].contains(index)) indices.push_back(index);
  }
  return indices;
}

std::vector<std::int64_t> TypedGraph::row(int column, Index index) const {
  const auto set = rows.find({column, index});
  return set != rows.end() ? set->second
                           : std::vector<std::int64_t>(
                                 schema.columns[column].width,
                                 schema.columns[column].missing == Missing::kMinusOne ? -1 : 0);
}

float random_weight(std::mt19937_64& random) {
  const std::uint64_t dice = random() % 200;
  return dice == 0   ? 3e7F
         : dice < 3  ? 1e-12F
         : dice < 30 ? 0
                     : static_cast<float>(dice % 9 + 1) / 4;
}

}  // namespace edgeloam::test
