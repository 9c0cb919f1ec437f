#include <optional>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

struct GraphProperties {
  std::optional<bool> directed;
  std::optional<std::uint64_t> vertices;
  std::optional<std::uint64_t> edges;
  std::vector<std::string> columns{"", ""};  // the two ends have no names
};

Path beside_edges(const Path& edges, const char* extension) {
  return find_plain_or_compressed(without_compression(edges).replace_extension(extension));
}

// Keys are "graph.NAME.directed" and the like. NAME is not checked, since files get renamed.
void read_property(const RowScanner& row, GraphProperties& properties) {
  const std::string_view key = row.cells()[0];
  const std::string_view value = row.cells().size() > 1 ? row.cells()[1] : "";
  if (key.ends_with(".directed")) {
    const std::string word = simplified(value);
    if (word != "true" && word != "false")
      row.fail(fmt::format("expected true or false, found {}", quote(value)));
    properties.directed = word == "true";
  } else if (key.ends_with(".meta.vertices") || key.ends_with(".meta.edges")) {
    const std::int64_t count = plain_integer(value).value_or(-1);
    if (count < 0) row.fail(fmt::format("expected a count, found {}", quote(value)));
    (key.ends_with("edges") ? properties.edges : properties.vertices) = count;
  } else if (key.ends_with(".edge-properties.names")) {
    if (RowScanner names(value, ','); names.next())
      properties.columns.insert(properties.columns.end(), names.cells().begin(),
                                names.cells().end());
  }
}

GraphProperties read_properties(const Path& path) {
  GraphProperties properties;
  if (path.empty()) return properties;
  BlockReader(path).for_each_row(
      '=', RowScanner::Comments::kSkip,
      [&](const RowScanner& row, std::uint64_t /*line*/) { read_property(row, properties); });
  return properties;
}

}  // namespace

bool is_graphalytics(const Path& path) {
  return without_compression(path).extension() == ".e" &&
         !(beside_edges(path, ".v").empty() && beside_edges(path, ".properties").empty());
}

void read_graphalytics(const EdgeFile& file, const Reading& reading) {
  const std::string name = file.path.string();
  const Path vertex_file = beside_edges(file.path, ".v");
  const Path property_file = beside_edges(file.path, ".properties");
  if (vertex_file.empty() || without_compression(file.path).extension() != ".e") {
    fail(ErrorCode::kBadInput,
         "{}: Graphalytics needs NAME.e with NAME.v beside it; {} reads edges alone", name,
         option(&ImportOptions::format, FileFormat::kEdgeList));
  }
  if (file.source_type != file.target_type)
    fail(ErrorCode::kInvalidArgument, "{} is Graphalytics, which has one type of vertex", name);
  const GraphProperties properties = read_properties(property_file);

  ImportOptions told = reading.options;
  told.format = FileFormat::kEdgeList;
  told.header = told.header.value_or(false);
  if (!properties.directed && !told.undirected && !told.directed && told.on_notice) {
    told.on_notice(
        diagnostic("{}: no .properties says whether it is directed, so it is taken to be; "
                   "if not, pass {}",
                   name, option(&ImportOptions::undirected, true)));
  }
  told.undirected = reading.mirrors(properties.directed == false);
  for (std::string* choice :
       {&told.weight_column, &told.time_column, &told.type_column, &told.edge_id_column}) {
    if (!is_column_name(*choice)) continue;
    if (const auto column = chosen_column(*choice, properties.columns))
      *choice = std::to_string(*column + 1);
  }

  BlockReader reader = reading.open(file.path);
  const std::uint64_t edges = reading.parse(reader, file, told);
  const std::string where = property_file.filename().string();
  check_declared_count(name, "edges", edges, properties.edges.value_or(edges), where);
  const std::uint64_t vertices =
      read_vertex_files({{{.path = vertex_file, .type = file.source_type}}}, reading);
  check_declared_count(vertex_file.string(), "vertices", vertices,
                       properties.vertices.value_or(vertices), where);
}

}  // namespace edgeloam::storage
