#include <algorithm>
#include <cctype>
#include <utility>

#include "storage/base/fail.h"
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

// 0 where one is a pipe.
std::uint64_t total_bytes(std::span<const EdgeFile> files) {
  std::uint64_t total = 0;
  bool known = true;
  for (const EdgeFile& edges : files) {
    const Path& file = edges.path;
    const auto status = status_of_input(file);
    if (std::filesystem::is_directory(status)) {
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

// The folders that remain are OGB's.
std::vector<EdgeFile> with_shards(std::span<const EdgeFile> files, const ImportOptions& options) {
  std::vector<EdgeFile> all;
  for (const EdgeFile& file : files) {
    const bool is_ogb = is_ogb_folder(file.path);
    if (options.format == FileFormat::kOgb && !is_ogb) {
      fail(ErrorCode::kBadInput,
           "{} is no folder of OGB's, which has num-node-list.csv.gz, num-node-dict.csv.gz, "
           "data.npz or num_nodes_dict.npz in raw/",
           file.path.string());
    }
    std::error_code ignored;
    if (is_ogb || file.path == "-" || !std::filesystem::is_directory(file.path, ignored)) {
      all.push_back(file);
      continue;
    }
    for (const Path& shard : list_shards(file, options)) all.emplace_back(file).path = shard;
  }
  return all;
}

void read_in_its_format(const EdgeFile& file, const Reading& reading) {
  using enum FileFormat;
  const FileFormat format = reading.options.format;
  const auto is = [&](FileFormat one, bool looks_so) {
    return format == one || (format == kAuto && looks_so);
  };
  if (is_ogb_folder(file.path)) return read_ogb(file, reading);
  if (is(kNumpy, array_container(file.path).has_value())) return read_array_file(file, reading);
  if (is(kGraphalytics, is_graphalytics(file.path))) return read_graphalytics(file, reading);
  BlockReader reader = reading.open(file.path);
  if (is(kKonect, has_konect_banner(reader.peek()))) return read_konect(reader, file, reading);
  if (format == kTriples) return read_triples(reader, file, reading);
  reading.parse(reader, file, reading.options);
}

}  // namespace

void read_input_files(std::span<const EdgeFile> files, const ImportOptions& options,
                      Reservation& memory, ParsedInput& input) {
  if (files.empty()) fail(ErrorCode::kInvalidArgument, "an import needs at least one file");
  check_delimiter(options);
  check_types(files, options);
  for (const VertexFile& file : options.vertex_files) status_of_input(file.path);
  const std::vector<EdgeFile> all = with_shards(files, options);
  ProgressMeter progress(options.on_progress, "reading", total_bytes(all));
  const Reading reading{.options = options, .memory = memory, .progress = progress, .input = input};
  for (const EdgeFile& file : all) {
    read_in_its_format(file, reading);
    const std::vector<std::string>& types = input.schema.vertex_types;
    if (types.size() > 1 && std::ranges::count(types, "") != 0) {
      fail(ErrorCode::kInvalidArgument,
           "either all files have types or none has, and {} differs from those before it",
           file.path.string());
    }
  }
  read_vertex_files(options.vertex_files, reading);
  for (const auto& [name, has] : {std::pair(options.weight_column, &EdgeType::has_weights),
                                  std::pair(options.time_column, &EdgeType::has_times)}) {
    if (!name.empty() && std::ranges::none_of(input.schema.edge_types, has))
      fail(ErrorCode::kBadInput, "no file has a column {}", quote(name));
  }
  if (!options.edge_id_column.empty() && !input.has_given_ids())
    fail(ErrorCode::kBadInput, "no file has a column {}", quote(options.edge_id_column));
}

}  // namespace edgeloam::storage
