#include "storage/import/importer.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/new_store.h"
#include "storage/format/store_layout.h"
#include "storage/graph/id_run.h"
#include "storage/graph/schema.h"
#include "storage/import/input_files.h"
#include "storage/import/numbering.h"
#include "storage/import/partition_builder.h"

namespace edgeloam::storage {
namespace {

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

}  // namespace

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
  const auto input = std::make_unique<ParsedInput>();
  read_input_files(files, options, budget, *input);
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
