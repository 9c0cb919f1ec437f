#include "tools/cli/vertex_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/cli/table_output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

// Calls visit(row) for each vertex that has a value. A row is the first `cells` of its id, its
// value, its type and its label's type.
template <class Visit>
void for_each_value_row(const Snapshot& graph, const VertexValues& found, bool text_ids,
                        std::size_t cells, Visit visit) {
  const std::vector<std::string>& types = graph.schema().vertex_types;
  const std::vector<Index> starts = type_starts(graph);
  const auto named = [&](Index place) {
    const std::size_t type = std::ranges::upper_bound(starts, place) - starts.begin() - 1;
    const Id id = graph.id_of(place - starts[type], types[type]);
    return std::pair(text_ids ? Id(to_string(id)) : id, std::string_view(types[type]));
  };
  const auto* numbers = std::get_if<RawVector<double>>(&found.values);
  for (std::size_t type = 0; type < types.size(); ++type) {
    for (Index place = starts[type]; place < starts[type + 1]; ++place) {
      if (!graph.has_index(place - starts[type], types[type]) ||
          (numbers != nullptr && std::isinf((*numbers)[place])))
        continue;
      const auto own = named(place);
      const auto label = numbers != nullptr ? own : named(std::get<1>(found.values)[place]);
      std::array<TableCell, 4> row{cell_of(own.first), cell_of(label.first), own.second,
                                   label.second};
      if (numbers != nullptr) {
        const double number = (*numbers)[place];
        row[1] = found.is_whole ? TableCell(static_cast<std::int64_t>(number)) : number;
      }
      visit(std::span<const TableCell>(row).first(cells));
    }
  }
}

void write_values(const Snapshot& graph, const VertexValues& found, const OutputFlags& flags) {
  using enum TableField::Kind;
  const bool text_ids = has_any_text_ids(graph) || flags.style() == TableStyle::kJson;
  const bool has_labels = found.values.index() == 1;
  const TableField::Kind id_kind = text_ids ? kText : kInteger;
  const TableField::Kind number_kind = found.is_whole ? kInteger : kFloat64;
  std::vector<TableField> fields{{.name = "id", .kind = id_kind},
                                 {.name = found.name, .kind = has_labels ? id_kind : number_kind}};
  if (graph.schema().vertex_types.size() > 1) {
    fields.push_back({.name = "type", .kind = kText});
    if (has_labels) fields.push_back({.name = found.name + "_type", .kind = kText});
  }

  TableOutput table(flags.output, flags.style(), fields);
  for_each_value_row(graph, found, text_ids, fields.size(), [&](auto row) { table.add(row); });
  table.finish();
}

void store_values(Database& database, const Snapshot& graph, const VertexValues& found,
                  const std::string& name, const std::filesystem::path& scratch) {
  ColumnBatch batch(scratch);
  const std::vector<Index> starts = type_starts(graph);
  for (std::size_t type = 0; type + 1 < starts.size(); ++type) {
    std::visit(
        [&]<class Value>(const RawVector<Value>& values) {
          const auto own = std::span(values).subspan(starts[type], starts[type + 1] - starts[type]);
          batch.append(
              {.name = name, .value_type = value_type_of<Value>(), .bytes = std::as_bytes(own)},
              {.type = graph.schema().vertex_types[type]});
        },
        found.values);
  }
  defer_interrupts();
  database.import_columns(batch, show_progress);
  // For a vertex that is added later, 0 would pass for a result.
  const Missing missing = found.values.index() == 0 ? Missing::kNan : Missing::kMinusOne;
  const Snapshot stored = database.snapshot();
  const Schema& schema = stored.schema();
  for (const std::string& type : schema.vertex_types) {
    if (schema.columns[find_column(schema, name, type)].missing == missing) continue;
    database.commit(WriteBatch().alter(
        {.action = SchemaAction::kConvert, .name = name, .type = type, .missing = missing}));
  }
}

}  // namespace

void ResultFlags::add_to(CLI::App& command) {
  rows.add_to(command, "Write each vertex's id and value to a file, or with - print them alone");
  command
      .add_option("--column", column,
                  "Store the values as this column, in place of any of that name")
      ->check([](const std::string& name) {
        return name.empty() || name.find(',') != std::string::npos
                   ? "a column needs a name, with no comma"
                   : "";
      });
}

void ResultFlags::run(StoreArguments& store, ValueType value_type, const Compute& compute) const {
  rows.style();
  if (!column.empty() && !store.as_of.is_latest())
    throw CLI::ValidationError("--column", "an earlier state of the store cannot be changed");
  Database database = column.empty() ? store.open() : store.open_to_write();
  const Snapshot graph = store.snapshot(database);
  for (const Column& old : graph.schema().columns) {
    if (old.name == column && !old.of_edges &&
        (old.value_type != value_type || old.width != 1 || old.kind != ColumnKind::kNumber)) {
      throw Error(ErrorCode::kAlreadyExists,
                  fmt::format("the column {} holds something other than one {} for each vertex: "
                              "choose another name",
                              column, to_string(value_type)));
    }
  }
  if (std::ranges::count(graph.schema().columns, column, &Column::name) != 0)
    notice(fmt::format("the result will replace the column {}", column));
  nlohmann::ordered_json summary{{"vertices", graph.vertex_count()}};
  const Stopwatch stopwatch;
  const VertexValues found = compute(graph, summary);
  summary["seconds"] = std::round(stopwatch.seconds() * 1e3) / 1e3;
  clear_progress();
  if (!rows.output.empty()) write_values(graph, found, rows);
  if (!column.empty()) store_values(database, graph, found, column, store.folder);
  if (rows.output == "-") return;
  std::string text;
  for (const auto& [name, value] : summary.items())
    text += fmt::format("{:<12}{}\n", name, value.dump());
  if (!column.empty()) return print_summary(rows.json, text, summary);
  rows.json ? print_json(summary) : print(text);
}

}  // namespace edgeloam::cli
