// The commands of the point queries.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/point_output.h"
#include "tools/cli/terminal.h"
#include "tools/cli/vertex_flags.h"

namespace edgeloam::cli {
namespace {

struct PointArguments {
  // Opens the graph, whose unit the times are in.
  Snapshot open() {
    rows.style();
    const Snapshot graph = store.snapshot();
    window.convert(graph, query.since, query.before);
    return graph;
  }
  const std::string& source_type(const Snapshot& graph) const {
    return graph.schema().vertex_types[find_source_type(graph.schema(), query)];
  }
  Index source_in(const Snapshot& graph) const {
    return graph.index_of(source, source_type(graph));
  }
  Index target_in(const Snapshot& graph) const {
    const Schema& schema = graph.schema();
    return graph.index_of(target, schema.vertex_types[find_target_type(schema, query)]);
  }

  StoreArguments store;
  QueryOptions query;
  WindowFlags window;
  OutputFlags rows;
  std::string source;
  std::string target;
  VertexFlags sources;
  std::vector<VertexFile> vertex_files;
  int hops = 0;
  PageOptions page;
  PathOptions path;
  LocalRankOptions ranking;
};

void run_has_edge(PointArguments& arguments) {
  const Snapshot graph = arguments.open();
  const bool found =
      graph.has_edge(arguments.source_in(graph), arguments.target_in(graph), arguments.query);
  arguments.rows.json ? print_json({{"has_edge", found}}) : print(found ? "yes\n" : "no\n");
}

void run_edges_between(PointArguments& arguments) {
  const Snapshot graph = arguments.open();
  write_edges(
      graph, arguments.query,
      graph.edges_between(arguments.source_in(graph), arguments.target_in(graph), arguments.query),
      {}, arguments.rows);
}

void run_edge_page(PointArguments& arguments) {
  const Snapshot graph = arguments.open();
  const EdgePage page =
      graph.edge_page(arguments.source_in(graph), arguments.page, arguments.query);
  write_edges(graph, arguments.query, page.edges, page.columns, arguments.rows);
  const std::int64_t end = arguments.page.offset + std::ssize(page.edges.sources);
  if (end < page.total)
    report(fmt::format("the list has {} edges; --offset {} gives the next page", page.total, end));
}

void run_common_neighbors(PointArguments& arguments) {
  const Snapshot graph = arguments.open();
  const Index other = arguments.query.target_type.empty()
                          ? graph.index_of(arguments.target, arguments.source_type(graph))
                          : arguments.target_in(graph);
  const VertexList found =
      graph.common_neighbors(arguments.source_in(graph), other, arguments.query);
  VertexRows rows(graph, arguments.rows, {}, {});
  rows.add(found, [](std::size_t /*i*/) { return std::vector<TableCell>(); });
  rows.finish();
}

void run_within_hops(PointArguments& arguments) {
  arguments.sources.require_one();
  const Snapshot graph = arguments.open();
  const Neighborhood found = graph.within_hops(
      arguments.sources.read(graph, arguments.source_type(graph)), arguments.hops, arguments.query);
  VertexRows rows(graph, arguments.rows, {},
                  {{{.name = "hops", .kind = TableField::Kind::kInteger}}});
  rows.add(found.vertices, [&](std::size_t i) { return std::vector<TableCell>{found.hops[i]}; });
  rows.finish();
}

void run_subgraph(PointArguments& arguments) {
  arguments.sources.choices += ", or --vertices";
  arguments.sources.require_one(arguments.vertex_files.empty() ? 0 : 1);
  const Snapshot graph = arguments.open();
  VertexList vertices;
  for (const VertexFile& file : arguments.vertex_files) {
    const std::string& type = file.type.empty() ? arguments.source_type(graph) : file.type;
    for (const Index index : read_vertices(graph, file.path, type))
      vertices.indices.push_back(index);
    vertices.types.resize(vertices.indices.size(), find_vertex_type(graph.schema(), type));
  }
  if (arguments.vertex_files.empty()) {
    const std::vector<Index> sources = arguments.sources.read(graph, arguments.source_type(graph));
    vertices = graph.within_hops(sources, arguments.hops, arguments.query).vertices;
  }
  write_edges(graph, arguments.query, graph.subgraph(vertices, arguments.query), {},
              arguments.rows);
}

void run_shortest_path(PointArguments& arguments) {
  const Snapshot graph = arguments.open();
  const PathOptions& options = arguments.path;
  const ShortestPath path = graph
                                .shortest_path(arguments.source_in(graph),
                                               arguments.target_in(graph), options, arguments.query)
                                .value_or(ShortestPath());
  const auto kind = options.weighted ? TableField::Kind::kFloat64 : TableField::Kind::kInteger;
  VertexRows rows(graph, arguments.rows, {}, {{{.name = "distance", .kind = kind}}});
  double distance = 0;
  rows.add(path.vertices, [&](std::size_t i) {
    if (i > 0) distance += path.edges.weights[i - 1];
    return std::vector{options.weighted ? TableCell(distance) : static_cast<std::int64_t>(i)};
  });
  rows.finish();
  if (!path.vertices.indices.empty()) return;
  report(fmt::format("there is no path from {} to {}{}", in_quotes(arguments.source),
                     in_quotes(arguments.target),
                     options.max_hops ? fmt::format(" within {} hops", *options.max_hops) : ""));
}

void run_local_pagerank(PointArguments& arguments) {
  constexpr std::size_t kRowsAtOnce = 1 << 16;
  arguments.sources.require_one();
  const Snapshot graph = arguments.open();
  const std::string& type = arguments.source_type(graph);
  const std::vector<Index> sources = arguments.sources.read(graph, type);
  const TableField source_field = id_field(graph, arguments.rows, "source");
  VertexRows rows(graph, arguments.rows, {source_field},
                  {{{.name = "score", .kind = TableField::Kind::kFloat64},
                    {.name = "error", .kind = TableField::Kind::kFloat64}}});
  const auto top = static_cast<std::size_t>(arguments.ranking.top);
  for (std::span<const Index> left = sources; !left.empty();) {
    const auto part = left.first(std::min(left.size(), top == 0 ? 1 : kRowsAtOnce / top + 1));
    const std::vector<Id> ids = graph.ids_of(part, type);
    auto id = ids.begin();
    for (const LocalRanks& ranks : graph.local_pagerank(part, arguments.ranking, arguments.query)) {
      const Id shown = source_field.kind == TableField::Kind::kText ? Id(to_string(*id++)) : *id++;
      rows.add(ranks.vertices, [&](std::size_t i) {
        return std::vector<TableCell>{cell_of(shown), ranks.scores[i], ranks.error};
      });
    }
    left = left.subspan(part.size());
    throw_if_interrupted();
  }
  rows.finish();
}

enum class Ends { kOne, kTwo, kMany };

PointArguments& add_point_query(CLI::App& command, void (*run)(PointArguments&), Ends ends) {
  PointArguments& arguments = add_action(command, run);
  QueryOptions& query = arguments.query;
  arguments.store.add_server_flags(command);
  arguments.store.add_as_of_flags(command);
  if (ends == Ends::kMany) {
    arguments.sources.add_to(command, "ids");
  } else {
    command.add_option("ID", arguments.source, "A vertex, as the input named it")->required();
  }
  command.add_option("--source-type", query.source_type, "Its vertex type, if several would fit");
  if (ends == Ends::kTwo) {
    command.add_option("OTHER", arguments.target, "The other vertex")->required();
  }
  if (run != run_subgraph) {
    command.add_option(
        "--target-type", query.target_type,
        ends == Ends::kTwo ? "The other's vertex type" : "Give only vertices of this type");
  }
  add_edge_types_flag(command, query.edge_types);
  add_choice_flag(command, "--direction", query.direction,
                  "Follow out-edges, in-edges or both (out)");
  arguments.window.add_to(command);
  add_integer_flag(command, "--max-edges", query.max_edges, std::int64_t{0},
                   "Refuse a query that would read more edges (no limit)");
  run == run_has_edge ? add_json_flag(command, arguments.rows.json)
                      : arguments.rows.add_to(command, "Write the rows to a file");
  return arguments;
}

void add_edge_queries(CLI::App& program) {
  add_point_query(add_command(program, "has-edge", "Say whether an edge joins two vertices",
                              "graph.db ann bob --since 2024-01-01"),
                  run_has_edge, Ends::kTwo);
  add_point_query(add_command(program, "edges-between", "List the edges between two vertices",
                              "graph.db ann bob --direction both"),
                  run_edges_between, Ends::kTwo);
  CLI::App& command = add_command(program, "edge-page", "List a part of a vertex's edges",
                                  "graph.db ann --reverse --limit 20 --columns amount");
  PageOptions& page = add_point_query(command, run_edge_page, Ends::kOne).page;
  add_integer_flag(command, "--offset", page.offset, std::int64_t{0}, "Edges to pass over (0)");
  add_integer_flag(command, "--limit", page.limit, std::int64_t{0}, "The most edges (100)");
  command.add_flag("--reverse", page.reverse, "Start at the end, where the latest edges are");
  add_list_flag(command, "--columns", page.columns, "Of the edges, or else of the neighbors");
}

void add_vertex_queries(CLI::App& program) {
  add_point_query(add_command(program, "common-neighbors", "List the neighbors that two share",
                              "graph.db ann bob"),
                  run_common_neighbors, Ends::kTwo);
  CLI::App& near = add_command(program, "within-hops", "List the vertices near some others",
                               "graph.db --ids ann --hops 2");
  add_integer_flag(near, "--hops", add_point_query(near, run_within_hops, Ends::kMany).hops, 0,
                   "The most edges on the way")
      ->required();
  CLI::App& among = add_command(program, "subgraph", "List the edges among some vertices",
                                "graph.db --ids ann,bob --hops 1 --output near.csv");
  PointArguments& arguments = add_point_query(among, run_subgraph, Ends::kMany);
  add_vertex_files_flag(among, arguments.vertex_files,
                        "TYPE=FILE, with one id a line; it may be given for each type");
  add_integer_flag(among, "--hops", arguments.hops, 0, "Add the vertices within so many hops (0)")
      ->excludes("--vertices");
}

}  // namespace

void add_point_queries(CLI::App& program) {
  add_edge_queries(program);
  add_vertex_queries(program);
  CLI::App& search =
      add_command(program, "shortest-path", "Find a shortest path between two vertices",
                  "graph.db ann bob --direction both");
  PathOptions& path = add_point_query(search, run_shortest_path, Ends::kTwo).path;
  search.add_flag("--weighted", path.weighted, "Add up weights in place of hops");
  add_integer_flag(search, "--max-hops", path.max_hops, std::int64_t{0},
                   "A longer path counts as none");
  CLI::App& rank = add_command(program, "local-pagerank", "Rank what is near each of some vertices",
                               "graph.db --ids ann,bob --top 10");
  LocalRankOptions& ranking = add_point_query(rank, run_local_pagerank, Ends::kMany).ranking;
  add_integer_flag(rank, "--top", ranking.top, std::int64_t{0},
                   "Vertices for each; 0 for all that it meets (100)");
  rank.add_option("--damping", ranking.damping, "The chance of following an edge (0.85)");
  rank.add_option("--epsilon", ranking.epsilon, "Lower is slower and more exact (2e-5)");
  rank.add_flag("--weighted", ranking.weighted, "Follow edges in proportion to their weights");
}

}  // namespace edgeloam::cli
