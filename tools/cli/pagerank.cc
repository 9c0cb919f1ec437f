#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/point_output.h"
#include "tools/cli/table_output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

constexpr std::size_t kDefaultTop = 10;

struct RankArguments {
  StoreArguments store;
  PageRankOptions options;
  std::optional<std::size_t> top;
  bool unweighted = false;
  OutputFlags rows;
  std::optional<std::string> personalize;
  std::string type;
  std::string start_file;
};

struct Ranking {
  // Calls visit(id, score, type), where the type is empty unless there are several.
  template <class Visit>
  void for_each_top(std::size_t count, Visit visit) const {
    const std::vector<Index> starts = type_starts(graph);
    const std::vector<std::string>& types = graph.schema().vertex_types;
    std::span left(result.top.data(),
                   count == 0 ? result.top.size() : std::min(count, result.top.size()));
    for (std::span<const RankedVertex> part; !left.empty(); left = left.subspan(part.size())) {
      part = left.first(std::min<std::size_t>(left.size(), 1 << 16));
      VertexList vertices;
      for (const auto [place, score] : part) {
        vertices.types.push_back(std::ranges::upper_bound(starts, place) - starts.begin() - 1);
        vertices.indices.push_back(place - starts[vertices.types.back()]);
      }
      const std::vector<Id> ids = shown_ids(graph, vertices, /*as_text=*/false);
      for (std::size_t i = 0; i < part.size(); ++i)
        visit(ids[i], part[i].score, is_typed() ? types[vertices.types[i]] : "");
    }
  }
  bool is_typed() const { return graph.schema().vertex_types.size() > 1; }

  const Snapshot& graph;
  PageRankResult result;
  double seconds;
};

void write_json(const Ranking& ranking, std::size_t count, Output& output) {
  nlohmann::ordered_json top = nlohmann::ordered_json::array();
  ranking.for_each_top(count, [&](const Id& id, double score, const std::string& type) {
    top.push_back({{"id", to_string(id)}, {"score", score}});
    if (!type.empty()) top.back()["type"] = type;
  });
  output.json({{"iterations", ranking.result.iterations},
               {"converged", ranking.result.converged},
               {"seconds", ranking.seconds},
               {"device", to_string(ranking.result.device)},
               {"top", std::move(top)}});
}

void write_rows(const Ranking& ranking, std::size_t count, const std::filesystem::path& file,
                TableStyle style) {
  using enum TableField::Kind;
  const bool text_ids = has_any_text_ids(ranking.graph);
  std::vector<TableField> fields{{.name = "id", .kind = text_ids ? kText : kInteger},
                                 {.name = "score", .kind = kFloat64}};
  if (ranking.is_typed()) fields.push_back({.name = "type", .kind = kText});
  TableOutput output(file, style, fields);
  ranking.for_each_top(count, [&](const Id& id, double score, const std::string& type) {
    const Id shown = text_ids ? Id(to_string(id)) : id;
    const std::array<TableCell, 3> row{cell_of(shown), score, std::string_view(type)};
    output.add(std::span(row).first(fields.size()));
  });
  output.finish();
}

void write_table(const Ranking& ranking, std::size_t count, Output& output) {
  output.text(fmt::format("{:>6}  {:<16}  id\n", "rank", "score"));
  std::size_t rank = 0;
  ranking.for_each_top(count, [&](const Id& id, double score, const std::string& type) {
    output.text(fmt::format("{:>6}  {:<16.8g}  ", ++rank, score)).cell(id, '\n');
    output.text(type.empty() ? "\n" : fmt::format(" ({})\n", cell_text(type, '\n')));
  });
}

void write_ranks(const Ranking& ranking, const RankArguments& arguments) {
  const std::size_t count = arguments.top.value_or(0);
  if (const TableStyle style = arguments.rows.style(); style != TableStyle::kJson)
    return write_rows(ranking, count, arguments.rows.output, style);
  Output file(arguments.rows.output);
  write_json(ranking, count, file);
  file.finish();
}

