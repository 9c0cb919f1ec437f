#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/formats/readers.h"
#include "storage/import/parse/reading.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

void check_delimiter(const ImportOptions& options) {
  const auto delimiter = static_cast<unsigned char>(options.delimiter.value_or(','));
  if (std::isalnum(delimiter) != 0 || delimiter >= 0x80 || delimiter == '"' || delimiter == '\n' ||
      delimiter == '\r' || delimiter == '\0') {
    fail(ErrorCode::kInvalidArgument, "{} cannot separate columns",
         quote(std::string(1, static_cast<char>(delimiter))));
  }
}

// A missing file is reported now, not after those before it are read.
std::filesystem::file_status status_of_input(const Path& file) {
  std::error_code error;
  const auto status =
      file == "-" ? std::filesystem::file_status() : std::filesystem::status(file, error);
  if (error) fail_io("open", file, error);
  return status;
}

struct InputFile {
  Path place() const { return edges.table ? Path() : edges.path; }

  EdgeFile edges;
  bool is_part = false;  // of a folder
};

// 0 where the size of one is unknown.
std::uint64_t total_bytes(std::span<const InputFile> files) {
  std::uint64_t total = 0;
  bool known = true;
  for (const auto& [edges, is_part] : files) {
    const Path& file = edges.path;
    const auto status = status_of_input(edges.table ? "-" : file);
    if (std::filesystem::is_directory(status) && is_ogb_folder(file)) {
      total += ogb_edge_bytes(file);
    } else if (std::filesystem::is_regular_file(status)) {
      total += std::filesystem::file_size(file);
    } else {
      known = false;
    }
  }
  return known ? total : 0;
}

void check_types(std::span<const EdgeFile> files, const ImportOptions& options) {
  for (const EdgeFile& file : files) {
    if (!file.relation.empty() && !options.type_column.empty()) {
      fail(ErrorCode::kInvalidArgument, "{} has a relation, so no column can give its type",
           file.path.string());
    }
    if (file.source_type.empty() != files[0].source_type.empty() ||
        file.target_type.empty() != files[0].source_type.empty() ||
        file.relation.empty() != files[0].relation.empty()) {
      fail(ErrorCode::kInvalidArgument,
           "either all files have types or none has, and {} differs from {}", file.path.string(),
           files[0].path.string());
    }
  }
}

// The folders that remain are those of data sets.
std::vector<InputFile> with_shards(std::span<const EdgeFile> files, const ImportOptions& options) {
  std::vector<InputFile> all;
  for (const EdgeFile& file : files) {
    if (file.table) {
      all.push_back({file});
      continue;
    }
    if (options.format == FileFormat::kTu && !is_tu_folder(file.path))
      fail(ErrorCode::kBadInput,
           "{} is no folder of TU's, which has NAME_A.txt and NAME_graph_indicator.txt",
           file.path.string());
    const bool is_ogb = is_ogb_folder(file.path);
    if (options.format == FileFormat::kOgb && !is_ogb) {
      fail(ErrorCode::kBadInput,
           "{} is no folder of OGB's, which has num-node-list.csv.gz, num-node-dict.csv.gz, "
           "data.npz or num_nodes_dict.npz in raw/",
           file.path.string());
    }
    std::error_code ignored;
    if (is_ogb || is_tu_folder(file.path) || file.path == "-" ||
        !std::filesystem::is_directory(file.path, ignored)) {
      all.push_back({file});
      continue;
    }
    for (const Path& shard : list_shards(file, options))
      all.emplace_back(InputFile{file, true}).edges.path = shard;
  }
  return all;
}

// An append's file needs no vertex types where all of the store's edges have the same.
EdgeFile with_stored_types(EdgeFile file, const ParsedInput& input) {
  if (!input.store || !file.source_type.empty()) return file;
  const Schema& schema = input.store->graph->schema();
  std::set<std::pair<int, int>> ends;
  for (const EdgeType& type : schema.edge_types) {
    if (type.reverse_of < 0 && (file.relation.empty() || type.relation == file.relation))
      ends.emplace(type.source_type, type.target_type);
  }
  if (ends.size() != 1) return file;
  file.source_type = schema.vertex_types[ends.begin()->first];
  file.target_type = schema.vertex_types[ends.begin()->second];
  return file;
}

