#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "tools/cli/batch_output.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"
#include "tools/cli/vertex_flags.h"

namespace edgeloam::cli {
namespace {

struct SampleArguments {
  StoreArguments store;
  VertexFlags seeds;
  std::string timed_seeds_file;
  std::string split;
  std::string links_file;
  std::string type;
  int negatives = 0;
  bool keep_links = false;
  bool skip_unknown = false;
  bool timed = false;
  WindowFlags bounds;
  std::optional<std::string> window;
  std::string excluded_file;
  std::string excluded_type;
  SampleOptions options{.fanouts = {20, 15, 10}};
  BatchOptions batching;
  BatchFormat format;
  bool with_types = false;
  bool json = false;
  bool stats = false;
};

void set_fanouts(const std::vector<std::string>& lists, SampleOptions& options) {
  options.fanouts.clear();
  for (const std::string& list : lists) {
    const std::size_t sign = list.rfind('=');
    std::vector<int>& fanouts =
        sign == std::string::npos ? options.fanouts : options.fanouts_by_type[list.substr(0, sign)];
    if (!fanouts.empty())
      throw CLI::ValidationError("--fanout",
                                 "give one list for all types, and one for each that differs");
    for (const std::string& item : split_at_commas(list.substr(sign + 1)))
      fanouts.push_back(parse_integer("--fanout", item, kAllNeighbors));
  }
}

std::vector<Time> window_starts(const SampleArguments& arguments, const Snapshot& graph,
                                std::vector<Time> ends) {
  if (!arguments.window) return {};
  if (ends.empty())
    throw CLI::ValidationError("--window", "it needs --timed-seeds, or --links with times");
  const Time length = graph.parse_time(*arguments.window);
  for (Time& time : ends) time = std::max(time, INT64_MIN + length) - length;
  return ends;
}

Epoch start_epoch(SampleArguments& arguments, const Snapshot& graph) {
  SampleOptions& options = arguments.options;
  options.vertex_ids = !arguments.stats;
  options.disjoint |= arguments.format.with_seeds;
  arguments.timed =
      arguments.bounds.before || arguments.bounds.since || !arguments.timed_seeds_file.empty();
  arguments.bounds.convert(graph, options.since, options.before);
  if (!arguments.excluded_file.empty()) {
    const Links pairs = read_links(graph, arguments.excluded_file, arguments.excluded_type, notice);
    for (std::size_t i = 0; i < pairs.sources.size(); ++i)
      options.excluded_edges.push_back(
          {.source = pairs.sources[i], .target = pairs.targets[i], .type = pairs.type});
  }
  if (!arguments.links_file.empty()) {
    Links links = read_links(graph, arguments.links_file, arguments.type,
                             arguments.skip_unknown ? notice : NoticeHandler());
    if (links.sources.empty()) notice("there are no links, so the sample is empty");
    arguments.timed |= !links.times.empty();
    links.since = window_starts(arguments, graph, links.times);
    links.negatives = arguments.negatives;
    links.exclude_links = !arguments.keep_links;
    return graph.sample_links(std::move(links), options, arguments.batching);
  }
  Seeds seeds = !arguments.split.empty() ? graph.split(arguments.split, arguments.type)
                : arguments.timed_seeds_file.empty()
                    ? Seeds(arguments.seeds.read(graph, arguments.type), arguments.type)
                    : read_timed_seeds(graph, arguments.timed_seeds_file, arguments.type);
  if (seeds.vertices.empty()) notice("there are no seeds, so the sample is empty");
  seeds.since = window_starts(arguments, graph, seeds.times);
  return graph.sample_epoch(std::move(seeds), options, arguments.batching);
}

// A failure leaves whole batches behind, so that a second run's output can follow them.
const Subgraph* next_batch(Epoch& epoch, const BatchOptions& batching, Output& output) {
  try {
    return epoch.next();
  } catch (const Error& error) {
    if (epoch.stats().batches == 0) throw;
    output.finish();
    throw Error(error.code(),
                fmt::format("{}. Then resume with --skip {}", with_flags(error.message()),
                            batching.skip + epoch.stats().batches));
  }
}

std::uint64_t row_count(const RowStats& rows) {
  return rows.from_memory + rows.from_packs + rows.read_directly;
}

double hit_share(const RowStats& rows) {
  return static_cast<double>(rows.from_memory) / static_cast<double>(row_count(rows));
}

std::string row_traffic(const Epoch& epoch) {
  const RowStats rows = epoch.stats().rows;
  if (row_count(rows) == 0) return {};
  return fmt::format("{:.0f}% hits, {:.1f} GB read, {:.1f} GB written", 100 * hit_share(rows),
                     static_cast<double>(rows.column_bytes_read + rows.scratch_bytes_read) / 1e9,
                     static_cast<double>(rows.scratch_bytes_written) / 1e9);
}

nlohmann::ordered_json stats_json(const SampleStats& stats, double seconds) {
  nlohmann::ordered_json json{{"batches", stats.batches},
                              {"sampled_edges", stats.sampled_edges},
                              {"seconds", seconds},
                              {"device", to_string(stats.device)},
                              {"bytes_read", stats.bytes_read}};
  if (row_count(stats.rows) != 0) {
    json["rows"]["hit_share"] = hit_share(stats.rows);
    json["rows"].update(json_of(stats.rows));
  }
  const DeviceKind kind = stats.device.kind;
  if (kind == DeviceKind::kCpu || kind == DeviceKind::kGpu) return json;
  json["simulated"] = kind != DeviceKind::kSmartSsd;
  json.update(json_of(stats.cards));
  if (kind == DeviceKind::kSmartSsdSim) json.erase("kernel_cycles");
  return json;
}

void run(SampleArguments& arguments) {
  arguments.seeds.require_one((arguments.links_file.empty() ? 0 : 1) +
                              (arguments.split.empty() ? 0 : 1) +
                              (arguments.timed_seeds_file.empty() ? 0 : 1));
  const SampleOptions& options = arguments.options;
  if (options.columns.size() + options.seed_columns.size() > 0 && !arguments.json &&
      !arguments.stats)
    throw CLI::ValidationError("lines of edges have no place for columns: add --json or --stats");
  const Snapshot graph = arguments.store.snapshot();
  arguments.format.direction = options.direction;
  for (int type = 0; arguments.with_types && type < std::ssize(graph.schema().edge_types); ++type)
    arguments.format.type_names.push_back(edge_type_name(graph.schema(), type));
  Output output;
  Epoch epoch = start_epoch(arguments, graph);
  const Stopwatch stopwatch;
  Progress progress{.stage = "sampling", .total = static_cast<std::uint64_t>(epoch.batch_count())};
  while (const Subgraph* next = next_batch(epoch, arguments.batching, output)) {
    const Subgraph& batch = *next;
    ++progress.done;
    arguments.stats  ? show_progress_with(progress, [&] { return row_traffic(epoch); })
    : arguments.json ? write_batch_json(batch, graph, output)
                     : write_batch_lines(batch, graph.schema(), arguments.format, output);
  }
  if (arguments.timed && progress.done > 0 && epoch.stats().sampled_edges == 0)
    notice("no edge was admitted: are the times written in the unit of the imported ones?");
  if (arguments.stats) output.json(stats_json(epoch.stats(), stopwatch.seconds()));
  output.finish();
}

void add_seed_flags(CLI::App& command, SampleArguments& arguments) {
  arguments.seeds.add_to(command, "seeds");
  arguments.seeds.choices += ", or --split, --timed-seeds or --links";
  command.add_option("--split", arguments.split,
                     "Those of a split, such as train: the column train_mask");
  command.add_option("--timed-seeds", arguments.timed_seeds_file,
                     "A file of ids and times; each seed sees nothing later");
  auto* links =
      command.add_option("--links", arguments.links_file,
                         "A file of sources, targets and perhaps times, printed as hop 0");
  add_integer_flag(command, "--negatives", arguments.negatives, 0,
                   "Negative pairs (non-edges) to draw for each link, printed as hop -1 (0)")
      ->needs(links);
  command.add_flag("--keep-links", arguments.keep_links, "Let a batch's sample hold its own links")
      ->needs(links);
  command
      .add_flag("--skip-unknown", arguments.skip_unknown,
                "Pass over links with an id that the graph lacks")
      ->needs(links);
  command.add_option("--type", arguments.type, "The seeds' vertex type, or the links' edge type");
}

void add_draw_flags(CLI::App& command, SampleArguments& arguments) {
  SampleOptions& options = arguments.options;
  command
      .add_option_function<std::vector<std::string>>(
          "--fanout",
          [&options](const std::vector<std::string>& lists) { set_fanouts(lists, options); },
          "Neighbors to draw at each hop; -1 takes all (20,15,10). TYPE=10,5 is for one edge type")
      ->allow_extra_args(false);
  add_direction_flag(command, options.direction);
  command.add_flag("--replace", options.replace, "Draw with replacement");
  command.add_flag("--weighted", options.weighted, "Draw in proportion to the weights");
  arguments.bounds.add_to(command);
  command
      .add_option_function<std::string>(
          "--window", [&arguments](const std::string& length) { arguments.window = length; },
          "Admit nothing that is more than this older than its seed or link, in the imported unit")
      ->check([](const std::string& length) {
        return CLI::NonNegativeNumber(length).empty()
                   ? ""
                   : "give a number of the imported unit, such as 86400 for a day of seconds";
      });
  command.add_flag("--latest", options.latest,
                   "Take the most recent neighbors instead of random ones");
  command.add_option("--vertex-times", options.vertex_times,
                     "An integer column whose times count in place of the edges'");
  auto* excluded = command.add_option("--excluded-edges", arguments.excluded_file,
                                      "A file of sources and targets never to draw");
  command
      .add_option("--excluded-type", arguments.excluded_type,
                  "The edge type of the excluded edges (every type)")
      ->needs(excluded);
  command.add_flag("--disjoint", options.disjoint, "Give each seed a subgraph of its own");
  add_choice_flag(command, "--subgraph", options.subgraph,
                  "The drawn edges (directed), their reverses too, or all among the vertices");
  add_random_flags(command, options.random_seed, options.epoch);
}

void add_batch_flags(CLI::App& command, BatchOptions& batching) {
  add_integer_flag(command, "--batch-size", batching.batch_size, std::int64_t{1},
                   "Seeds in a batch (1024)");
  command.add_flag("--shuffle", batching.shuffle, "Shuffle the seeds before batching");
  command.add_flag("--drop-last", batching.drop_last,
                   "Leave out the last batches, unless they are full");
  add_integer_flag(command, "--ranks", batching.ranks, 1,
                   "Trainers that share the batches equally (1)");
  add_integer_flag(command, "--rank", batching.rank, 0, "This one's number (0)");
  add_integer_flag(command, "--skip", batching.skip, std::int64_t{0},
                   "Resume after this many of its batches (0)");
}

}  // namespace

void add_sample(CLI::App& program) {
  CLI::App& command = add_command(program, "sample",
                                  "Sample neighborhoods, as lines of batch, hop, source and target",
                                  "graph.db --all --fanout 15,10,5 --shuffle --stats");
  auto& arguments = add_action<SampleArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  SampleOptions& options = arguments.options;
  command.option_defaults()->group("Seeds");
  add_seed_flags(command, arguments);
  command.option_defaults()->group("Draws");
  add_draw_flags(command, arguments);
  command.option_defaults()->group("Batches");
  add_batch_flags(command, arguments.batching);
  command.option_defaults()->group("Output");
  command.add_flag("--edge-types", arguments.with_types, "Add each edge's type");
  command.add_flag("--edge-ids", options.edge_ids, "Add each edge's id");
  command.add_flag("--edge-seeds", arguments.format.with_seeds,
                   "Add the place in its batch of each edge's seed; implies --disjoint");
  add_list_flag(command, "--columns", options.columns,
                "Columns to fetch for the vertices or edges of each batch, as in x,y");
  add_list_flag(command, "--seed-columns", options.seed_columns,
                "Columns to fetch for each batch's seeds only");
  command.add_flag("--json", arguments.json, "Print each batch as a line of JSON");
  command.add_flag("--stats", arguments.stats, "Print only counts and the time, as JSON");
  command.option_defaults()->group("Resources");
  add_device_flag(command, options.device,
                  "cpu, gpu, smartssd, or the simulated smartssd-sim or smartssd-rtl; gpu:0,1 or "
                  "smartssd:0,1 uses two");
  arguments.store.add_gpu_flag(command);
  add_card_flags(command, arguments.store.options);
  add_scratch_flags(command, arguments.store.options);
}

}  // namespace edgeloam::cli