void read_vertex_options(RankArguments& arguments, const Snapshot& graph) {
  if (!arguments.start_file.empty())
    arguments.options.start = read_scores(graph, arguments.start_file);
  if (!arguments.personalize) return;
  for (const Index vertex : parse_vertices(graph, *arguments.personalize, arguments.type))
    arguments.options.personalize.push_back({.vertex = vertex, .type = arguments.type});
  if (arguments.options.personalize.empty())
    throw CLI::ValidationError("--personalize", "give at least one id");
}

void run(RankArguments& arguments) {
  arguments.rows.style();
  const Snapshot graph = arguments.store.snapshot();
  read_vertex_options(arguments, graph);
  if (!arguments.options.weighted && !arguments.unweighted &&
      std::ranges::any_of(graph.schema().edge_types, &EdgeType::has_weights))
    notice(
        "the edges have weights, which this rank ignores: --weighted uses them, and --unweighted "
        "ends this notice");
  arguments.options.top = arguments.top.value_or(arguments.rows.output.empty() ? kDefaultTop : 0);
  const Stopwatch stopwatch;
  const Ranking ranking{
      .graph = graph, .result = graph.pagerank(arguments.options), .seconds = stopwatch.seconds()};
  const PageRankResult& result = ranking.result;

  if (!arguments.rows.output.empty()) write_ranks(ranking, arguments);
  if (arguments.rows.output != "-") {
    Output output;
    (arguments.rows.json ? write_json : write_table)(ranking, arguments.top.value_or(kDefaultTop),
                                                     output);
    output.finish();
  }
  if (!arguments.rows.json) {
    report(fmt::format(
        "{} iterations on {} in {:.3f} s ({:.0f} M edges/s)", result.iterations,
        to_string(result.device), ranking.seconds,
        static_cast<double>(graph.edge_count()) * result.iterations / ranking.seconds / 1e6));
  }
  if (!result.converged && !arguments.options.iterations) {
    notice(fmt::format("not converged after {} iterations; raise --max-iterations or --tolerance",
                       result.iterations));
  }
}

}  // namespace

void add_pagerank(CLI::App& program) {
  CLI::App& command = add_command(program, "pagerank", "Rank the vertices",
                                  "graph.db --device gpu --output ranks.csv");
  auto& arguments = add_action<RankArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  PageRankOptions& options = arguments.options;
  add_integer_flag(command, "--top", arguments.top, std::size_t{0},
                   "Vertices to show; 0 for all (10)");
  arguments.rows.add_to(command, "Also write all ranks, or the --top ones, to a file");
  command.add_option("--damping", options.damping, "The chance of following an edge (0.85)");
  command.add_option("--tolerance", options.tolerance, "Stop below this change in L1 (1e-6)");
  auto* cap = add_integer_flag(command, "--max-iterations", options.max_iterations, 1,
                               "Give up after this many (1000)");
  add_integer_flag(command, "--iterations", options.iterations, 0, "Run exactly this many")
      ->excludes(cap);
  auto* weighted = command.add_flag("--weighted", options.weighted,
                                    "Follow edges in proportion to their weights");
  command.add_flag("--unweighted", arguments.unweighted, "Ignore the weights, with no notice")
      ->excludes(weighted);
  auto* personalize = command.add_option_function<std::string>(
      "--personalize", [&list = arguments.personalize](const std::string& ids) { list = ids; },
      "Jump only to these ids, as in a,b");
  command.add_option("--type", arguments.type, "Their vertex type")->needs(personalize);
  add_edge_types_flag(command, options.edge_types);
  command.add_option("--start", arguments.start_file,
                     "Start from the ranks that --output wrote in any form but JSON");
  add_device_flag(command, options.device, "cpu or gpu; gpu:1 is the second GPU, and gpu:0,1 both");
  arguments.store.add_gpu_flag(command);
}

}  // namespace edgeloam::cli
