// A data set of TU Dortmund's: many small graphs as one, whose vertices count from 1.
#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/columns/column_import.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kIndicator = "_graph_indicator.txt";

// What the names of its files start with. Empty for another folder.
std::string tu_prefix(const Path& path) {
  for (const Path& folder : {path, path / "raw"}) {
    if (std::error_code ignored; path == "-" || !std::filesystem::is_directory(folder, ignored))
      continue;
    for (const std::string& name : list_folder(folder)) {
      if (!name.ends_with(kIndicator) || name.starts_with('.')) continue;
      std::string prefix = folder / name.substr(0, name.size() - kIndicator.size());
      if (path_exists(Path(prefix + "_A.txt"))) return prefix;
    }
  }
  return {};
}

std::vector<std::int64_t> read_integers(const Path& file) {
  std::vector<std::int64_t> values;
  BlockReader(file).for_each_row(
      ',', RowScanner::Comments::kSkip, [&](const RowScanner& row, std::uint64_t /*line*/) {
        const std::optional<std::int64_t> value = plain_integer(row.cell(0));
        if (!value || row.cells().size() != 1)
          row.fail(fmt::format("expected an integer, found {}", quote(row.row_text())));
        values.push_back(*value);
      });
  return values;
}

// Each vertex gets the label of its graph.
void add_graph_labels(const ColumnTarget& target, const std::string& prefix,
                      const std::string& type) {
  const std::vector<std::int64_t> of_graphs = read_integers(prefix + "_graph_labels.txt");
  std::vector<std::int64_t> labels = read_integers(prefix + std::string(kIndicator));
  for (std::int64_t& label : labels) {
    if (label < 1 || label > std::ssize(of_graphs))
      fail(ErrorCode::kBadInput, "{}_graph_labels.txt has no line for the graph {}", prefix, label);
    label = of_graphs[label - 1];
  }
  add_array_column(target,
                   {.name = "graph_label",
                    .value_type = ValueType::kInt64,
                    .bytes = std::as_bytes(std::span(labels))},
                   {.type = type});
}

}  // namespace

bool is_tu_folder(const Path& path) { return !tu_prefix(path).empty(); }

void read_tu(const EdgeFile& folder, const Reading& reading) {
  const std::string prefix = tu_prefix(folder.path);
  ParsedInput& input = reading.input;
  reading.refuse_columns(folder.path.string(), "a folder of TU's");
  if (input.store || folder.source_type != folder.target_type)
    fail(ErrorCode::kInvalidArgument,
         "{} numbers its vertices from 1, so it makes a store and a vertex type of its own",
         folder.path.string());
  ImportOptions told = reading.options;
  told.format = FileFormat::kCsv;
  told.header = false;
  const std::array<std::pair<std::string, std::string>, 5> columns{
      {{"graph_indicator", "graph"},
       {"node_labels", "node_label"},
       {"node_attributes", "x"},
       {"edge_labels", "edge_label"},
       {"edge_attributes", "edge_attr"}}};
  for (const auto& [ending, name] : columns) {
    const Path file = fmt::format("{}_{}.txt", prefix, ending);
    if (!path_exists(file)) continue;
    ColumnOptions options{.of_edges = ending.starts_with("edge"),
                          .order = RowOrder::kByIndex,
                          .delimiter = ',',
                          .header = false};
    options.type = options.of_edges ? folder.relation : folder.source_type;
    if (ending.ends_with("attributes")) options.value_type = ValueType::kFloat32;
    told.edge_ids |= options.of_edges;
    input.column_jobs.emplace_back([file, column = name, options](const ColumnTarget& target) {
      add_column(target, column, file, options);
    });
  }
  if (path_exists(Path(prefix + "_graph_labels.txt")))
    input.column_jobs.emplace_back([prefix, type = folder.source_type](const ColumnTarget& target) {
      add_graph_labels(target, prefix, type);
    });
  if (path_exists(Path(prefix + "_graph_attributes.txt")))
    notify_left_out(told, folder.path, std::array{std::string("the graphs' attributes")});

  std::int64_t vertices = 0;
  reading.open(prefix + std::string(kIndicator))
      .for_each_row(',', RowScanner::Comments::kSkip,
                    [&](const RowScanner& row, std::uint64_t /*line*/) {
                      if (++vertices >= kMostDeclared) row.fail("it has too many vertices");
                    });
  input.declare_range(input.vertex_type(folder.source_type), 1, vertices + 1);
  BlockReader reader = reading.open(prefix + "_A.txt");
  reading.parse(reader, folder, told);
}

}  // namespace edgeloam::storage
