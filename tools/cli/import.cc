#include <fmt/core.h>

#include <memory>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  std::string folder;
  std::vector<std::string> files;
  ImportOptions options;
  bool append = false;
};

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1)
    throw CLI::ValidationError("--delimiter", "give one character, tab or space");
  return text[0];
}

ImportSummary build(const Arguments& arguments) {
  const std::vector<std::filesystem::path> files(arguments.files.begin(), arguments.files.end());
  if (!arguments.append) return import_files(arguments.folder, files, arguments.options);
  StoreArguments store{.folder = arguments.folder,
                       .options = {.resources = arguments.options.resources}};
  return store.open_to_write().append_files(files, arguments.options);
}

void run(Arguments& arguments) {
  arguments.options.on_notice = notice;
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  const Stopwatch stopwatch;
  const ImportSummary summary = build(arguments);
  const double seconds = stopwatch.seconds();
  print_summary(fmt::format(
      "{} {} vertices and {} edges into {} in {:.2f} s ({:.0f} edges/s){}\n",
      arguments.append ? "Appended" : "Imported", summary.vertices, summary.edges, arguments.folder,
      seconds, static_cast<double>(summary.edges) / seconds,
      arguments.options.dedup ? fmt::format("; dropped {} duplicates", summary.duplicates_dropped)
                              : ""));
}

}  // namespace

void add_import(CLI::App& program) {
  CLI::App& command =
      add_command(program, "import", "Build a store from edge lists, CSV, TSV or Matrix Market",
                  "graph.db follows.csv.gz --src follower --dst followed");
  const auto arguments = std::make_shared<Arguments>();
  ImportOptions& options = arguments->options;
  command.add_option("DB", arguments->folder, "A new or empty folder")->required();
  command
      .add_option("FILE", arguments->files,
                  "Plain, gzip, bzip2, xz, zstd or zip; - is standard input")
      ->required();
  add_choice_flag(command, "--format", options.format,
                  {{"auto", FileFormat::kAuto},
                   {"edgelist", FileFormat::kEdgeList},
                   {"csv", FileFormat::kCsv},
                   {"tsv", FileFormat::kTsv},
                   {"mtx", FileFormat::kMatrixMarket}},
                  "The files' format (auto)");
  command.add_option_function<std::string>(
      "--delimiter",
      [&options](const std::string& text) { options.delimiter = parse_delimiter(text); },
      "One character, tab or space (found from the first row)");
  auto* header = command.add_flag_callback(
      "--header", [&options] { options.header = true; }, "The first row names the columns");
  command
      .add_flag_callback(
          "--no-header", [&options] { options.header = false; }, "The first row is an edge")
      ->excludes(header);
  command.add_option("--src", options.source_column,
                     "The source column's name, or its number from 1");
  command.add_option("--dst", options.target_column, "The same for the target");
  command.add_flag("--undirected", options.undirected, "Store each edge in both directions");
  command.add_flag("--dedup", options.dedup, "Keep one of each set of parallel edges");
  auto* append =
      command.add_flag("--append", arguments->append, "Add to a store that exists, as one commit");
  add_size_flag(command, "--chunk-size", options.chunk_bytes, "A multiple of 4KiB (4MiB)")
      ->excludes(append);
  add_size_flag(command, "--partition-size", options.partition_bytes,
                "The size of a partition's file (32MiB)")
      ->excludes(append);
  add_resource_flags(command, options.resources);
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
