#include "storage/graph/graph_key.h"

#include <fmt/format.h>

#include "storage/catalog/catalog.h"
#include "storage/format/id_text.h"
#include "storage/runtime/collective.h"

namespace edgeloam::storage {

GraphKey::GraphKey(const CatalogContents& contents) : commit_(contents.manifest.sealed_commit) {
  const records::Manifest& manifest = contents.manifest;
  if (manifest.__isset.key_digest) {
    digest_ = Digest(manifest.key_digest);
    return;
  }
  const auto add_numbers = [this](auto... numbers) { (digest_.add_number(numbers), ...); };
  for (const records::SegmentFile& segment : contents.segments())
    add_numbers(segment.pages, segment.table_checksum);
  for (const records::VertexType& type : manifest.vertex_types) {
    digest_.add_all(type.name);
    digest_.add_all(type.removed);
    if (type.has_text_ids) add_numbers(1);
    for (const records::IdRun& run : type.id_runs)
      add_numbers(run.kind, run.count, run.first_value);
  }
  for (const records::EdgeType& type : manifest.edge_types) {
    digest_.add_all(type.name);
    add_numbers(type.source_type, type.target_type, type.edges, type.id_count, type.has_weights,
                type.has_times, type.has_ids);
    if (type.undirected) add_numbers(1);
    if (type.__isset.reverse_of) add_numbers(type.reverse_of);
  }
  for (const records::Column& column : manifest.columns) {
    digest_.add_all(column.name);
    digest_.add_all(column.shape);
    add_numbers(column.value_type, column.width, column.of_edges, column.type, column.is_boolean);
    if (column.__isset.stored_as) add_numbers(column.stored_as);
    if (column.kind != 0 || column.missing != 0)
      add_numbers(column.kind, column.missing, column.time_digits);
  }
  add_numbers(manifest.time_digits);
  if (manifest.time_unit != 0) add_numbers(manifest.time_unit);
}

void GraphKey::add(const Commit& commit) {
  commit_ = commit.number;
  for (const std::vector<Id>& ids : commit.new_ids) {
    digest_.add_number(ids.size());
    for (const Id& id : ids) digest_.add_id(id);
  }
  digest_.add_all(commit.edits);
  digest_.add_all(commit.edge_data);
  for (const RowUpdates& column : commit.row_updates) {
    digest_.add_all(column.rows);
    digest_.add_all(column.values);
    if (!column.nulls.empty()) digest_.add_all(column.nulls);
    for (const auto& [code, word] : column.words) digest_.add_all(word);
  }
}

void share_key(CatalogContents& contents, Collective& ranks) {
  Digest inputs;
  for (const records::Column& column : contents.manifest.columns)
    inputs.add_number(column.input_digest);
  ranks.require_same(inputs.value(), "the rows that they import");
  Digest digest;
  digest.add_all(ranks.values_of_all(GraphKey(contents).digest()));
  contents.manifest.__set_key_digest(static_cast<std::int64_t>(digest.value()));
}

std::optional<std::uint64_t> GraphKey::commit_in(std::string_view text) {
  const std::optional<std::int64_t> number = plain_integer(text.substr(0, text.find('-')));
  return number ? std::optional<std::uint64_t>(*number) : std::nullopt;
}

std::string GraphKey::text() const { return fmt::format("{}-{:016x}", commit_, digest_.value()); }

}  // namespace edgeloam::storage
