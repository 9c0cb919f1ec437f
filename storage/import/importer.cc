#include "storage/import/importer.h"

#include <memory>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/page.h"
#include "storage/format/store_layout.h"
#include "storage/graph/id_run_writer.h"
#include "storage/graph/schema.h"
#include "storage/import/columns/column_target.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

records::Manifest new_manifest(const ImportOptions& options) {
  constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
  if (options.chunk_bytes == 0 || options.chunk_bytes % kPageBytes != 0 ||
      options.chunk_bytes > kGiB) {
    fail(ErrorCode::kInvalidArgument, "{} must be a multiple of 4 KiB, up to 1 GiB, not {} bytes",
         option(&ImportOptions::chunk_bytes), options.chunk_bytes);
  }
  if (options.partition_bytes < kPageBytes || options.partition_bytes > 4 * kGiB) {
    fail(ErrorCode::kInvalidArgument, "{} must be from 4 KiB to 4 GiB, not {} bytes",
         option(&ImportOptions::partition_bytes), options.partition_bytes);
  }
  records::Manifest manifest;
  manifest.format_version = kFormatVersion;
  manifest.folders = {kSegmentsFolder};
  manifest.next_segment_id = 1;
  manifest.chunk_bytes = static_cast<std::int64_t>(options.chunk_bytes);
  manifest.partition_bytes = static_cast<std::int64_t>(options.partition_bytes);
  return manifest;
}

void raise_time_digits(ParsedInput& input) {
  const int digits = input.schema.time_digits;
  input.update_blocks([&](const EdgeBlock& block) { return block.time_digits != digits; },
                      [&](EdgeBlock& block) {
                        if (block.raise_time_digits(digits)) return;
                        fail(ErrorCode::kBadInput,
                             "some times need {} decimals, with which others do not fit 64 bits",
                             digits);
                      });
}

records::IdRun seal_ids(ParsedInput& input, int type, Reservation& memory, const Location& store,
                        std::int64_t segment_id) {
  IdRunWriter writer(store, segment_id);
  const auto add = [&](auto id) { writer.add(id); };
  number_vertices(input, type, memory, {.integer = add, .text = add});
  return writer.seal();
}

void seal_graph(ParsedInput& input, const ImportOptions& options, Reservation& memory,
                const Location& folder, CatalogContents& contents) {
  records::Manifest& manifest = contents.manifest;
  ProgressMeter writing(options.on_progress, "writing", 2 * input.edge_count());
  input.between_blocks = [&] { writing.advance(0); };  // so that the handler can cancel
  input.end_reading();
  raise_time_digits(input);
  set_schema(manifest, input.schema);
  for (int type = 0; type < std::ssize(manifest.vertex_types); ++type)
    manifest.vertex_types[type].id_runs = {
        seal_ids(input, type, memory, folder, manifest.next_segment_id++)};
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type)
    build_partitions(input, type, options, folder, contents, writing);
}

ImportSummary build_store(const Path& path, const ImportOptions& options,
                          std::optional<ImportLimits> limits,
                          const std::function<void(Reservation&, ParsedInput&)>& read) {
  const Runtime runtime(options.resources);
  Reservation memory = runtime.memory().reserve(
      "this import",
      {.least = std::min<std::uint64_t>(128 << 20, runtime.memory().most()), .wish = UINT64_MAX});
  CatalogContents contents{.manifest = new_manifest(options), .partitions = {}};
  NewStore store(path);
  const Location& folder = store.location();
  records::Manifest& manifest = contents.manifest;
  store.add_drives(options.folders, manifest);
  auto input = std::make_unique<ParsedInput>(
      folder / kSegmentsFolder,
      limits.value_or(ImportLimits::within(memory.bytes(), runtime.workers())));
  input->column_jobs.emplace();
  input->on_expected_edges = [&](std::uint64_t edges) {
    require_disk_room(folder, edges, *input, options);
  };
  read(memory, *input);
  input->schema.weight_name = options.weight_column;
  input->schema.time_name = options.time_column;
  const std::uint64_t edges_read = input->edge_count();
  input->expect_edges(edges_read);
  seal_graph(*input, options, memory, folder, contents);

  ImportSummary summary{.bad_lines = input->bad_lines};
  const std::vector<ColumnJob> column_jobs = std::move(*input->column_jobs);
  const std::uint64_t join_bytes = input->limits().sort_bytes;
  input.reset();
  const Graph graph(folder, contents, nullptr);
  for (const ColumnJob& job : column_jobs) {
    job({.store = folder,
         .graph = graph,
         .manifest = manifest,
         .memory_bytes = join_bytes,
         .on_progress = options.on_progress,
         .on_notice = options.on_notice,
         .on_bad_line = !options.on_bad_line ? BadLineHandler() : [&](const BadLine& line) {
           ++summary.bad_lines;
           options.on_bad_line(line);
         }});
  }
  store.finish({.catalog = contents});
  summary.vertices = static_cast<std::int64_t>(graph.vertex_count());
  summary.edges = static_cast<std::int64_t>(graph.edge_count());
  summary.duplicates_dropped = static_cast<std::int64_t>(edges_read) - summary.edges;
  return summary;
}

}  // namespace

void create_store(const Path& folder, const Schema& schema,
                  std::span<const Path> partition_folders) {
  CatalogContents contents{.manifest = new_manifest({}), .partitions = {}};
  set_schema(contents.manifest, schema);
  NewStore store(folder);
  store.add_drives(partition_folders, contents.manifest);
  store.finish({.catalog = contents});
}

ImportSummary import_store(const Path& folder, std::span<const EdgeFile> files,
                           const ImportOptions& options, std::optional<ImportLimits> limits) {
  return build_store(folder, options, limits, [&](Reservation& memory, ParsedInput& input) {
    read_input_files(files, options, memory, input);
  });
}

ImportSummary import_array_graph(const Path& folder, const ArrayGraph& graph,
                                 const ImportOptions& options) {
  return build_store(folder, options, {}, [&](Reservation& /*memory*/, ParsedInput& input) {
    read_array_graph(graph, options, input);
  });
}

}  // namespace edgeloam::storage
