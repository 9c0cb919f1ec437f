#include <unistd.h>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/table_output.h"

namespace edgeloam::cli {
namespace {

struct StreamArguments {
  StoreArguments store;
  std::filesystem::path file;
  StreamOptions options;
  std::vector<std::string> columns;
  WindowFlags window;
  bool of_vertices = false;
  bool without_columns = false;
};

void run_stream(StreamArguments& arguments) {
  if (arguments.file == "-" && isatty(STDOUT_FILENO) != 0)
    throw CLI::ValidationError("FILE",
                               "Arrow's bytes are not for a terminal: give a file or a pipe");
  const storage::ArrowModule& arrow = storage::arrow_module(arguments.file);
  const Snapshot graph = arguments.store.snapshot();
  StreamOptions& options = arguments.options;
  arguments.window.convert(graph, options.since, options.before);
  if (arguments.without_columns || !arguments.columns.empty()) options.columns = arguments.columns;
  const std::string extension = extension_of(arguments.file);
  const bool has_footer = extension == ".arrow" || extension == ".feather";
  Output output(arguments.file, has_footer ? extension : ".arrows");
  ArrowArrayStream stream;
  (arguments.of_vertices ? stream_vertices : stream_edges)(graph, stream, options);
  arrow.send(stream, has_footer, [&](std::string_view bytes) { output.text(bytes); });
  output.finish();
}

}  // namespace

void add_stream(CLI::App& program) {
  CLI::App& command = add_command(program, "stream", "Write all edges or vertices as Arrow batches",
                                  "graph.db edges.arrow --since 2024-01-01");
  auto& arguments = add_action<StreamArguments>(command, run_stream);
  arguments.store.add_server_flags(command);
  arguments.store.add_as_of_flags(command);
  command.add_option("FILE", arguments.file, ".arrow or .feather; else, and for -, an IPC stream")
      ->required();
  command.add_flag("--of-vertices", arguments.of_vertices, "The vertices, in place of the edges");
  command
      .add_option("--type", arguments.options.types,
                  "Only this type; it may be given more than once")
      ->allow_extra_args(false);
  auto* columns = add_list_flag(command, "--columns", arguments.columns, "Only these columns");
  command.add_flag("--no-columns", arguments.without_columns, "No column")->excludes(columns);
  command.add_flag("--indices", arguments.options.indices,
                   "Give edges with indices in place of ids, and vertices with both");
  arguments.window.add_to(command);
}

}  // namespace edgeloam::cli
