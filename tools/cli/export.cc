#include <filesystem>
#include <map>

#include "tools/cli/commands.h"
#include "tools/cli/edge_export.h"
#include "tools/cli/flags.h"

namespace edgeloam::cli {
namespace {

struct ExportArguments {
  StoreArguments store;
  std::filesystem::path file;
  FileFormat format = FileFormat::kAuto;
  ExportOptions options;
  std::vector<VertexFile> vertex_files;
  bool for_spreadsheet = false;
};

const std::map<std::string, FileFormat>& export_formats() {
  static const std::map<std::string, FileFormat> formats{
      {"edgelist", FileFormat::kTsv}, {"tsv", FileFormat::kTsv},
      {"csv", FileFormat::kCsv},      {"mtx", FileFormat::kMatrixMarket},
      {"npy", FileFormat::kNumpy},    {"parquet", FileFormat::kParquet}};
  return formats;
}

FileFormat format_of(const ExportArguments& arguments) {
  if (arguments.format != FileFormat::kAuto) return arguments.format;
  const auto named = export_formats().find(extension_of(arguments.file).erase(0, 1));
  return named != export_formats().end() ? named->second
         : arguments.for_spreadsheet     ? FileFormat::kCsv
                                         : FileFormat::kTsv;
}

void run(ExportArguments& arguments) {
  const FileFormat format = format_of(arguments);
  if (arguments.for_spreadsheet && format != FileFormat::kCsv)
    throw CLI::ValidationError("--spreadsheet", "it is for CSV");
  const TableStyle csv = arguments.for_spreadsheet ? TableStyle::kSpreadsheet : TableStyle::kCsv;
  const Snapshot graph = arguments.store.snapshot();
  for (const VertexFile& file : arguments.vertex_files) {
    if (file.type.empty() && graph.schema().vertex_types.size() > 1)
      throw CLI::ValidationError("--vertices", "the graph has several types, so give TYPE=FILE");
    find_vertex_type(graph.schema(), file.type);
    if (file.path == arguments.file)
      throw CLI::ValidationError("--vertices", "the edges go to that file");
  }
  EdgeExport edges(graph, arguments.options);
  if (format == FileFormat::kMatrixMarket) {
    edges.write_matrix_market(arguments.file);
  } else if (format == FileFormat::kNumpy) {
    edges.write_npy(arguments.file);
  } else {
    edges.write_table(arguments.file, format == FileFormat::kCsv   ? csv
                                      : format == FileFormat::kTsv ? TableStyle::kTsv
                                                                   : TableStyle::kParquet);
  }
  for (const VertexFile& file : arguments.vertex_files)
    edges.write_vertices(file.path, file.type,
                         style_of(file.path) == TableStyle::kParquet ? TableStyle::kParquet : csv);
  edges.report_losses();
}

}  // namespace

void add_export(CLI::App& program) {
  CLI::App& command = add_command(program, "export", "Write out every edge", "graph.db edges.csv");
  auto& arguments = add_action<ExportArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  ExportOptions& options = arguments.options;
  command.add_option("FILE", arguments.file, "- is standard output")->required();
  add_choice_flag(command, "--format", arguments.format, export_formats(),
                  "By default the file's extension, or else tsv; csv has a header");
  command.add_option("--type", options.type, "Only this edge type");
  command.add_flag(
      "--edge-data", options.with_data,
      "Add the type, the weight, the time, the id and the columns, where edges have them");
  command.add_flag("--no-columns", options.without_columns,
                   "Leave out the columns of edges and of vertices");
  add_vertex_files_flag(
      command, arguments.vertex_files,
      "FILE or TYPE=FILE: also write every id with its columns, as CSV or .parquet");
  command.add_flag(
      "--renumber", options.renumber,
      "Write numbers from 0, or from 1 in mtx, in place of ids; --vertices gives both");
  add_spreadsheet_flag(command, arguments.for_spreadsheet);
}

}  // namespace edgeloam::cli
