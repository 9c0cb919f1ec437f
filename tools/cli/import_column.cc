#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/shown_rows.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

struct ColumnArguments {
  StoreArguments store;
  std::string name;
  std::string file;
  ColumnOptions options{.on_progress = show_progress, .on_notice = notice};
  bool json = false;
};

void run(ColumnArguments& arguments) {
  if (arguments.name.find(',') != std::string::npos)
    throw CLI::ValidationError("NAME", "commas separate the names of columns, so one has none");
  Database database = arguments.store.open_to_write();
  defer_interrupts();
  const Column column = database.import_column(arguments.name, arguments.file, arguments.options);
  print_summary(arguments.json,
                fmt::format("Imported the column {}: {} for each {}{}\n", column.name,
                            values_of(column), column.of_edges ? "edge" : "vertex",
                            column.stored_as ? ", stored as " + to_string(*column.stored_as) : ""),
                column_json(column, database.snapshot().schema()));
}

}  // namespace

void add_import_column(CLI::App& program) {
  CLI::App& command =
      add_command(program, "import-column",
                  "Add features or labels from .npy, .npz, Parquet or text, all or nothing",
                  "graph.db x features.csv --id-column paper --dtype float16");
  auto& arguments = add_action<ColumnArguments>(command, run);
  ColumnOptions& options = arguments.options;
  command.add_option("NAME", arguments.name, "The column; one of the same shape is replaced")
      ->required();
  command
      .add_option("FILE", arguments.file,
                  "A row for each vertex, in the order of `gather --all`: ids as sorted by import, "
                  "then later ones")
      ->required();
  command.add_flag("--of-edges", options.of_edges, "The rows are of edges, by edge id");
  command.add_option("--type", options.type, "The vertex type, or the edge type");
  command.add_option_function<std::string>(
      "--dtype",
      [&options](const std::string& name) { options.value_type = parse_value_type(name); },
      "float16, bfloat16, float32, float64, or int8 to uint64 (an array's own; for a table, one "
      "that "
      "holds its values)");
  command.add_option("--column-type", options.column_type,
                     "Read a table's values as number, boolean, time, category or text (auto)");
  command
      .add_option_function<std::string>(
          "--stored-as",
          [&options](const std::string& name) { options.stored_as = parse_value_type(name); },
          "Keep the values as float16, bfloat16 or scaled int8, and deliver them as float32")
      ->check(CLI::IsMember({"float16", "bfloat16", "int8"}));
  add_choice_flag(
      command, "--order", options.order,
      "Whether row i belongs to the vertex with index i or with id i; auto is by index, but fails "
      "if the rows look ordered by id (auto)");
  command.add_flag("--skip-unknown", options.skip_unknown,
                   "Pass over rows whose ids the graph lacks");
  command.add_option("--id-column", options.id_column,
                     "Join rows by the ids in this column: a name, or a number from 1");
  add_list_flag(command, "--value-columns", options.value_columns,
                "The file's columns to import, as in age,3-10 (all but the id column)");
  add_text_flags(command, options.delimiter, options.header);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
