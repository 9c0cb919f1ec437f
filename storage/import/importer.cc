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
#include "storage/import/columns/table_columns.h"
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

// Returns how many there are.
Vertex seal_ids(ParsedInput& input, int type, Reservation& memory, const Location& store,
                records::Manifest& manifest) {
  IdRunWriter writer(store, manifest.next_segment_id++);
  Vertex count = 0;
  const auto add = [&](auto id) { writer.add(id), ++count; };
  number_vertices(input, type, memory, {.integer = add, .text = add});
  if (count != 0) manifest.vertex_types[type].id_runs = {writer.seal()};
  return count;
}

void seal_graph(ParsedInput& input, const ImportOptions& options, Reservation& memory,
                const Location& folder, CatalogContents& contents, Collective* ranks) {
  records::Manifest& manifest = contents.manifest;
  ProgressMeter writing(options.on_progress, "writing", 2 * input.edge_count());
  input.between_blocks = [&] { writing.advance(0); };  // so that the handler can cancel
  input.end_reading();
  manifest.has_early_times = settle_time_unit(input);
  set_time_digits(input, input.schema.time_digits);
  set_schema(manifest, input.schema);
  for (const auto& [owner, recipe] : input.recipes)
    (owner.first ? manifest.edge_types[owner.second].recipe
                 : manifest.vertex_types[owner.second].recipe) = recipe;
  std::vector<Vertex> counts(manifest.vertex_types.size());
  for (int type = 0; type < std::ssize(counts); ++type)
    counts[type] = seal_ids(input, type, memory, folder, manifest);
  if (ranks != nullptr) {
    Digest digest(GraphKey(contents).digest());
    digest.add_all(std::array<std::uint64_t, 4>{input.row_checksum, input.edge_count(),
                                                options.dedup ? 1U : 0U,
                                                options.reverse ? 1U : 0U});
    ranks->require_same(digest.value(), "what they import");
    input.send_edges_to_owners(*ranks);
  }

  std::size_t dealt =
      0;  // the drives' turns go on from type to type, so that small ones spread out
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type) {
    records::EdgeType& record = manifest.edge_types[type];
    record.id_count = record.has_ids ? static_cast<std::int64_t>(input.id_count(type)) : 0;
    auto [out, in] =
        build_partitions(input, type, options,
                         {folder, manifest, columns_of(record), counts[record.source_type],
                          counts[record.target_type], dealt},
                         writing);
    dealt += out.size() + in.size();
    record.edges = count_edges(out);
    contents.partitions[{type, Direction::kOut}] = std::move(out);
    contents.partitions[{type, Direction::kIn}] = std::move(in);
  }
  input.between_blocks = {};
}

void add_reverses(const ParsedInput& input, const ImportOptions& options,
                  records::Manifest& manifest) {
  for (int type = 0; type < std::ssize(input.schema.edge_types); ++type) {
    const EdgeType& forward = input.schema.edge_types[type];
    if (forward.undirected || !(options.reverse || input.foreign_keys.contains(type))) continue;
    if (forward.relation.empty())
      fail(ErrorCode::kInvalidArgument, "{} is for relations that have names",
           option(&ImportOptions::reverse, true));
    add_reverse(manifest, type, "rev_" + forward.relation);
  }
  check_schema(schema_of(manifest));
}

bool has_any_edge(const Graph& graph, int type, std::uint64_t vertex) {
  return std::ranges::any_of(graph.edge_sets(), [&](const EdgeSet& edges) {
    return std::ranges::any_of(
        std::array{Direction::kOut, Direction::kIn}, [&](Direction direction) {
          return edges.own_type(direction) == type &&
                 edges.adjacency(direction).list(static_cast<Vertex>(vertex)).degree > 0;
        });
  });
}

void check_vertex_rows(const ColumnTarget& target, int type, const InputTable& table,
                       const RowPlaces& places, Collective* ranks) {
  bool ids_fit = table.if_ids_miss.empty();
  for (std::size_t chunk = 0; !ids_fit && chunk < table.rows.chunks().size(); ++chunk) {
    ids_fit = std::ranges::any_of(places.of(chunk), [&](std::uint64_t row) {
      return row != RowFinder::kNone && has_any_edge(target.graph, type, row);
    });
  }
  if (ranks != nullptr) ids_fit = !ranks->holds_for_all(!ids_fit);
  if (!ids_fit) throw Error(ErrorCode::kBadInput, table.if_ids_miss);
  if (const Vertex vertices = target.graph.vertices(type).index_count;
      places.count() < vertices && target.on_notice) {
    target.on_notice(
        fmt::format("{}: it has no row for {} vertices of the edges, whose values are missing",
                    table.rows.origin(table.rows.chunks()[0]).name, vertices - places.count()));
  }
}

