#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct Arguments {
  StoreArguments store;
  std::filesystem::path file;
  FileFormat format = FileFormat::kAuto;
};

FileFormat format_of(const Arguments& arguments) {
  if (arguments.format != FileFormat::kAuto) return arguments.format;
  if (extension_of(arguments.file) == ".csv") return FileFormat::kCsv;
  return extension_of(arguments.file) == ".mtx" ? FileFormat::kMatrixMarket : FileFormat::kTsv;
}

std::string matrix_market_head(const Snapshot& graph) {
  for (const Index vertex : graph.vertices()) {
    const Id id = graph.id_of(vertex);
    const auto* number = std::get_if<std::int64_t>(&id);
    if (number == nullptr || *number < 1 || *number > graph.vertex_count()) {
      throw Error(
          ErrorCode::kUnsupported,
          fmt::format("Matrix Market names vertices 1 to {}, and this graph's ids are others: "
                      "export it as csv or tsv",
                      graph.vertex_count()));
    }
  }
  return fmt::format("%%MatrixMarket matrix coordinate pattern general\n{0} {0} {1}\n",
                     graph.vertex_count(), graph.edge_count());
}

void run(Arguments& arguments) {
  const Snapshot graph = arguments.store.open().snapshot();
  const FileFormat format = format_of(arguments);
  Output output(arguments.file);
  char delimiter = '\t';
  if (format == FileFormat::kCsv) {
    delimiter = ',';
    output.text("source,target\n");
  } else if (format == FileFormat::kMatrixMarket) {
    delimiter = ' ';
    output.text(matrix_market_head(graph));
  }

  Progress progress{.stage = "writing", .total = static_cast<std::uint64_t>(graph.edge_count())};
  std::int64_t isolated = 0;
  for (const Index vertex : graph.vertices()) {
    const std::vector<Index> targets = graph.neighbors(vertex);
    const std::string source = cell_text(graph.id_of(vertex), delimiter) + delimiter;
    for (const Index target : targets)
      output.text(source).cell(graph.id_of(target), delimiter).text("\n");
    if (targets.empty() && graph.degree(vertex, Direction::kIn) == 0) ++isolated;
    progress.done += targets.size();
    if (arguments.file != "-" && vertex % 1024 == 0) show_progress(progress);
  }
  output.finish();
  if (isolated > 0 && format != FileFormat::kMatrixMarket) {
    notice(fmt::format("{} vertices have no edge, so they are not in the edge list", isolated));
  }
}

}  // namespace

void add_export(CLI::App& program) {
  CLI::App& command = add_command(program, "export", "Write out every edge", "graph.db edges.csv");
  const auto arguments = std::make_shared<Arguments>();
  arguments->store.add_to(command);
  command.add_option("FILE", arguments->file, "- is standard output")->required();
  add_choice_flag(command, "--format", arguments->format,
                  {{"edgelist", FileFormat::kTsv},
                   {"tsv", FileFormat::kTsv},
                   {"csv", FileFormat::kCsv},
                   {"mtx", FileFormat::kMatrixMarket}},
                  "By default the file's extension, or else tsv; csv has a header");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
