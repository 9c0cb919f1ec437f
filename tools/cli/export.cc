#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ExportArguments {
  StoreArguments store;
  std::filesystem::path file;
  FileFormat format = FileFormat::kAuto;
  std::string type;
  bool with_data = false;
};

FileFormat format_of(const ExportArguments& arguments) {
  if (arguments.format != FileFormat::kAuto) return arguments.format;
  if (extension_of(arguments.file) == ".csv") return FileFormat::kCsv;
  return extension_of(arguments.file) == ".mtx" ? FileFormat::kMatrixMarket : FileFormat::kTsv;
}

std::string matrix_market_head(const Snapshot& graph, const std::string& type) {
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
                     graph.vertex_count(), graph.edge_count(type));
}

class EdgeWriter {
 public:
  EdgeWriter(const ExportArguments& arguments, const Snapshot& graph)
      : arguments_(arguments),
        graph_(graph),
        schema_(graph.schema()),
        format_(format_of(arguments)),
        output_(arguments.file),
        delimiter_(format_ == FileFormat::kCsv            ? ","
                   : format_ == FileFormat::kMatrixMarket ? " "
                                                          : "\t"),
        has_types_(schema_.edge_types.size() > 1 && arguments.type.empty()),
        has_weights_(std::ranges::any_of(schema_.edge_types, &EdgeType::has_weights)),
        has_times_(std::ranges::any_of(schema_.edge_types, &EdgeType::has_times)) {}

  void write() {
    if (format_ == FileFormat::kMatrixMarket)
      output_.text(matrix_market_head(graph_, arguments_.type));
    if (format_ == FileFormat::kCsv) {
      const auto name = [&](bool has, const char* text) {
        return arguments_.with_data && has ? text : "";
      };
      output_.text(fmt::format("source,target{}{}{}\n", name(has_types_, ",type"),
                               name(has_weights_, ",weight"), name(has_times_, ",time")));
    }
    progress_.total = graph_.edge_count(arguments_.type);
    for (int type = 0; type < std::ssize(schema_.edge_types); ++type) {
      if (arguments_.type.empty() || type == find_edge_type(schema_, arguments_.type))
        write_type(type);
    }
    output_.finish();
    if (!arguments_.with_data && (has_types_ || has_weights_ || has_times_))
      notice("only sources and targets are written; --edge-data adds types, weights and times");
    std::int64_t isolated = graph_.vertex_count();
    for (const auto& [type, seen] : seen_) isolated -= std::ranges::count(seen, true);
    if (isolated > 0 && format_ != FileFormat::kMatrixMarket && arguments_.type.empty())
      notice(fmt::format("{} vertices have no edge, so they are not in the edge list", isolated));
  }

 private:
  std::vector<bool>& seen_of(const std::string& type) {
    return seen_.try_emplace(type, graph_.index_count(type)).first->second;
  }

  void write_type(int number) {
    const std::string name = edge_type_name(schema_, number);
    const std::string& sources = schema_.vertex_types[schema_.edge_types[number].source_type];
    const std::string& targets = schema_.vertex_types[schema_.edge_types[number].target_type];
    std::vector<bool>& seen_sources = seen_of(sources);
    std::vector<bool>& seen_targets = seen_of(targets);
    for (Index vertex = 0; vertex < std::ssize(seen_sources); ++vertex) {
      if (arguments_.file != "-" && vertex % 1024 == 0) show_progress(progress_);
      if (!graph_.has_vertex(vertex, sources)) continue;
      const std::string source = cell_text(graph_.id_of(vertex, sources), delimiter_[0]);
      for (const Neighbor& edge : graph_.edges(vertex, Direction::kOut, name)) {
        output_.text(source)
            .text(delimiter_)
            .cell(graph_.id_of(edge.vertex, targets), delimiter_[0]);
        if (arguments_.with_data) write_data(name, edge);
        output_.text("\n");
        seen_sources[vertex] = seen_targets[edge.vertex] = true;
        ++progress_.done;
      }
    }
  }

  void write_data(const std::string& type, const Neighbor& edge) {
    if (has_types_) output_.text(delimiter_).cell(type, delimiter_[0]);
    if (has_weights_) output_.text(delimiter_).text(fmt::format("{}", edge.weight));
    if (has_times_) output_.text(delimiter_).text(graph_.format_time(edge.time));
  }

  const ExportArguments& arguments_;
  const Snapshot& graph_;
  const Schema& schema_;
  FileFormat format_;
  Output output_;
  std::string_view delimiter_;
  bool has_types_;
  bool has_weights_;
  bool has_times_;
  Progress progress_{.stage = "writing"};
  std::map<std::string, std::vector<bool>> seen_;  // by vertex type
};

void run(ExportArguments& arguments) {
  if (arguments.with_data && format_of(arguments) == FileFormat::kMatrixMarket)
    throw CLI::ValidationError("--edge-data", "Matrix Market is written with no values");
  const Snapshot graph = arguments.store.open().snapshot();
  EdgeWriter(arguments, graph).write();
}

}  // namespace

void add_export(CLI::App& program) {
  CLI::App& command = add_command(program, "export", "Write out every edge", "graph.db edges.csv");
  const auto arguments = std::make_shared<ExportArguments>();
  arguments->store.add_to(command);
  command.add_option("FILE", arguments->file, "- is standard output")->required();
  add_choice_flag(command, "--format", arguments->format,
                  {{"edgelist", FileFormat::kTsv},
                   {"tsv", FileFormat::kTsv},
                   {"csv", FileFormat::kCsv},
                   {"mtx", FileFormat::kMatrixMarket}},
                  "By default the file's extension, or else tsv; csv has a header");
  command.add_option("--type", arguments->type, "Only this edge type");
  command.add_flag("--edge-data", arguments->with_data,
                   "Add the type, the weight and the time, where edges have them");
  command.callback([arguments] { run(*arguments); });
}

}  // namespace edgeloam::cli
