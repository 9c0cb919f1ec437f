#include "tests/reference/story.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <set>

namespace edgeloam::test {
namespace {

// It shows the weights of "pays".
constexpr const char* kAmount = "amount";

std::string joined(const std::multiset<std::string>& lines) {
  return std::accumulate(lines.begin(), lines.end(), std::string());
}

std::string edge_line(const std::string& relation, EdgeId id, const PlainStore::Edge& edge) {
  return fmt::format("edge {} #{} {}>{} {} @{}\n", relation, id, edge.source, edge.target,
                     edge.weight, edge.time);
}

std::string relation_line(const std::string& name, bool weights, bool times, bool undirected,
                          EdgeId next_id) {
  return fmt::format("type {} {} {} {} {}\n", name, weights, times, undirected, next_id);
}

bool joins(const PlainStore::Relation& relation, const PlainStore::Edge& edge,
           const std::string& source, const std::string& target) {
  return (edge.source == source && edge.target == target) ||
         (relation.undirected && edge.source == target && edge.target == source);
}

template <class Map>
std::string any_key(const Map& map, int place) {
  return std::next(map.begin(), place % std::ssize(map))->first;
}

}  // namespace

void PlainStore::remove_edges(const std::string& relation,
                              const std::function<bool(EdgeId, const Edge&)>& goes) {
  std::erase_if(relations.at(relation).edges, [&](const auto& one) {
    if (!goes(one.first, one.second)) return false;
    for (auto& [name, column] : columns) {
      if (column.relation == relation) column.rows.erase(std::to_string(one.first));
    }
    return true;
  });
}

void PlainStore::remove_vertex(const std::string& id) {
  vertices.erase(id);
  for (auto& [name, column] : columns) column.rows.erase(id);
  for (const auto& [name, relation] : relations)
    remove_edges(name, [&](EdgeId /*id*/, const Edge& edge) {
      return edge.source == id || edge.target == id;
    });
}

void PlainStore::apply(const Change& change) {
  const std::string source = to_string(change.source);
  const std::string target = to_string(change.target);
  if (change.kind == ChangeKind::kAddVertex) {
    EXPECT_TRUE(vertices.emplace(source, 0).second) << source;
  } else if (change.kind == ChangeKind::kRemoveVertex) {
    remove_vertex(source);
  } else if (change.kind == ChangeKind::kAddEdge) {
    EXPECT_TRUE(vertices.contains(source) && vertices.contains(target));
    Relation& relation = relations.at(change.type);
    relation.edges[change.edge_id.value()] = {source, target, change.weight.value_or(1),
                                              change.time.value_or(0)};
    relation.next_id = std::max(relation.next_id, *change.edge_id + 1);
  } else if (change.kind == ChangeKind::kSetRow) {
    const Rows row{.column = {.value_type = change.value_type}, .bytes = change.values};
    columns.at(change.column).rows[change.edge_id ? std::to_string(*change.edge_id) : source] =
        std::stod(row.text(0, 0));
  } else {
    std::erase_if(relations.at(change.type).edges, [&](const auto& one) {
      return one.second.source == source && one.second.target == target &&
             one.first == change.edge_id.value_or(one.first);
    });
  }
}

std::string PlainStore::text() const {
  std::multiset<std::string> lines;
  for (const auto& [id, number] : vertices) lines.insert(fmt::format("vertex {}\n", id));
  for (const auto& [name, own] : relations) {
    lines.insert(relation_line(name, own.has_weights, own.has_times, own.undirected, own.next_id));
    for (auto [id, edge] : own.edges) {
      lines.insert(edge_line(name, id, edge));
      std::swap(edge.source, edge.target);
      if (own.undirected && edge.source != edge.target) lines.insert(edge_line(name, id, edge));
    }
  }
  for (const auto& [name, column] : columns) {
    lines.insert(
        fmt::format("column {} of {} {}\n", name, column.relation, to_string(column.value_type)));
    for (const auto& [key, value] : column.rows) {
      if (column.relation.empty() || relations.at(column.relation).edges.contains(std::stoll(key)))
        lines.insert(fmt::format("row {} {} {}\n", name, key, value));
    }
  }
  return joined(lines);
}

std::string text_of(const Snapshot& graph) {
  std::multiset<std::string> lines;
  const auto id_of = [&](Index vertex) { return to_string(graph.id_of(vertex, "user")); };
  for (const Index vertex : graph.vertices("user")) {
    lines.insert(fmt::format("vertex {}\n", id_of(vertex)));
    EXPECT_EQ(graph.find(id_of(vertex), "user"), vertex);
  }
  for (const EdgeType& type : graph.schema().edge_types) {
    const std::string& name = type.relation;
    lines.insert(relation_line(name, type.has_weights, type.has_times, type.undirected,
                               graph.edge_id_count(name)));
    std::map<Direction, std::multiset<std::string>> found;
    for (const Index vertex : graph.vertices("user")) {
      for (const Direction direction : {Direction::kOut, Direction::kIn}) {
        const std::vector<Neighbor> list = graph.edges(vertex, direction, name);
        EXPECT_TRUE(std::ranges::is_sorted(list, {}, [](const Neighbor& one) {
          return std::tuple(one.time, one.vertex, one.id);
        }));
        for (const Neighbor& one : list) {
          PlainStore::Edge edge{id_of(vertex), id_of(one.vertex), one.weight, one.time};
          if (direction == Direction::kIn) std::swap(edge.source, edge.target);
          found[direction].insert(edge_line(name, one.id, edge));
        }
      }
    }
    EXPECT_EQ(found[Direction::kOut], found[Direction::kIn]);
    EXPECT_EQ(found[Direction::kOut].size(), graph.edge_count(name));
    lines.merge(found[Direction::kOut]);
  }
  for (const Column& column : graph.schema().columns) {
    const std::string relation =
        column.of_edges ? graph.schema().edge_types[column.type].relation : "";
    lines.insert(
        fmt::format("column {} of {} {}\n", column.name, relation, to_string(column.value_type)));
    std::vector<Index> all(column.of_edges ? graph.edge_id_count(relation)
                                           : graph.index_count("user"));
    std::iota(all.begin(), all.end(), 0);
    const Rows rows = graph.gather(column.name, all);
    for (const Index row : all) {
      const double value = std::stod(rows.text(row, 0));
      if (value == 0) continue;
      const std::string key = column.of_edges                ? std::to_string(row)
                              : graph.has_index(row, "user") ? id_of(row)
                                                             : "removed";
      lines.insert(fmt::format("row {} {} {}\n", column.name, key, value));
    }
  }
  return joined(lines);
}

Story::Story(std::uint64_t seed, bool alters, bool returns)
    : random_(seed), alters_(alters), returns_(returns) {
  now_.vertices = {{"u0", -1}, {"u1", -2}};
  now_.relations["pays"] = {
      .has_weights = true, .has_times = true, .next_id = 1, .edges = {{0, {"u0", "u1", 2, 3}}}};
  states_.push_back(now_);
  now_.relations["knows"] = {.undirected = true};
  now_.columns = {
      {"balance", {}}, {"memo", {.relation = "pays"}}, {"since", {.relation = "knows"}}};
  states_.push_back(now_);
  const auto add_types = [](Database& writer) {
    WriteBatch batch;
    batch.alter(
        {.part = SchemaPart::kEdgeType, .name = "knows", .has_ids = true, .undirected = true});
    batch.alter({.name = "balance", .value_type = ValueType::kInt64});
    for (const auto& [name, type] : {std::pair("memo", "pays"), std::pair("since", "knows")})
      batch.alter({.name = name, .type = type, .of_edges = true, .value_type = ValueType::kInt64});
    return writer.commit(batch, {.request_id = "types"});
  };
  steps_[0] = {add_types, 1};
  now_.columns[kAmount] = {
      .relation = "pays", .value_type = ValueType::kFloat32, .rows = {{"0", 2}}};
  states_.push_back(now_);
  const auto add_amounts = [](Database& writer) {
    writer.import_column(
        {.name = kAmount, .bytes = std::as_bytes(std::span<const float>(std::array{2.0F}))},
        {.of_edges = true, .type = "pays"});
    return 2;
  };
  steps_[1] = {add_amounts, 2};
}

void Story::create(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder.string() + ".csv";
  std::ofstream(file) << "source,target,amount,at\nu0,u1,2,3\n";
  import_files(folder, {{file, "user", "pays", "user"}},
               {.weight_column = kAmount,
                .time_column = "at",
                .edge_ids = true,
                .chunk_bytes = 4096,
                .partition_bytes = 4096,
                .resources = {.threads = 1}});
  remove(file);
}

const Story::Step& Story::step_after(std::int64_t commit) {
  while (std::ssize(states_) <= commit + 1) add_step();
  return steps_.at(commit);
}

std::int64_t Story::commit_after(std::int64_t commit, Database& writer) {
  return step_after(commit).make(writer);
}
std::int64_t Story::number_after(std::int64_t commit) { return step_after(commit).last_commit; }

const PlainStore& Story::at(std::int64_t commit) {
  while (std::ssize(states_) <= commit) add_step();
  return states_[commit];
}

void Story::add_step() {
  const std::int64_t before = std::ssize(states_) - 1;
  constexpr std::array kOpening{6, 3, 100, 1, 0};  // so that a short story has one of each
  const std::size_t step = steps_.size() - 2;
  const int dice = !alters_ ? 100 : step < kOpening.size() ? kOpening.at(step) : below(30);
  std::function<std::int64_t(Database&)> make;
  if (dice == 0 && !tagged_.empty()) {
    const std::int64_t back = tagged_[below(static_cast<int>(tagged_.size()))];
    for (const auto& [name, undone] : std::exchange(now_, states_[back]).relations) {
      if (const auto own = now_.relations.find(name); own != now_.relations.end())
        own->second.next_id = std::max(own->second.next_id, undone.next_id);
    }
    make = [back](Database& writer) { return writer.restore_to({.tag = std::to_string(back)}); };
  } else {
    WriteBatch batch;
    if (dice > 0 && dice < 6) alter(batch);
    if (dice > 2 && dice < 6) states_.push_back(now_);
    const std::vector<EdgeId> ids = dice == 1 || dice == 2 ? std::vector<EdgeId>() : edit(batch);
    const bool tags = returns_ && (dice == 6 || dice == 7);
    if (tags) tagged_.push_back(before);
    make = [batch, ids, before, tags](Database& writer) {
      if (tags) writer.tag(std::to_string(before), writer.snapshot_at({.commit = before}));
      std::vector<EdgeId> given;
      const std::int64_t number =
          writer.commit(batch, {.request_id = std::to_string(before), .edge_ids = &given});
      EXPECT_EQ(given, ids);
      return number;
    };
  }
  states_.push_back(now_);
  steps_[before] = {std::move(make), std::ssize(states_) - 1};
}

void Story::alter(WriteBatch& batch) {
  using enum SchemaAction;
  constexpr SchemaPart kEdges = SchemaPart::kEdgeType;
  const std::string fresh = "n" + std::to_string(++names_);
  const std::string column = any_key(now_.columns, below(100));
  const std::string name = any_key(now_.relations, below(100));
  PlainStore::Relation& relation = now_.relations.at(name);
  const int dice = below(8);
  if (dice == 0 && column != kAmount) {
    batch.alter({.action = kRename, .name = column, .new_name = fresh});
    now_.columns[fresh] = now_.columns.extract(column).mapped();
  } else if (dice == 1 && column != kAmount) {
    batch.alter({.action = kDrop, .name = column});
    now_.columns.erase(column);
  } else if (dice == 2) {
    now_.columns[column].value_type = below(2) == 0 ? ValueType::kInt16 : ValueType::kFloat64;
    batch.alter(
        {.action = kConvert, .name = column, .value_type = now_.columns[column].value_type});
  } else if (dice == 3) {
    const bool undirected = below(2) == 0;
    batch.alter({.part = SchemaPart::kVertexType, .name = fresh});
    batch.alter({.part = kEdges,
                 .name = fresh,
                 .source_type = "user",
                 .target_type = "user",
                 .has_ids = true,
                 .undirected = undirected});
    if (below(2) == 0)
      batch.alter({.action = kDrop, .part = SchemaPart::kVertexType, .name = fresh});
    now_.relations[fresh] = {.undirected = undirected};
  } else if (dice == 4 && name != "pays") {
    const bool drops = below(2) == 0;
    batch.alter({.action = drops ? kDrop : kRename,
                 .part = kEdges,
                 .name = name,
                 .new_name = drops ? "" : fresh});
    std::erase_if(now_.columns,
                  [&](const auto& one) { return drops && one.second.relation == name; });
    for (auto& [key, table] : now_.columns)
      table.relation = table.relation == name ? fresh : table.relation;
    if (auto old = now_.relations.extract(name); !drops) now_.relations[fresh] = old.mapped();
  } else if (dice == 5 && !relation.has_times) {
    batch.alter({.action = kConvert,
                 .part = kEdges,
                 .name = name,
                 .has_weights = true,
                 .has_times = true,
                 .time = "40"});
    relation.has_weights = relation.has_times = true;
    for (auto& [id, edge] : relation.edges) edge.time = 40;
  } else {
    const bool of_edges = below(2) == 0;
    batch.alter({.name = fresh,
                 .type = of_edges ? name : "user",
                 .of_edges = of_edges,
                 .value_type = ValueType::kInt64});
    now_.columns[fresh] = {.relation = of_edges ? name : ""};
  }
}

// Values of some columns for one vertex or edge, which count unless the batch removes that.
std::vector<RowValues> Story::rows_for(const std::string& relation, const std::string& key) {
  std::vector<RowValues> rows;
  for (auto& [name, column] : now_.columns) {
    if (column.relation != relation || below(3) == 0) continue;
    const int value = 1 + below(99);
    rows.emplace_back(name, value);
    later_.emplace_back([this, relation, key, value, column_name = name,
                         number = relation.empty() ? now_.vertices.at(key) : 0] {
      const bool is_there = relation.empty()
                                ? now_.vertices.contains(key) && now_.vertices.at(key) == number
                                : now_.relations.at(relation).edges.contains(std::stoll(key));
      if (!is_there) return;
      now_.columns.at(column_name).rows[key] = value;
      if (column_name == kAmount)
        now_.relations.at(relation).edges.at(std::stoll(key)).weight = value;
    });
  }
  return rows;
}

void Story::put_edge(WriteBatch& batch, const std::string& name, std::vector<EdgeId>& ids) {
  PlainStore::Relation& relation = now_.relations.at(name);
  PlainStore::Edge edge{.source = any_id(), .target = below(2) == 0 ? "u3" : any_id()};
  const std::string source = edge.source;
  const std::string target = edge.target;
  std::vector<EdgeId> same;
  for (const auto& [id, old] : relation.edges) {
    if (joins(relation, old, source, target)) same.push_back(id);
  }
  const bool upserts = same.size() < 2 && below(2) == 0;
  const bool updates = upserts && !same.empty();
  const EdgeId id = ids.emplace_back(updates ? same[0] : relation.next_id++);
  if (updates) edge = relation.edges.at(id);
  EdgeValues values{.type = name};
  if (relation.has_weights && below(2) == 0) values.weight = edge.weight = 1 + below(9);
  if (relation.has_times && (!updates || below(2) == 0)) values.time = edge.time = below(12) * 5;
  relation.edges[id] = edge;
  if (name == "pays") now_.columns.at(kAmount).rows[std::to_string(id)] = edge.weight;
  for (const std::string& end : {source, target}) now_.vertices.emplace(end, ++names_);
  values.rows = rows_for(name, std::to_string(id));
  upserts ? batch.upsert_edge(source, target, values) : batch.add_edge(source, target, values);
}

std::vector<EdgeId> Story::edit(WriteBatch& batch) {
  std::vector<EdgeId> ids;
  for (int left = 1 + below(25), dice = 0; left > 0; --left, dice = below(100)) {
    const std::string name = any_key(now_.relations, below(100));
    PlainStore::Relation& relation = now_.relations.at(name);
    const std::string id = any_id();
    const EdgeId edge_id = below(static_cast<int>(relation.next_id) + 1);
    if (dice < 8) {
      now_.vertices.emplace(id, ++names_);
      batch.add_vertex(id, "user", rows_for("", id));
    } else if (dice < 10) {
      batch.remove_vertex(id, "user");
      now_.remove_vertex(id);
    } else if (dice < 16) {
      batch.remove_edge(id, "u3", name);
      now_.remove_edges(name,
                        [&](EdgeId /*id*/, auto& edge) { return joins(relation, edge, id, "u3"); });
    } else if (dice < 26 && edge_id < relation.next_id) {
      batch.remove_edge_by_id(edge_id, name);
      now_.remove_edges(name, [&](EdgeId own, auto& /*edge*/) { return own == edge_id; });
    } else if (dice == 26 && relation.has_times) {
      const Time limit = below(20);
      batch.remove_edges_older_than(limit, name);
      now_.remove_edges(name, [&](EdgeId /*id*/, auto& edge) { return edge.time < limit; });
    } else if (dice < 40 && relation.edges.contains(edge_id)) {
      for (const RowValues& row : rows_for(name, std::to_string(edge_id)))
        batch.set_row(row.column, edge_id, row.value_type, row.bytes);
    } else {
      put_edge(batch, name, ids);
    }
  }
  for (const auto& set_row : std::exchange(later_, {})) set_row();
  return ids;
}

}  // namespace edgeloam::test
