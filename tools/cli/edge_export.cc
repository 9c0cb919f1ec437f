#include "tools/cli/edge_export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "tools/cli/column_export.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

using Kind = TableField::Kind;

// Each run is three calls, and the graph may be a server's.
constexpr std::int64_t kRunEdges = 8192;

// NumPy wants the values to start at a multiple of 64 bytes.
std::string npy_header(std::int64_t edges) {
  constexpr char kLength = 128 - 10;
  return fmt::format(
      "\x93NUMPY\x01{0}{1}{0}{2:<{3}}\n", '\0', kLength,
      fmt::format("{{'descr': '<i8', 'fortran_order': False, 'shape': (2, {}), }}", edges),
      kLength - 1);
}

}  // namespace

EdgeExport::EdgeExport(const Snapshot& graph, ExportOptions options)
    : graph_(graph), schema_(graph.schema()), options_(std::move(options)) {
  // A reverse type has no edges of its own.
  for (int type = 0; options_.type.empty() && type < std::ssize(schema_.edge_types); ++type) {
    if (schema_.edge_types[type].reverse_of < 0) types_.push_back(type);
  }
  if (!options_.type.empty()) types_ = {find_edge_type(schema_, options_.type)};
  for (const auto& [name, present] :
       {std::pair("types", has_types()), std::pair("weights", has(&EdgeType::has_weights)),
        std::pair("times", has(&EdgeType::has_times)), std::pair("ids", has(&EdgeType::has_ids)),
        std::pair("columns", !columns_of(true, types_).empty())}) {
    if (present) left_out_.emplace_back(name);
  }
}

bool EdgeExport::has_types() const {
  return options_.type.empty() && !schema_.edge_types[0].relation.empty() &&
         (types_.size() > 1 || schema_.vertex_types[0].empty());
}

bool EdgeExport::mixes_vertex_types() const {
  const EdgeType& first = schema_.edge_types[types_[0]];
  return std::ranges::any_of(types_, [&](int number) {
    const EdgeType& type = schema_.edge_types[number];
    return type.source_type != first.source_type || type.target_type != first.target_type;
  });
}

void EdgeExport::require_clear_ids(bool writes_types) const {
  if (writes_types || !mixes_vertex_types()) return;
  throw Error(ErrorCode::kUnsupported,
              "equal ids of different vertex types could not be told apart: choose the edges with "
              "--type, or write a table with --edge-data");
}

bool EdgeExport::has(bool EdgeType::* data) const {
  return std::ranges::any_of(types_, [&](int type) { return schema_.edge_types[type].*data; });
}

std::vector<Column> EdgeExport::columns_of(bool of_edges, std::span<const int> types) const {
  std::vector<Column> columns;
  for (const Column& column : schema_.columns) {
    if (column.of_edges == of_edges && std::ranges::count(types, column.type) != 0 &&
        !schema_.shows_edge_data(column) && !options_.without_columns)
      columns.push_back(column);
  }
  return columns;
}

std::int64_t EdgeExport::edge_count() const {
  std::int64_t count = 0;
  for (const int type : types_) count += graph_.edge_count(edge_type_name(schema_, type));
  return count;
}

bool EdgeExport::any_end(int EdgeType::* end,
                         const std::function<bool(const std::string&)>& holds) const {
  return std::ranges::any_of(
      types_, [&](int type) { return holds(schema_.vertex_types[schema_.edge_types[type].*end]); });
}

std::vector<Id> EdgeExport::written_ids(std::span<const Index> vertices,
                                        const std::string& type) const {
  return options_.renumber ? std::vector<Id>(vertices.begin(), vertices.end())
                           : graph_.ids_of(vertices, type);
}

void EdgeExport::for_each_edge(const std::filesystem::path& file, const Visit& visit) {
  Progress progress{.stage = "writing", .total = static_cast<std::uint64_t>(edge_count())};
  const auto written_of = [&](const std::string& type) -> std::vector<bool>& {
    return written_.try_emplace(type, graph_.index_count(type)).first->second;
  };
  for (const int number : types_) {
    const std::string name = edge_type_name(schema_, number);
    const std::string& sources = schema_.vertex_types[schema_.edge_types[number].source_type];
    const std::string& targets = schema_.vertex_types[schema_.edge_types[number].target_type];
    EdgeId next_id = 0;
    std::vector<bool>& written_sources = written_of(sources);
    std::vector<bool>& written_targets = written_of(targets);
    for (std::optional<std::int64_t> cursor = 0; cursor;) {
      if (file != "-") show_progress(progress);
      const auto [edges, next] = graph_.scan_edges(*cursor, kRunEdges, {.edge_types = {name}});
      const std::vector<Id> source_ids = written_ids(edges.sources, sources);
      const std::vector<Id> target_ids = written_ids(edges.targets, targets);
      for (std::size_t i = 0; i < source_ids.size(); ++i) {
        // It shares the column with types that have ids, and no two of its edges may share one.
        const EdgeId id = schema_.edge_types[number].has_ids ? edges.ids[i] : next_id++;
        visit(source_ids[i], target_ids[i],
              {edges.targets[i], edges.weights[i], edges.times[i], id}, number);
        written_sources[edges.sources[i]] = written_targets[edges.targets[i]] = true;
      }
      progress.done += source_ids.size();
      cursor = next;
    }
  }
}