ImportOptions options_for(const EdgeFile& file, ImportOptions told) {
  if (!file.source_column.empty()) told.source_column = file.source_column;
  if (!file.target_column.empty()) told.target_column = file.target_column;
  if (!file.weight_column.empty()) told.weight_column = file.weight_column;
  if (!file.time_column.empty()) told.time_column = file.time_column;
  return told;
}

// A format that only an option can tell holds for a store's later files too.
FileFormat remembered_format(const EdgeFile& file, const ParsedInput& input) {
  using enum FileFormat;
  const records::Recipe* recipe = input.recipe_for(file);
  for (const FileFormat format : {kTriples, kAdjacencyList, kMetis, kEdgeList}) {
    if (recipe != nullptr && recipe->format == choice_of(format).names[0]) return format;
  }
  return kAuto;
}

// Returns false, with nothing read, for a file that turns out to hold vertices.
bool read_in_its_format(const EdgeFile& file, ImportOptions& told, const Reading& reading) {
  using enum FileFormat;
  const auto is = [&](FileFormat one, bool looks_so) {
    return told.format == one || (told.format == kAuto && looks_so);
  };
  if (file.table || ArrowTable::format_of(file.path)) {
    ArrowTable table(file.path, file.table, reading.input.limits().workers);
    const bool are_triples = is(kTriples, remembered_format(file, reading.input) == kTriples);
    return are_triples ? read_triples(table, file, reading) : reading.parse(table, file, told),
           true;
  }
  if (is_ogb_folder(file.path)) return read_ogb(file, reading), true;
  if (is_tu_folder(file.path)) return read_tu(file, reading), true;
  if (is(kNumpy, array_container(file.path).has_value()))
    return read_array_file(file, reading), true;
  if (is(kGraphalytics, is_graphalytics(file.path))) return read_graphalytics(file, reading), true;

  BlockReader reader = reading.open(file.path);
  if (reader.peek_bytes().empty()) fail(ErrorCode::kBadInput, "{} is empty", reader.name());
  if (told.format == kParquet)
    fail(ErrorCode::kBadInput, "{} does not start as a Parquet or Arrow file does", reader.name());
  if (told.format == kAuto) told.format = graph_format_of(reader);
  if (told.format == kAuto && has_konect_banner(reader.peek())) told.format = kKonect;
  if (told.format == kAuto && !has_matrix_market_banner(reader.peek()))
    told.format = remembered_format(file, reading.input);
  static const std::map<FileFormat, GraphReader*> graph_readers{
      {kGraphMl, read_graphml}, {kGexf, read_gexf},    {kGml, read_gml},
      {kPajek, read_pajek},     {kJson, read_json},    {kAdjacencyList, read_adjacency_list},
      {kMetis, read_metis},     {kDimacs, read_dimacs}};
  if (const auto found = graph_readers.find(told.format); found != graph_readers.end()) {
    found->second(reader, file, reading);
  } else if (told.format == kKonect) {
    read_konect(reader, file, reading);
  } else if (told.format == kTriples) {
    read_triples(reader, file, reading);
  } else if (told.source_column.empty() && file.path != "-" &&
             has_vertex_annotations(reader.peek())) {
    return false;
  } else if (told.source_column.empty() && told.header != true &&
             has_edge_attributes(reader.peek())) {
    read_edges_with_attributes(reader, file, reading);
  } else {
    reading.parse(reader, file, told);
  }
  return true;
}

void choose_time_units(const ImportOptions& options, ParsedInput& input) {
  input.time_units.of_store =
      input.store ? input.store->graph->schema().time_unit : options.time_unit;
  if (options.time_unit != input.time_units.of_store)
    input.time_units.of_numbers = options.time_unit;
}

