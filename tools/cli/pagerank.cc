#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

constexpr std::size_t kDefaultTop = 10;

struct Arguments {
  StoreArguments store;
  PageRankOptions options;
  std::optional<std::size_t> top;
  bool json = false;
  std::filesystem::path output;
};

struct Ranking {
  std::vector<Index> top(std::size_t count) const {
    const auto all = static_cast<std::size_t>(graph.vertex_count());  // removed ones rank last
    return top_k(result.scores, count == 0 ? all : std::min(count, all));
  }

  const Snapshot& graph;
  PageRankResult result;
  double seconds;
};

void write_json(const Ranking& ranking, std::size_t count, Output& output) {
  nlohmann::ordered_json top = nlohmann::ordered_json::array();
  for (const Index vertex : ranking.top(count)) {
    top.push_back(
        {{"id", to_string(ranking.graph.id_of(vertex))}, {"score", ranking.result.scores[vertex]}});
  }
  output.json({{"iterations", ranking.result.iterations},
               {"converged", ranking.result.converged},
               {"seconds", ranking.seconds},
               {"device", to_string(ranking.result.device)},
               {"top", std::move(top)}});
}

void write_rows(const Ranking& ranking, std::size_t count, char delimiter, Output& output) {
  if (delimiter == ',') output.text("id,score\n");
  for (const Index vertex : ranking.top(count)) {
    output.cell(ranking.graph.id_of(vertex), delimiter);
    output.text(fmt::format("{}{}\n", delimiter, ranking.result.scores[vertex]));
  }
}

void write_table(const Ranking& ranking, std::size_t count, Output& output) {
  output.text(fmt::format("{:>6}  {:<16}  id\n", "rank", "score"));
  std::size_t rank = 0;
  for (const Index vertex : ranking.top(count)) {
    output.text(fmt::format("{:>6}  {:<16.8g}  ", ++rank, ranking.result.scores[vertex]));
    output.cell(ranking.graph.id_of(vertex), '\n').text("\n");
  }
}

void run(Arguments& arguments) {
  const Snapshot graph = arguments.store.open().snapshot();
  const Stopwatch stopwatch;
  const Ranking ranking{
      .graph = graph, .result = graph.pagerank(arguments.options), .seconds = stopwatch.seconds()};
  const PageRankResult& result = ranking.result;

  if (!arguments.output.empty()) {
    Output file(arguments.output);
    const std::string extension = extension_of(arguments.output);
    if (extension == ".json" || (arguments.json && arguments.output == "-")) {
      write_json(ranking, arguments.top.value_or(0), file);
    } else {
      write_rows(ranking, arguments.top.value_or(0), extension == ".csv" ? ',' : '\t', file);
    }
    file.finish();
  }
  if (arguments.output != "-") {
    Output output;
    (arguments.json ? write_json : write_table)(ranking, arguments.top.value_or(kDefaultTop),
                                                output);
    output.finish();
  }
  if (!arguments.json) {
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
  const auto arguments = std::make_shared<Arguments>();
  PageRankOptions& options = arguments->options;
  arguments->store.add_to(command);
  add_integer_flag(command, "--top", arguments->top, std::size_t{0},
                   "Vertices to show; 0 for all (10)");
  command.add_flag("--json", arguments->json, "Print JSON");
  command.add_option(
      "--output", arguments->output,
      "Also write all ranks, or the --top ones, to a file: .csv, .json, or else tab-separated");
  command.add_option("--damping", options.damping, "The chance of following an edge (0.85)");
  command.add_option("--tolerance", options.tolerance, "Stop below this change in L1 (1e-6)");
  auto* cap = add_integer_flag(command, "--max-iterations", options.max_iterations, 1,
                               "Give up after this many (1000)");
  add_integer_flag(command, "--iterations", options.iterations, 0, "Run exactly this many")
      ->excludes(cap);
  add_device_flag(command, options.device, "cpu or gpu; gpu:1 is the second GPU");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
