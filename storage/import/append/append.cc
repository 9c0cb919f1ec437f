#include <algorithm>
#include <array>
#include <bit>

#include "storage/base/fail.h"
#include "storage/compaction/alter.h"
#include "storage/format/store_layout.h"
#include "storage/import/append/append_plan.h"
#include "storage/import/importer.h"
#include "storage/import/steps.h"

namespace edgeloam::storage {
namespace {

// Of the input, since what it comes to depends on the graph.
std::uint64_t digest_of(const AppendPlan& plan) {
  const ParsedInput& input = plan.input;
  Digest digest;
  digest.add_number(plan.options.dedup ? 1 : 0);
  digest.add_number(input.digest.value().value());
  for (const std::string& name : input.schema.vertex_types) digest.add_all(name);
  for (const EdgeType& type : input.schema.edge_types) digest.add_all(type.relation);
  for (const SortedIds& ids : plan.ids) {
    ids.for_each_part([&](std::span<const Id> part) {
      for (const Id& id : part) digest.add_id(id);
    });
  }
  input.read_blocks_in_order([&](const EdgeBlock& block) {
    for_each_edge(block, Direction::kOut, [&](Vertex source, Vertex target, std::size_t row) {
      const EdgeData data = block.data(row);
      digest.add_all(std::array<std::uint64_t, 4>{
          std::uint64_t{source} << 32 | target, static_cast<std::uint64_t>(block.type),
          std::bit_cast<std::uint32_t>(data.weight),
          static_cast<std::uint64_t>(DecimalTime{data.time, block.time_digits}.trimmed().value)});
    });
  });
  return digest.value();
}

// What it takes of memory as edits.
std::uint64_t bytes_in_log(const AppendPlan& plan) {
  std::uint64_t edits = plan.input.edge_count();
  std::uint64_t row_bytes = 0;
  for (const SortedIds& ids : plan.ids) edits += ids.size();
  for (const auto& [key, table] : plan.input.tables) {
    edits += table.rows.rows() *
             (plan.features.at(key).size() + (key.first ? 0 : 1 + plan.input.foreign_keys.size()));
    row_bytes += table.rows.bytes();
  }
  return edits * kBytesPerEdit + 4 * row_bytes;
}

}  // namespace

ImportSummary append_to_store(Writer& writer, std::span<const EdgeFile> files,
                              const ImportOptions& options, std::string_view request_id) {
  if (!options.folders.empty())
    fail(ErrorCode::kInvalidArgument, "a store's folders are chosen when it is made");
  if (!options.edge_id_column.empty())
    fail(ErrorCode::kInvalidArgument, "appended edges get new ids, so it takes no {}",
         option(&ImportOptions::edge_id_column));

  // The writer's runtime bounds it, and its own resources too where they are less. Half is left for
  // the compaction that goes with it.
  const Runtime asked(options.resources);
  const std::uint64_t share =
      std::min(asked.memory().limit(), writer.runtime().memory().limit()) / 2;
  Reservation memory = writer.runtime().memory().reserve("this append", Demand());
  const auto input = std::make_unique<ParsedInput>(
      writer.folder().location() / kSegmentsFolder,
      ImportLimits::within(share, writer.runtime().workers().at_most(asked.threads())),
      destination_of(writer));
  Collective* const ranks = writer.ranks();
  if (!request_id.empty() || ranks != nullptr) input->digest.emplace();
  read_input_files(files, options, memory, *input);
  input->end_reading();
  AppendPlan plan(*input, options);
  for (int type = 0; type < std::ssize(input->vertices); ++type) {
    SortedIds& ids = plan.ids.emplace_back(input->scratch_folder());
    number_vertices(*input, type, memory,
                    {.integer = [&](std::int64_t id) { ids.add(id); },
                     .text = [&](std::string_view id) { ids.add(std::string(id)); }});
  }

  if (ranks != nullptr) ranks->require_same(digest_of(plan), "what they append");
  const Request name = request_named(request_id, [&] { return digest_of(plan); });
  ImportSummary summary{.bad_lines = input->bad_lines};
  const auto make_edits = [&](const Graph& graph) {
    MemoryPool& pool = writer.runtime().memory();
    EdgeFinder finder(pool);
    EdgeReads reads([&]() -> const Graph& { return graph; }, finder, pool, ranks);
    EditRequest edits = edits_of_append(plan, reads, summary);
    ProgressMeter(options.on_progress, "committing", 0).advance(0);  // the last chance to cancel
    return edits;
  };
  constexpr std::uint64_t kMostInLog = std::uint64_t{4} << 30;
  const std::uint64_t bytes = bytes_in_log(plan);
  const bool fits_log = bytes <= std::min(share / 2, kMostInLog);
  const bool is_logged = ranks != nullptr ? ranks->holds_for_all(fits_log) : fits_log;
  if (is_logged && bytes + writer.pending_edits() * kBytesPerEdit > share)
    writer.compact(options.on_progress);
  if (is_logged) memory.grow("this append", input->memory_bytes() + bytes);
  if (is_logged && plan.alterations.alterations.empty()) {
    writer.commit(make_edits, name);
    return summary;
  }
  EditRequest edits;
  const auto change = [&](Draft& draft) {
    std::vector<std::string> notes = alter(plan.alterations, draft);
    if (is_logged) {
      edits = make_edits(*draft.graph());
    } else {
      merge_append(plan, *input, draft, memory, ranks, summary);
      notes.push_back(
          fmt::format("append {} vertices and {} edges", summary.vertices, summary.edges));
    }
    return notes;
  };
  writer.commit_sealing(change, edits, name, options.on_progress);
  return summary;
}

}  // namespace edgeloam::storage
