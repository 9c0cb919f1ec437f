#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  std::string seed_list;
  std::optional<std::string> seed_file;
  bool all = false;
  SampleOptions options{.fanouts = {20, 15, 10}};
  BatchOptions batching;
  bool stats = false;
};

std::vector<int> parse_fanouts(const std::string& list) {
  std::vector<int> fanouts;
  for (const std::string& item : CLI::detail::split(list + ",", ',')) {
    fanouts.push_back(parse_integer("--fanout", CLI::detail::trim_copy(item), kAllNeighbors));
  }
  return fanouts;
}

std::vector<Index> seeds_of(const Arguments& arguments, const Snapshot& graph) {
  if (arguments.seed_file) return graph.read_vertices(*arguments.seed_file);
  return arguments.all ? graph.vertices() : graph.parse_vertices(arguments.seed_list);
}

void write_edges(const Subgraph& batch, const Snapshot& graph, Direction direction,
                 Output& output) {
  std::vector<std::string> ids;
  ids.reserve(batch.vertices.size());
  for (const Index vertex : batch.vertices) ids.push_back(cell_text(graph.id_of(vertex), '\n'));
  const auto& sources = direction == Direction::kIn ? batch.neighbors : batch.expanded;
  const auto& targets = direction == Direction::kIn ? batch.expanded : batch.neighbors;

  std::size_t edge = 0;
  for (std::size_t hop = 0; hop < batch.edges_per_hop.size(); ++hop) {
    const std::string prefix = fmt::format("{}\t{}\t", batch.batch, hop + 1);
    for (const std::size_t end = edge + batch.edges_per_hop[hop]; edge < end; ++edge) {
      output.text(prefix).text(ids[sources[edge]]).text("\t").text(ids[targets[edge]]).text("\n");
    }
  }
}

void run(Arguments& arguments) {
  const Snapshot graph = arguments.store.open().snapshot();
  std::vector<Index> seeds = seeds_of(arguments, graph);
  if (seeds.empty()) notice("there are no seeds, so the sample is empty");
  Output output;
  const Stopwatch stopwatch;
  Epoch epoch = graph.sample_epoch(std::move(seeds), arguments.options, arguments.batching);
  for (const Subgraph& batch : epoch) {
    if (arguments.stats) {
      show_progress({.stage = "sampling",
                     .done = static_cast<std::uint64_t>(batch.batch),
                     .total = static_cast<std::uint64_t>(epoch.batch_count())});
    } else {
      write_edges(batch, graph, arguments.options.direction, output);
    }
  }
  if (arguments.stats) {
    const SampleStats stats = epoch.stats();
    output.json({{"batches", stats.batches},
                 {"sampled_edges", stats.sampled_edges},
                 {"seconds", stopwatch.seconds()},
                 {"device", to_string(stats.device)},
                 {"bytes_read", stats.bytes_read}});
  }
  output.finish();
}

}  // namespace

void add_sample(CLI::App& program) {
  CLI::App& command = add_command(program, "sample",
                                  "Sample neighborhoods, as lines of batch, hop, source and target",
                                  "graph.db --all --fanout 15,10,5 --shuffle --stats");
  const auto arguments = std::make_shared<Arguments>();
  SampleOptions& options = arguments->options;
  arguments->store.add_to(command);
  const std::array seed_flags{
      command.add_option("--seeds", arguments->seed_list, "Ids such as a,b,\"c,d\""),
      command.add_option_function<std::string>(
          "--seeds-file", [&file = arguments->seed_file](const std::string& name) { file = name; },
          "One id a line; - is standard input"),
      command.add_flag("--all", arguments->all, "Every vertex, by index")};
  command.add_option_function<std::string>(
      "--fanout", [&options](const std::string& list) { options.fanouts = parse_fanouts(list); },
      "Neighbors to draw at each hop; -1 takes all (20,15,10)");
  add_integer_flag(command, "--batch-size", arguments->batching.batch_size, std::int64_t{1},
                   "Seeds in a batch (1024)");
  add_integer_flag(command, "--seed", options.random_seed, std::uint64_t{0},
                   "The generator's seed (0)");
  add_integer_flag(command, "--epoch", options.epoch, std::uint32_t{0},
                   "Each epoch has its own draws (0)");
  add_direction_flag(command, options.direction);
  command.add_flag("--replace", options.replace, "Draw with replacement");
  command.add_flag("--shuffle", arguments->batching.shuffle, "Shuffle the seeds before batching");
  add_device_flag(command, options.device,
                  "cpu, smartssd or smartssd-sim; smartssd:0,1 uses two cards");
  command.add_option("--xclbin", arguments->store.options.xclbin, "The SmartSSD's kernel");
  command.add_flag("--stats", arguments->stats, "Print only counts and the time, as JSON");
  command.callback([arguments, seed_flags] {
    if (std::ranges::count_if(seed_flags, [](auto* flag) { return flag->count() > 0; }) != 1) {
      throw CLI::ValidationError("give one of --seeds, --seeds-file and --all");
    }
    run(*arguments);
  });
}

}  // namespace edgeloam::cli
