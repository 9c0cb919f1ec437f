#include "storage/import/columns/vertex_features.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "storage/base/fail.h"
#include "storage/import/columns/row_join.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

bool has_any_edge(const Graph& graph, int type, Vertex vertex) {
  return std::ranges::any_of(graph.edge_sets(), [&](const EdgeSet& edges) {
    return std::ranges::any_of(std::array{Direction::kOut, Direction::kIn},
                               [&](Direction direction) {
                                 return edges.own_type(direction) == type &&
                                        edges.adjacency(direction).list(vertex).degree > 0;
                               });
  });
}

}  // namespace

void VertexFeatures::add(const RowScanner& row, std::uint64_t number) {
  plan_.survey(row);
  const auto keep = [&](std::string_view text) {
    rows_.add(text);
    rows_.add('\0');
  };
  keep(std::to_string(places_.size() - 1));
  keep(std::to_string(number));
  for (std::size_t i = 0; i < plan_.head().width; ++i)
    keep(i < row.cells().size() ? row.cells()[i] : "");
}

VertexFeatures::Row VertexFeatures::next_row(ScratchReader<char>& reader) const {
  const auto next_text = [&] {
    std::string text;
    for (char c = 0; (c = reader.next()) != '\0';) text += c;
    return text;
  };
  Row row{.file = std::stoull(next_text()), .number = std::stoull(next_text())};
  row.cells.resize(plan_.head().width);
  std::ranges::generate(row.cells, next_text);
  return row;
}

void VertexFeatures::refuse_repeat(const Row& row, const ColumnTarget& target) const {
  const FeatureHead& head = plan_.head();
  const std::string message =
      fmt::format("{} {}, column {}: the id {} has a row already", places_[row.file], row.number,
                  head.id_column + 1, quote(row.cells[head.id_column]));
  if (!target.on_bad_line) throw Error(ErrorCode::kBadInput, message);
  target.on_bad_line(
      {.message = message,
       .text = fmt::to_string(fmt::join(row.cells, std::string_view(&head.delimiter, 1))),
       .is_vertex = true});
}

void VertexFeatures::write(const ColumnTarget& target) {
  const std::string file = places_[0].substr(0, places_[0].rfind(','));
  const auto notify = [&](std::string_view text) {
    if (target.on_notice) target.on_notice(fmt::format("{}: {}", file, text));
  };
  const std::vector<Feature> features = plan_.features(type_, notify);
  if (features.empty()) return;
  bool ids_fit = !plan_.head().is_id_guessed;
  const std::uint64_t vertices = target.graph.vertices(type_).index_count;
  std::vector<std::byte> values(features.back().offset + features.back().column.row_bytes());
  RowJoin join(target, vertices, values.size());
  RowFinder finder(target, features[0].column);
  ProgressMeter progress(target.on_progress, "joining", vertices);
  for (ScratchReader<char> reader = rows_.reader(); !reader.ended();) {
    const Row row = next_row(reader);
    const std::uint64_t vertex = finder.row_of(row.cells[plan_.head().id_column]).value();
    ids_fit = ids_fit || has_any_edge(target.graph, type_, static_cast<Vertex>(vertex));
    if (join.has(vertex)) {
      refuse_repeat(row, target);
      continue;
    }
    for (const Feature& feature : features)
      plan_.encode(feature, row.cells, &values[feature.offset]);
    join.put(vertex, values);
    if (join.count() % 1024 == 0) progress.advance(1024);
  }
  if (!ids_fit) {
    fail(ErrorCode::kBadInput,
         "{}: no edge has an id from its column {}: name the column of ids with {}", file,
         plan_.head().id_column + 1, option(&VertexFile::id_column));
  }
  std::vector<bool> is_lacking(vertices);
  if (join.count() < vertices) {
    notify(fmt::format(
        "it has no row for {} vertices of the edges, which get zeros, and -1 as a label",
        vertices - join.count()));
    std::ranges::fill(values, std::byte{0});
    const std::vector<std::string> gaps(plan_.head().width);
    for (const Feature& feature : features) {
      if (plan_.holds_labels(feature)) plan_.encode(feature, gaps, &values[feature.offset]);
    }
    for (std::uint64_t vertex = 0; vertex < vertices; ++vertex) {
      is_lacking[vertex] = !join.has(vertex);
      if (is_lacking[vertex]) join.put(vertex, values);
    }
  }

  for (const Feature& feature : features) {
    ColumnWriter table = target.start(feature.column);
    const std::size_t bytes = feature.column.row_bytes();
    const bool has_labels = plan_.holds_labels(feature);
    std::uint64_t vertex = 0;
    join.for_each_slice([&](std::span<std::byte> rows) {
      std::size_t count = 0;
      for (std::size_t at = feature.offset; at < rows.size(); at += values.size()) {
        if (!is_lacking[vertex++] || has_labels) {
          std::memmove(&rows[count++ * bytes], &rows[at], bytes);
          continue;
        }
        table.append(rows.first(std::exchange(count, 0) * bytes));
        table.append_unset_row();
      }
      table.append(rows.first(count * bytes));
      progress.advance(0);
    });
    table.finish();
  }
}

}  // namespace edgeloam::storage
