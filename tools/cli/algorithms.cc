// The commands of the whole-graph algorithms.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/cli/vertex_values.h"

namespace edgeloam::cli {
namespace {

using Summary = nlohmann::ordered_json;

template <class Options>
struct AlgorithmArguments {
  StoreArguments store;
  ResultFlags result;
  Options options{.on_progress = show_progress};
  std::string source;
};

VertexValues labeled(RawVector<Index> labels, const std::string& name, const std::string& plural,
                     Summary& summary) {
  std::vector<std::uint32_t> sizes(labels.size() + 1);
  for (const Index label : labels) {
    if (label != kNoLabel) ++sizes[label];
  }
  summary[plural] = std::ssize(sizes) - std::ranges::count(sizes, 0);
  summary["largest"] = std::ranges::max(sizes);
  return {.name = name, .values = std::move(labels)};
}

void run_distances(AlgorithmArguments<DistanceOptions>& arguments) {
  const DistanceOptions& options = arguments.options;
  arguments.result.run(
      arguments.store, ValueType::kFloat64, [&](const Snapshot& graph, Summary& summary) {
        const std::vector<Index> sources = parse_vertices(graph, arguments.source, options.type);
        if (sources.size() != 1) throw CLI::ValidationError("--from", "give one id");
        RawVector<double> found = distances(graph, sources[0], options);
        double farthest = 0;
        for (const double one : found)
          farthest = std::isinf(one) ? farthest : std::max(farthest, one);
        summary["reached"] =
            std::ranges::count_if(found, [](double one) { return !std::isinf(one); });
        summary["farthest"] =
            options.weighted ? Summary(farthest) : Summary(std::llround(farthest));
        return VertexValues{
            .name = "distance", .values = std::move(found), .is_whole = !options.weighted};
      });
}

void run_components(AlgorithmArguments<ComponentOptions>& arguments) {
  arguments.result.run(
      arguments.store, ValueType::kInt64, [&](const Snapshot& graph, Summary& summary) {
        return labeled(components(graph, arguments.options), "component", "components", summary);
      });
}

void run_communities(AlgorithmArguments<CommunityOptions>& arguments) {
  arguments.result.run(
      arguments.store, ValueType::kInt64, [&](const Snapshot& graph, Summary& summary) {
        return labeled(communities(graph, arguments.options), "community", "communities", summary);
      });
}

void run_clustering(AlgorithmArguments<ClusteringOptions>& arguments) {
  arguments.result.run(
      arguments.store, ValueType::kFloat64, [&](const Snapshot& graph, Summary& summary) {
        RawVector<double> found = clustering(graph, arguments.options);
        summary["mean"] = std::accumulate(found.begin(), found.end(), 0.0) /
                          static_cast<double>(std::max<std::int64_t>(graph.vertex_count(), 1));
        return VertexValues{.name = "clustering", .values = std::move(found)};
      });
}

template <class Options>
AlgorithmArguments<Options>& add_algorithm(CLI::App& command,
                                           void (*run)(AlgorithmArguments<Options>&)) {
  AlgorithmArguments<Options>& arguments = add_action(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.result.add_to(command);
  add_edge_types_flag(command, arguments.options.edge_types);
  return arguments;
}

}  // namespace

void add_distances(CLI::App& program) {
  CLI::App& command = add_command(program, "distances", "Measure shortest paths from one vertex",
                                  "graph.db --from 42 --output hops.csv");
  auto& arguments = add_algorithm(command, run_distances);
  command.add_option("--from", arguments.source, "The id at which the paths start")->required();
  command.add_option("--type", arguments.options.type, "Its vertex type");
  command.add_flag("--weighted", arguments.options.weighted, "Add up weights in place of hops");
  add_choice_flag(command, "--direction", arguments.options.direction,
                  "Follow out-edges, in-edges or both (out)");
}

void add_components(CLI::App& program) {
  CLI::App& command = add_command(program, "components", "Label the connected components",
                                  "graph.db --column component");
  command.add_flag("--strong", add_algorithm(command, run_components).options.strong,
                   "Join only vertices that reach each other along out-edges");
}

void add_communities(CLI::App& program) {
  CLI::App& command = add_command(program, "communities", "Find communities by label propagation",
                                  "graph.db --iterations 20 --output communities.csv");
  add_integer_flag(command, "--iterations",
                   add_algorithm(command, run_communities).options.iterations, 0,
                   "Rounds in which labels spread (10)");
}

void add_clustering(CLI::App& program) {
  add_algorithm(add_command(program, "clustering", "Measure local clustering coefficients",
                            "graph.db --column clustering"),
                run_clustering);
}

}  // namespace edgeloam::cli
