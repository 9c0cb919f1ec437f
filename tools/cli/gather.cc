#include <algorithm>
#include <numeric>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/shown_rows.h"
#include "tools/cli/vertex_flags.h"

namespace edgeloam::cli {
namespace {

struct GatherArguments {
  StoreArguments store;
  VertexFlags ids;
  RowLoaderOptions options;
  bool shuffle = false;
  bool raw = false;
  bool json = false;
};

// JSON has no NaN and no infinity, so those become null.
nlohmann::ordered_json values_json(const std::vector<ShownRows>& columns, std::int64_t row) {
  using Json = nlohmann::ordered_json;
  Json all;
  for (const ShownRows& rows : columns) {
    Json values = Json::array();
    for (std::int64_t place = 0; place < rows.column().width; ++place) {
      const std::optional<std::string> text = rows.text(row, place);
      const Json value = !text                      ? Json()
                         : rows.column().is_boolean ? Json(*text != "0")
                         : rows.column().kind == ColumnKind::kNumber
                             ? Json::parse(*text, nullptr, false)
                             : Json(*text);
      values.push_back(value.is_discarded() ? Json() : value);
    }
    all[rows.column().name] = rows.column().width == 1 ? values[0] : values;
  }
  return all;
}

void write_row_batch(const RowBatch& batch, const Snapshot& graph, const GatherArguments& arguments,
                     Output& output) {
  const bool raw = arguments.raw;
  const Column& first = batch.columns[0].column;
  std::vector<ShownRows> columns;
  for (Rows rows : batch.columns) {
    if (raw) rows.column.kind = ColumnKind::kNumber, rows.column.is_boolean = false;
    // A null is shown as -1 or nan only where those say so.
    const bool hides_nulls =
        !raw && ((rows.column.is_boolean && !rows.column.name.ends_with("mask")) ||
                 rows.column.missing == Missing::kLowest);
    columns.emplace_back(std::move(rows), graph,
                         hides_nulls ? batch.indices : std::span<const Index>());
  }
  const std::vector<Id> ids =
      first.of_edges ? std::vector<Id>(batch.indices.begin(), batch.indices.end())
                     : graph.ids_of(batch.indices, graph.schema().vertex_types[first.type]);
  for (std::int64_t row = 0; row < std::ssize(ids); ++row) {
    if (arguments.json) {
      output.json({{"id", to_string(ids[row])}, {"columns", values_json(columns, row)}});
      continue;
    }
    output.cell(ids[row], '\t');
    for (const ShownRows& rows : columns) {
      for (std::int64_t place = 0; place < rows.column().width; ++place) {
        const std::optional<std::string> text = rows.text(row, place);
        output.text("\t").text(text && rows.column().has_words() ? cell_text(*text, '\t')
                                                                 : text.value_or(""));
      }
    }
    output.text("\n");
  }
}

std::vector<Index> edge_ids_of(const VertexFlags& flags, std::int64_t count) {
  if (flags.file) throw CLI::ValidationError("--ids-file", "edge ids are given by --ids or --all");
  std::vector<Index> ids(flags.all ? count : 0);
  std::iota(ids.begin(), ids.end(), 0);
  if (!flags.list) return ids;
  for (const std::string& id : split_at_commas(*flags.list))
    ids.push_back(parse_integer("--ids", id, Index{0}));
  return ids;
}

void gather_in_order(const GatherArguments& arguments, const Snapshot& graph, Output& output) {
  constexpr std::size_t kBytesAtOnce = 1 << 20;
  const RowLoaderOptions& options = arguments.options;
  const Schema& schema = graph.schema();
  const Column& first = schema.columns[find_column(schema, options.columns[0], options.type)];
  const std::string type = column_type_name(schema, first);
  std::size_t row_bytes = sizeof(Index);
  for (const std::string& name : options.columns) {
    const Column& column = schema.columns[find_column(schema, name, type)];
    if (column.of_edges != first.of_edges)
      throw CLI::ValidationError("COLUMNS", "give columns of vertices, or of edges");
    row_bytes += column.row_bytes();
  }
  const std::vector<Index> indices = first.of_edges
                                         ? edge_ids_of(arguments.ids, graph.edge_id_count(type))
                                         : arguments.ids.read(graph, type);
  for (std::span<const Index> left = indices; !left.empty();) {
    const auto part = left.first(std::min(left.size(), kBytesAtOnce / row_bytes + 1));
    RowBatch batch{.indices = {part.begin(), part.end()}};
    for (const std::string& name : options.columns)
      batch.columns.push_back(graph.gather(name, part, type));
    write_row_batch(batch, graph, arguments, output);
    left = left.subspan(part.size());
  }
}

void run(GatherArguments& arguments) {
  arguments.ids.require_one();
  const Snapshot graph = arguments.store.snapshot();
  Output output;
  if (arguments.shuffle) {
    for (const RowBatch& batch : graph.load_rows(arguments.options))
      write_row_batch(batch, graph, arguments, output);
  } else {
    gather_in_order(arguments, graph, output);
  }
  output.finish();
}

}  // namespace

void add_gather(CLI::App& program) {
  CLI::App& command =
      add_command(program, "gather", "Print rows of columns, as lines of an id and its values",
                  "graph.db x,label --ids 42,7");
  auto& arguments = add_action<GatherArguments>(command, run);
  arguments.store.add_as_of_flags(command);
  arguments.store.add_server_flags(command);
  command.add_flag("--json", arguments.json, "Print each row as a line of JSON");
  RowLoaderOptions& options = arguments.options;
  add_list_flag(command, "COLUMNS", options.columns, "Their names, as in x,label")->required();
  arguments.ids.add_to(command, "ids");
  command.add_option("--type", options.type, "Their vertex or edge type");
  command.add_flag("--raw", arguments.raw,
                   "Print the numbers that a model gets, in place of words and dates");
  auto* shuffle = command
                      .add_flag("--shuffle", arguments.shuffle,
                                "Read randomly placed runs into a buffer, and shuffle that")
                      ->needs("--all");
  add_integer_flag(command, "--run-rows", options.run_rows, std::int64_t{1}, "Rows in a run (256)")
      ->needs(shuffle);
  add_integer_flag(command, "--buffer-rows", options.buffer_rows, std::int64_t{1},
                   "Rows in the buffer (65536)")
      ->needs(shuffle);
  add_random_flags(command, options.random_seed, options.epoch);
}

}  // namespace edgeloam::cli
