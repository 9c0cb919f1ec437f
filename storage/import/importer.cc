#include "storage/import/importer.h"

#include <cctype>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/store_layout.h"
#include "storage/graph/id_run.h"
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
std::uint64_t total_bytes(std::span<const Path> files) {
  std::uint64_t total = 0;
  bool known = true;
  for (const Path& file : files) {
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
  manifest.vertex_types.resize(1);
  manifest.edge_types.resize(1);
  return manifest;
}

records::IdRun seal_ids(const SortedIds& ids, const Path& store, std::int64_t segment_id) {
  return ids.texts.empty() ? write_id_run(store, segment_id, ids.integers)
                           : write_id_run(store, segment_id, ids.texts);
}

std::int64_t count_edges(std::span<const records::Partition> partitions) {
  std::int64_t edges = 0;
  for (const records::Partition& partition : partitions) {
    for (const records::Chunk& chunk : partition.chunks) edges += chunk.edges;
  }
  return edges;
}

}  // namespace

std::unique_ptr<ParsedInput> parse_files(std::span<const Path> files, const ImportOptions& options,
                                         const Budget& budget, KnownId is_known_id) {
  if (files.empty()) fail(ErrorCode::kInvalidArgument, "an import needs at least one file");
  check_options(options);
  auto input = std::make_unique<ParsedInput>();
  input->is_known_id = std::move(is_known_id);
  ProgressMeter reading(options.on_progress, "reading", total_bytes(files));
  for (const Path& file : files) {
    BlockReader reader(file, [&] { reading.advance(0); });  // so that the handler can cancel
    parse_file(reader, options, budget, reading, *input);
  }
  return input;
}

void create_store(const Path& folder, const ImportOptions& options) {
  check_options(options);
  NewStore(folder).finish({.manifest = new_manifest(options), .partitions = {}});
}

ImportSummary import_store(const Path& folder, std::span<const Path> files,
                           const ImportOptions& options) {
  const Budget budget(options.resources);
  NewStore store(folder);
  const auto input = parse_files(files, options, budget);

  CatalogContents contents{.manifest = new_manifest(options), .partitions = {}};
  records::Manifest& manifest = contents.manifest;
  const records::IdRun ids =
      seal_ids(number_vertices(*input, budget), folder, manifest.next_segment_id++);
  manifest.vertex_types[0].id_runs = {ids};

  PartitionBuilder builder(*input, static_cast<Vertex>(ids.count), options, budget);
  ProgressMeter writing(options.on_progress, "writing", 2 * builder.edge_count());
  for (const Direction direction : {Direction::kOut, Direction::kIn}) {
    auto& partitions = contents.partitions[{.edge_type = 0, .direction = direction}];
    partitions = builder.build(direction, folder, manifest.next_segment_id, writing);
    manifest.edge_types[0].edges = count_edges(partitions);
  }
  store.finish(contents);

  const std::int64_t edges = manifest.edge_types[0].edges;
  return {.vertices = ids.count,
          .edges = edges,
          .duplicates_dropped = static_cast<std::int64_t>(builder.edge_count()) - edges};
}

}  // namespace edgeloam::storage