TableField EdgeExport::id_field(std::string name, int EdgeType::* end) const {
  const bool is_text = !options_.renumber && any_end(end, [&](const std::string& type) {
    return graph_.has_text_ids(type);
  });
  return {.name = std::move(name), .kind = is_text ? Kind::kText : Kind::kInteger};
}

std::vector<TableField> EdgeExport::edge_fields(TableStyle style) {
  std::vector fields{id_field("source", &EdgeType::source_type),
                     id_field("target", &EdgeType::target_type)};
  if (style == TableStyle::kTsv) import_flags_ = " --no-header";
  if (!options_.with_data) return fields;
  left_out_.clear();
  if (has_types()) fields.push_back({.name = "type", .kind = Kind::kText});
  if (has(&EdgeType::has_weights)) fields.push_back({.name = "weight", .kind = Kind::kFloat32});
  if (has(&EdgeType::has_times))
    fields.push_back({.name = "time", .kind = Kind::kInteger, .decimals = schema_.time_digits});
  for (std::size_t i = 2; i < fields.size(); ++i)
    import_flags_ += fmt::format(" --{} {}", fields[i].name, i + 1);
  if (has(&EdgeType::has_times) && schema_.time_unit != TimeUnit::kUnknown)
    import_flags_ += fmt::format(" --time-unit {}", choice_of(schema_.time_unit).names[0]);
  if (!has(&EdgeType::has_ids)) return fields;
  fields.push_back({.name = std::string(kEdgeIdHeader), .kind = Kind::kInteger});
  if (style == TableStyle::kTsv)
    import_flags_ += fmt::format(" --edge-id-column {}", fields.size());
  return fields;
}

void EdgeExport::write_table(const std::filesystem::path& file, TableStyle style) {
  const bool types = options_.with_data && has_types();
  require_clear_ids(types);
  const bool weights = options_.with_data && has(&EdgeType::has_weights);
  const bool times = options_.with_data && has(&EdgeType::has_times);
  const bool ids = options_.with_data && has(&EdgeType::has_ids);
  std::vector<TableField> fields = edge_fields(style);
  if (fields.size() == 2 && (file == "-" || fields[0].kind == Kind::kInteger))
    import_flags_.clear();
  ColumnExport columns(
      graph_, options_.with_data ? columns_of(true, types_) : std::vector<Column>(), style, fields);

  TableOutput output(file, style, fields);
  std::vector<TableCell> row;
  std::array<std::string, 3> texts;
  const auto add_id = [&](const Id& id) {
    const std::size_t at = row.size();
    const bool needs_text =
        fields[at].kind == Kind::kText && !std::holds_alternative<std::string>(id);
    row.push_back(needs_text ? TableCell(std::string_view(texts.at(at) = to_string(id)))
                             : cell_of(id));
  };
  // Edges of one type wait here, so that their rows are gathered together.
  std::vector<std::tuple<Id, Id, Neighbor>> waiting;
  std::vector<EdgeId> edge_ids;
  int waiting_type = types_.front();
  const auto write_waiting = [&] {
    const std::string type = edge_type_name(schema_, waiting_type);
    columns.load(waiting_type, edge_ids);
    for (std::int64_t place = 0; const auto& [source, target, edge] : waiting) {
      row.clear();
      add_id(source);
      add_id(target);
      if (types) row.emplace_back(std::string_view(type));
      if (weights) row.emplace_back(edge.weight);
      if (times)
        row.push_back(style == TableStyle::kParquet
                          ? TableCell(edge.time)
                          : TableCell(std::string_view(texts[2] = graph_.format_time(edge.time))));
      if (ids) row.emplace_back(edge.id);
      columns.add_cells(place++, row);
      output.add(row);
    }
    waiting.clear();
    edge_ids.clear();
  };
  for_each_edge(file, [&](const Id& source, const Id& target, const Neighbor& edge, int type) {
    if (type != waiting_type || waiting.size() == columns.batch_rows()) write_waiting();
    waiting_type = type;
    waiting.emplace_back(source, target, edge);
    edge_ids.push_back(edge.id);
  });
  write_waiting();
  output.finish();
}

// Every number up to it is a vertex of the matrix, so the ids must be exactly those.
std::int64_t EdgeExport::matrix_size(int EdgeType::* end) const {
  const std::string& type = schema_.vertex_types[schema_.edge_types[types_[0]].*end];
  if (any_end(end, [&](const std::string& other) { return other != type; }))
    throw Error(ErrorCode::kUnsupported,
                "a matrix has one type of vertex on each side: choose the edges with --type");
  if (options_.renumber) return graph_.index_count(type);
  const std::int64_t size = graph_.vertex_count(type);
  for (Index vertex = 0; vertex < graph_.index_count(type); ++vertex) {
    const Id id = graph_.has_index(vertex, type) ? graph_.id_of(vertex, type) : Id(std::int64_t{1});
    if (const auto* number = std::get_if<std::int64_t>(&id);
        number != nullptr && *number >= 1 && *number <= size)
      continue;
    throw Error(
        ErrorCode::kUnsupported,
        fmt::format("Matrix Market names vertices 1 to {}, and this graph's ids are others: "
                    "pass --renumber, or export it as csv or tsv",
                    size));
  }
  return size;
}

