#include "storage/import/importer.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/store_layout.h"
#include "storage/graph/id_run.h"
#include "storage/graph/schema.h"
#include "storage/import/file_parser.h"
#include "storage/import/numbering.h"
#include "storage/import/partition_builder.h"

namespace edgeloam::storage {
namespace {

void check_options(const ImportOptions& options) {
  constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
  if (options.chunk_bytes == 0 || options.chunk_bytes % kPageBytes != 0 ||
      options.chunk_bytes > kGiB) {
    fail(ErrorCode::kInvalidArgument,
         "the chunk size must be a multiple of 4 KiB, up to 1 GiB, not {} bytes",
         options.chunk_bytes);
  }
  if (options.partition_bytes < kPageBytes || options.partition_bytes > 4 * kGiB) {
    fail(ErrorCode::kInvalidArgument,
         "the partition size must be from 4 KiB to 4 GiB, not {} bytes", options.partition_bytes);
  }
  const auto delimiter = static_cast<unsigned char>(options.delimiter.value_or(','));
  if (std::isalnum(delimiter) != 0 || delimiter >= 0x80 || delimiter == '"' || delimiter == '\n' ||
      delimiter == '\r' || delimiter == '\0') {
    fail(ErrorCode::kInvalidArgument, "{} cannot separate columns",
         quote(std::string(1, static_cast<char>(delimiter))));
  }
}

// 0 where one is a pipe. A missing file is reported now, not after those before it are read.
std::uint64_t total_bytes(std::span<const EdgeFile> files) {
  std::uint64_t total = 0;
  bool known = true;
  for (const EdgeFile& edges : files) {
    const Path& file = edges.path;
    std::error_code error;
    const auto status =
        file == "-" ? std::filesystem::file_status() : std::filesystem::status(file, error);
    if (error) fail_io("open", file, error);
    known = known && std::filesystem::is_regular_file(status);
    if (known) total += std::filesystem::file_size(file);
  }
  return known ? total : 0;
}

records::Manifest new_manifest(const ImportOptions& options) {
  records::Manifest manifest;
  manifest.format_version = kFormatVersion;
  manifest.folders = {kSegmentsFolder};
  manifest.next_segment_id = 1;
  manifest.chunk_bytes = static_cast<std::int64_t>(options.chunk_bytes);
  manifest.partition_bytes = static_cast<std::int64_t>(options.partition_bytes);
  return manifest;
}

records::IdRun seal_ids(const SortedIds& ids, const Path& store, std::int64_t segment_id) {
  return ids.texts.empty() ? write_id_run(store, segment_id, ids.integers)
                           : write_id_run(store, segment_id, ids.texts);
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

}  // namespace

std::unique_ptr<ParsedInput> parse_files(std::span<const EdgeFile> files,
                                         const ImportOptions& options, const Budget& budget,
                                         KnownId is_known_id) {
  if (files.empty()) fail(ErrorCode::kInvalidArgument, "an import needs at least one file");
  check_options(options);
  check_types(files, options);
  auto input = std::make_unique<ParsedInput>();
  input->is_known_id = std::move(is_known_id);
  ProgressMeter reading(options.on_progress, "reading", total_bytes(files));
  for (const EdgeFile& file : files) {
    BlockReader reader(file.path, [&] { reading.advance(0); });  // so that the handler can cancel
    parse_file(reader, file, options, budget, reading, *input);
  }
  for (const auto& [name, has] : {std::pair(options.weight_column, &EdgeType::has_weights),
                                  std::pair(options.time_column, &EdgeType::has_times)}) {
    if (!name.empty() && std::ranges::none_of(input->schema.edge_types, has))
      fail(ErrorCode::kBadInput, "no file has a column {}", quote(name));
  }
  return input;
}

void create_store(const Path& folder, const Schema& schema,
                  std::span<const Path> partition_folders) {
  CatalogContents contents{.manifest = new_manifest({}), .partitions = {}};
  set_schema(contents.manifest, schema);
  NewStore store(folder);
  store.add_drives(partition_folders, contents.manifest);
  store.finish(contents);
}

ImportSummary import_store(const Path& folder, std::span<const EdgeFile> files,
                           const ImportOptions& options) {
  const Budget budget(options.resources);
  NewStore store(folder);
  CatalogContents contents{.manifest = new_manifest(options), .partitions = {}};
  records::Manifest& manifest = contents.manifest;
  store.add_drives(options.folders, manifest);
  const auto input = parse_files(files, options, budget);
  const int digits = input->schema.time_digits;
  for (EdgeBlock& block : input->blocks) {
    if (!block.raise_time_digits(digits)) {
      fail(ErrorCode::kBadInput,
           "some times need {} decimals, with which others do not fit 64 bits", digits);
    }
  }

  set_schema(manifest, input->schema);
  ImportSummary summary;
  for (int type = 0; type < std::ssize(manifest.vertex_types); ++type) {
    const records::IdRun ids =
        seal_ids(number_vertices(*input, type, budget), folder, manifest.next_segment_id++);
    manifest.vertex_types[type].id_runs = {ids};
    summary.vertices += ids.count;
  }
  std::uint64_t edges_read = 0;
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type)
    edges_read += input->edge_count(type);
  ProgressMeter writing(options.on_progress, "writing", 2 * edges_read);
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type) {
    build_partitions(*input, type, options, budget, folder, contents, writing);
    summary.edges += manifest.edge_types[type].edges;
  }
  store.finish(contents);
  summary.duplicates_dropped = static_cast<std::int64_t>(edges_read) - summary.edges;
  return summary;
}

}  // namespace edgeloam::storage
