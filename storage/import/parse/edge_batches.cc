// Edges from batches of cells, as typed tables and the readers of graph files give them.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/parse/edge_sink.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

void read_weights(Cells& cells, const RowLayout& layout, std::vector<float>& into) {
  for (std::size_t row = 0; row < cells.rows; ++row) {
    std::optional<Number> weight;
    if (cells.is_null(row)) {
      if (layout.has_default_weight) weight = 1;
    } else if (cells.is_text()) {
      weight = parse_number(cells.text(row), has_decimal_commas(layout.delimiter));
    } else if (cells.kind != CellKind::kTime && cells.width == 1) {
      weight = cells.number_at(row);
    }
    const std::string_view fault = weight ? weight_fault(*weight) : "is not a number";
    if (!fault.empty())
      cells.faults[row] = fmt::format("the weight {} {}", quote(cells.shown(row)), fault);
    into.push_back(std::abs(static_cast<float>(weight.value_or(0))));  // -0 is 0
  }
}

void read_times(Cells& cells, const RowLayout& layout, TimeUnits units, EdgeBlock& into) {
  const bool are_ticks =
      !cells.is_text() && !cells.is_list && cells.value_type == ValueType::kInt64;
  for (std::size_t row = 0; row < cells.rows; ++row) {
    std::optional<DecimalTime> time;
    if (!cells.is_null(row)) {
      time = are_ticks ? DecimalTime{cells.get<Time>(row), cells.time_digits,
                                     cells.kind == CellKind::kTime}
                       : parse_time(cells.shown(row), has_decimal_commas(layout.delimiter));
    }
    if (!time || !into.add_time(*time, units))
      cells.faults[row] =
          cells.is_null(row)
              ? fmt::format("the time, {}, is missing, and an edge needs one", quote(cells.name))
              : fmt::format("the time {} {}", quote(cells.shown(row)), kTimeForms);
  }
}

}  // namespace

// All but the ends, since an id becomes a vertex once it has a key.
ParsedRows EdgeSink::values_of(Batch& batch) const {
  ParsedRows rows;
  const auto for_each_text = [&](std::optional<std::size_t> column, auto read) {
    for (std::size_t row = 0; column && row < batch.rows; ++row) {
      Cells& cells = batch.columns[*column];
      if (Diagnostic fault =
              read(cells.is_null(row) && cells.kind != CellKind::kUntyped ? "" : cells.shown(row));
          !fault.empty())
        cells.faults[row] = std::move(fault);
    }
  };
  if (const auto column = layout_.weight_column)
    read_weights(batch.columns[*column], layout_, rows.block.weights);
  if (const auto column = layout_.time_column)
    read_times(batch.columns[*column], layout_, input_.time_units, rows.block);
  for_each_text(layout_.type_column, [&](const std::string& name) {
    Diagnostic fault = rows.type_fault(name);
    if (fault.empty()) rows.add_type(name);
    return fault;
  });
  for_each_text(layout_.id_column, [&](const std::string& id) {
    rows.block.ids.push_back(plain_integer(id).value_or(0));
    return ParsedRows::edge_id_fault(id);
  });
  for_each_text(layout_.direction_column, [&](const std::string& word) -> Diagnostic {
    const std::optional<bool> is_undirected =
        word.empty() ? layout_.says_undirected : says_undirected(word);
    rows.are_undirected.push_back(is_undirected.value_or(false));
    return is_undirected ? "" : fmt::format("{} is neither directed nor undirected", quote(word));
  });
  return rows;
}

void EdgeSink::add(Batch& batch) {
  constexpr std::size_t kRowsInTask = 1 << 13;
  const Workers workers = input_.limits().workers;
  std::vector<std::size_t> others = layout_.other_columns;
  for (std::size_t column = layout_.names.size(); column < batch.columns.size(); ++column) {
    if (takes(batch.columns[column].name)) others.push_back(column);
  }
  to_ids(batch.columns[layout_.source_column], "source", layout_.source_rule);
  to_ids(batch.columns[layout_.target_column], "target", layout_.target_rule);
  for (const std::size_t column : others)
    typer_.type({&batch.columns[column], 1}, /*decimal_comma=*/false, {});
  ParsedRows rows = values_of(batch);
  const std::size_t given = batch.rows;
  batch.drop_faults(origin_, [&](const BadLine& line) { skip(line); });
  if (batch.rows != given) rows = values_of(batch);

  const Cells& sources = batch.columns[layout_.source_column];
  const Cells& targets = batch.columns[layout_.target_column];
  std::vector<InputEdge>& edges = rows.block.edges;
  edges.resize(batch.rows);
  const auto give_keys = [&](const Cells& ids, int type, IdKey InputEdge::* end, std::size_t first,
                             std::size_t last) {
    if (ids.is_text()) {
      for (std::size_t row = first; row < last; ++row)
        edges[row].*end = input_.key_of(type, ids, row);
      return;
    }
    const std::byte* values = ids.bytes().data();
    for (std::size_t row = first; row < last; ++row) {
      std::int64_t id = 0;
      std::memcpy(&id, values + row * sizeof id, sizeof id);
      edges[row].*end = input_.key_of(type, id);
    }
  };
  workers.for_each(divide_up(batch.rows, kRowsInTask), [&](std::size_t task, unsigned /*worker*/) {
    const std::size_t last = std::min(batch.rows, (task + 1) * kRowsInTask);
    give_keys(sources, type_.source_type, &InputEdge::source, task * kRowsInTask, last);
    give_keys(targets, type_.target_type, &InputEdge::target, task * kRowsInTask, last);
  });
  rows.others = {.rows = batch.rows, .first_line = batch.first_line, .lines = batch.lines};
  for (const std::size_t column : others)
    rows.others.columns.push_back(std::move(batch.columns[column]));
  reading_.memory.grow("this import", input_.memory_bytes() + 4 * rows.block.memory_bytes());
  add(std::move(rows));
  if (input_.ids_need_room()) input_.end_generation();
  reading_.check_disk_ahead();
}

void Reading::parse(ArrowTable& table, const EdgeFile& file, const ImportOptions& told) const {
  const TableHead& head = table.head();
  if (head.first.empty()) {
    if (input.empty_file.empty()) input.empty_file = head.origin.name;
    return;
  }
  RowLayout layout(file);
  layout.delimiter = ',';
  choose_edge_columns(head, file, told, input, layout);
  layout.header_text = fmt::to_string(fmt::join(head.first, ","));
  std::erase_if(layout.other_columns,
                [&](std::size_t column) { return !is_readable(table, column, told); });
  EdgeSink sink(*this, layout, head.origin, told);
  std::vector<std::size_t> wanted = sink.layout().other_columns;
  wanted.insert(wanted.end(), {layout.source_column, layout.target_column});
  for (const auto column : layout.data_columns()) {
    if (column) wanted.push_back(*column);
  }
  table.for_each_batch(
      wanted, [&](Batch& batch) { sink.add(batch); },
      [&](std::uint64_t bytes) { progress.advance(bytes); });
  sink.finish();
}

}  // namespace edgeloam::storage