void EdgeExport::write_matrix_market(const std::filesystem::path& file) {
  const bool weights = options_.with_data && has(&EdgeType::has_weights);
  const std::string head = fmt::format(
      "%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", weights ? "real" : "pattern",
      matrix_size(&EdgeType::source_type), matrix_size(&EdgeType::target_type), edge_count());
  if (weights) {
    std::erase(left_out_, "weights");
    import_flags_ = " --weight 3";
  }
  Output output(file);
  output.text(head);
  const std::int64_t shift = options_.renumber ? 1 : 0;
  for_each_edge(file, [&](const Id& source, const Id& target, const Neighbor& edge, int /*type*/) {
    output.integer(std::get<std::int64_t>(source) + shift)
        .text(" ")
        .integer(std::get<std::int64_t>(target) + shift);
    output.text(weights ? fmt::format(" {}\n", edge.weight) : "\n");
  });
  output.finish();
  written_.clear();  // its size line declares every vertex
  first_number_ = 1;
}

void EdgeExport::write_npy(const std::filesystem::path& file) {
  require_clear_ids(/*writes_types=*/false);
  if (id_field("", &EdgeType::source_type).kind == Kind::kText ||
      id_field("", &EdgeType::target_type).kind == Kind::kText)
    throw Error(ErrorCode::kUnsupported,
                "an array holds integers, and this graph's ids are text: pass --renumber");
  Output output(file, ".npy");
  output.text(npy_header(edge_count()));
  for (const bool of_sources : {true, false}) {
    for_each_edge(
        file, [&](const Id& source, const Id& target, const Neighbor& /*edge*/, int /*type*/) {
          output.text(
              {reinterpret_cast<const char*>(&std::get<std::int64_t>(of_sources ? source : target)),
               sizeof(std::int64_t)});
        });
  }
  output.finish();
}

void EdgeExport::write_vertices(const std::filesystem::path& file, const std::string& type,
                                TableStyle style) {
  const Kind kind = graph_.has_text_ids(type) ? Kind::kText : Kind::kInteger;
  std::vector<TableField> fields{{.name = "id", .kind = options_.renumber ? Kind::kInteger : kind}};
  if (options_.renumber) fields.push_back({.name = "old_id", .kind = kind});
  const int number = find_vertex_type(schema_, type);
  ColumnExport columns(graph_, columns_of(false, std::span(&number, 1)), style, fields);
  TableOutput output(file, style, fields);
  std::vector<TableCell> row;
  for (Index next = 0; next < graph_.index_count(type);) {
    std::vector<Index> vertices;
    for (; next < graph_.index_count(type) && vertices.size() < columns.batch_rows(); ++next) {
      if (graph_.has_index(next, type)) vertices.push_back(next);
    }
    columns.load(number, vertices);
    for (std::int64_t place = 0; const Id& id : graph_.ids_of(vertices, type)) {
      row.assign(options_.renumber ? 1 : 0, vertices[place] + first_number_);
      row.push_back(cell_of(id));
      columns.add_cells(place++, row);
      output.add(row);
    }
  }
  output.finish();
  written_.erase(schema_.vertex_types[number]);
}

void EdgeExport::report_losses() const {
  if (!left_out_.empty()) {
    notice(fmt::format(
        "the edges' {} are not written; {}",
        fmt::join(left_out_, left_out_.size() > 2 ? ", " : " and "),
        options_.with_data ? "csv, tsv and parquet can hold them" : "--edge-data adds them"));
  }
  if (options_.type.empty() && types_.size() < schema_.edge_types.size())
    notice("the reverse relations are not written; --reverse makes them again at import");
  if (mixes_vertex_types())
    notice(
        "each type has ids of its own: to import them again, export each --type by itself, and "
        "give the files to --edges");
  std::int64_t isolated = 0;
  for (const auto& [type, written] : written_)
    isolated += graph_.vertex_count(type) - std::ranges::count(written, true);
  if (isolated > 0 && options_.type.empty())
    notice(fmt::format(
        "{} vertices have no edge, so they are not in the edge list; --vertices writes them",
        isolated));
  if (mixes_vertex_types()) return;
  // A plain import would take the ids of both ends for one type.
  std::string flags = import_flags_;
  if (const EdgeType& type = schema_.edge_types[types_[0]]; type.source_type != type.target_type) {
    flags += " --edges SOURCE:RELATION:TARGET=FILE";
  }
  if (!flags.empty()) notice(fmt::format("to import the file again, pass{}", flags));
}

}  // namespace edgeloam::cli