void write_table(const ColumnTarget& target, const Column& owner, const InputTable& table,
                 bool has_orphans, bool has_foreign_keys, Collective* ranks) {
  if (table.rows.rows() == 0) return;
  const std::vector<Feature> features = plan_features({table.rows, *table.typer, target.on_notice},
                                                      owner, schema_of(target.manifest));
  if (features.empty() && !has_foreign_keys) return;
  const auto on_repeat = [&](const StagedTable::Chunk& chunk, std::size_t row, const Id& id) {
    if (!owner.of_edges)
      refuse_repeat(table.rows, chunk, row, id, has_foreign_keys ? nullptr : target.on_bad_line);
  };
  const RowPlaces places = places_by_id(target, owner, table.rows, {}, on_repeat);
  if (!owner.of_edges) check_vertex_rows(target, owner.type, table, places, ranks);
  for (const Feature& feature : features) {
    write_feature(target, table.rows, feature, places, target.start(feature.column));
    target.manifest.columns.back().may_hold_removed = has_orphans;
    if (feature.mask_of)
      target.manifest.vertex_types[owner.type].recipe.splits.insert(*feature.mask_of);
  }
}

ImportSummary build_store(const Path& path, const ImportOptions& options,
                          std::optional<ImportLimits> limits, Collective* ranks,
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
  if (ranks != nullptr) {
    set_shard(manifest, input->stripes = ranks->shard());
    input->digest.emplace();
  }
  input->on_expected_edges = [&](std::uint64_t edges) {
    require_disk_room(folder, edges, *input, options);
  };
  read(memory, *input);
  const std::uint64_t edges_read = input->edge_count();
  input->expect_edges(edges_read);
  seal_graph(*input, options, memory, folder, contents, ranks);

  ImportSummary summary{.duplicates_dropped = static_cast<std::int64_t>(edges_read),
                        .bad_lines = input->bad_lines};
  add_reverses(*input, options, manifest);
  for (const records::EdgeType& type : manifest.edge_types) {
    const bool is_reverse = type.__isset.reverse_of;
    const std::int64_t own = (is_reverse ? manifest.edge_types[type.reverse_of] : type).edges;
    const std::int64_t edges = ranks != nullptr ? ranks->sum_of(own) : own;
    summary.edges += edges;
    if (!is_reverse) summary.duplicates_dropped -= edges;
  }
  input->drop_edges();

  const Graph graph(folder, contents, nullptr);
  const ColumnTarget target{
      .store = folder,
      .graph = graph,
      .manifest = manifest,
      .memory_bytes = input->limits().sort_bytes,
      .workers = input->limits().workers,
      .on_progress = options.on_progress,
      .on_notice = options.on_notice,
      .on_bad_line = !options.on_bad_line ? BadLineHandler() : [&](const BadLine& line) {
        ++summary.bad_lines;
        options.on_bad_line(line);
      }};
  for (const ColumnJob& job : input->column_jobs) job(target);
  for (const auto& [owner, table] : input->tables) {
    write_table(target, {.of_edges = owner.first, .type = owner.second}, table,
                /*has_orphans=*/owner.first && summary.duplicates_dropped != 0,
                !owner.first && input->has_foreign_keys(owner.second), ranks);
  }
  if (ranks != nullptr) {
    ranks->require_same(input->digest.value().value(), "the tables that they import");
    share_key(contents, *ranks);
  }
  store.finish({.catalog = contents});
  summary.vertices = static_cast<std::int64_t>(graph.vertex_count());
  return summary;
}

}  // namespace

void create_store(const Path& folder, const Schema& schema, std::span<const Path> folders) {
  CatalogContents contents{.manifest = new_manifest({}), .partitions = {}};
  set_schema(contents.manifest, schema);
  NewStore store(folder);
  store.add_drives(folders, contents.manifest);
  store.finish({.catalog = contents});
}

ImportSummary import_store(const Path& folder, std::span<const EdgeFile> files,
                           const ImportOptions& options, std::optional<ImportLimits> limits,
                           Collective* ranks) {
  return build_store(folder, options, limits, ranks, [&](Reservation& memory, ParsedInput& input) {
    read_input_files(files, options, memory, input);
  });
}

ImportSummary import_array_graph(const Path& folder, const ArrayGraph& graph,
                                 const ImportOptions& options, Collective* ranks) {
  return build_store(folder, options, {}, ranks, [&](Reservation& /*memory*/, ParsedInput& input) {
    read_array_graph(graph, options, input);
    input.schema.weight_name = options.weight_column;
    input.schema.time_name = options.time_column;
  });
}

}  // namespace edgeloam::storage