// Where the relations have several names for them, the store has the plain one.
void name_values(ParsedInput& input, std::span<const EdgeFile> files,
                 std::span<const VertexFile> tables, const ImportOptions& options) {
  std::set<std::string> weights{""};
  std::set<std::string> times{""};
  for (const EdgeFile& file : files) {
    weights.insert(file.weight_column.empty() ? options.weight_column : file.weight_column);
    times.insert(file.time_column.empty() ? options.time_column : file.time_column);
  }
  for (const VertexFile& table : tables)
    times.insert(table.foreign_keys.empty() ? "" : table.time_column);
  input.schema.weight_name = weights.size() > 2 ? "weight" : *weights.rbegin();
  input.schema.time_name = times.size() > 2 ? "time" : *times.rbegin();
}

// A name that fits nothing is most likely mistyped.
void check_names_were_found(const ParsedInput& input, const ImportOptions& options) {
  if (input.edge_count() == 0) return;
  for (const auto& [name, has] : {std::pair(input.schema.weight_name, &EdgeType::has_weights),
                                  std::pair(input.schema.time_name, &EdgeType::has_times)}) {
    if (!name.empty() && std::ranges::none_of(input.schema.edge_types, has))
      fail(ErrorCode::kBadInput, "no file has a column {}", quote(name));
  }
  if (!options.edge_id_column.empty() && !input.has_given_ids())
    fail(ErrorCode::kBadInput, "no file has a column {}", quote(options.edge_id_column));
  std::set<std::string> known{"*"};
  for (const std::string& name : input.column_names)
    known.insert({name, stem_and_number(name).first});
  for (const auto& [name, type] : options.column_types) {
    if (!known.contains(name) && !plain_integer(name) && !input.store)
      fail(ErrorCode::kBadInput, "no file has the column {} that {} names", quote(name),
           option(&ImportOptions::column_types));
  }
}

}  // namespace

void read_input_files(std::span<const EdgeFile> files, const ImportOptions& options,
                      Reservation& memory, ParsedInput& input) {
  if (files.empty() && options.vertex_files.empty())
    fail(ErrorCode::kInvalidArgument, "an import needs at least one file");
  if (options.directed && options.undirected)
    fail(ErrorCode::kInvalidArgument, "give {} or {}, and not both",
         option(&ImportOptions::directed, true), option(&ImportOptions::undirected, true));
  check_delimiter(options);
  check_types(files, options);
  choose_time_units(options, input);
  std::vector<VertexFile> vertex_files = options.vertex_files;
  for (const VertexFile& file : vertex_files) status_of_input(file.table ? "-" : file.path);
  const std::vector<InputFile> all = with_shards(files, options);
  ProgressMeter progress(options.on_progress, "reading", total_bytes(all));
  FolderKeys keys(input);
  for (const InputFile& one : all) keys.add(one.place());
  for (const InputFile& one : all) {
    const EdgeFile& file = one.edges;
    ImportOptions told = options_for(file, options);
    const Reading reading{told, memory, progress, input, keys.of(one.place(), one.is_part)};
    if (!read_in_its_format(with_stored_types(file, input), told, reading))
      vertex_files.push_back({.path = file.path});
    const std::vector<std::string>& types = input.schema.vertex_types;
    if (types.size() > 1 && std::ranges::count(types, "") != 0) {
      fail(ErrorCode::kInvalidArgument,
           "either all files have types or none has, and {} differs from those before it",
           file.path.string());
    }
  }
  const bool has_foreign_keys =
      std::ranges::any_of(vertex_files, [](auto& file) { return !file.foreign_keys.empty(); });
  const auto has_vertices = [](const InputVertices& type) {
    return type.small_end != 0 || type.keys->memory_bytes() != 0 || !type.generations.empty();
  };
  if (!input.store && !has_foreign_keys && input.edge_count() == 0 &&
      (input.schema.edge_types.empty() ||
       (vertex_files.empty() && std::ranges::none_of(input.vertices, has_vertices)))) {
    if (!input.empty_file.empty())
      fail(ErrorCode::kBadInput, "{} holds no edges", input.empty_file);
    fail(ErrorCode::kInvalidArgument, "an import needs a file of edges, or a foreign key");
  }
  read_vertex_files(vertex_files, {options, memory, progress, input});
  name_values(input, files, vertex_files, options);
  check_names_were_found(input, options);
}

}  // namespace edgeloam::storage
