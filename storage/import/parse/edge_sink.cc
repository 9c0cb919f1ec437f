#include "storage/import/parse/edge_sink.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

std::map<std::string, std::string> types_for(const RowLayout& layout, const ImportOptions& told) {
  std::map<std::string, std::string> types = told.column_types;
  types.insert(layout.recipe.column_types.begin(), layout.recipe.column_types.end());
  return types;
}

}  // namespace

Diagnostic ParsedRows::edge_id_fault(std::string_view cell) {
  // So that the size of a column, which has a row for each, fits 64 bits.
  constexpr std::int64_t kMostGiven = UINT64_MAX / kMaxRowBytes / 2;
  const std::int64_t id = plain_integer(cell).value_or(-1);
  if (id >= 0 && id <= kMostGiven) return {};
  return fmt::format("the edge id {} is no plain integer from 0 to {}", quote(cell), kMostGiven);
}

Diagnostic ParsedRows::type_fault(std::string_view name) const {
  if (const std::string_view fault = id_fault(name); !fault.empty())
    return fmt::format("the type {}", fault);
  if (type_numbers.size() < kMaxTypes || type_numbers.contains(name)) return {};
  return fmt::format("{} is one type more than the limit of {}", quote(name), kMaxTypes);
}

void ParsedRows::add_type(std::string_view name) {
  auto known = type_numbers.find(name);
  if (known == type_numbers.end()) known = type_numbers.emplace(name, type_numbers.size()).first;
  types.push_back(known->second);
}

EdgeSink::EdgeSink(const Reading& reading, RowLayout layout, Origin origin,
                   const ImportOptions& told)
    : reading_(reading),
      input_(reading.input),
      layout_(std::move(layout)),
      origin_(std::move(origin)),
      typer_(input_.typer(/*of_edges=*/true, layout_.relation, types_for(layout_, told))),
      type_{.relation = layout_.relation,
            .source_type = input_.vertex_type(layout_.source_type),
            .target_type = input_.vertex_type(layout_.target_type),
            .has_weights = layout_.weight_column.has_value(),
            .has_times = layout_.time_column.has_value(),
            .has_ids = told.edge_ids || layout_.id_column},
      is_mirrored_(told.undirected || (layout_.says_undirected && !told.directed)),
      obeys_direction_(!told.undirected && !told.directed),
      on_bad_line_(reading.skipper(layout_.header_text, /*is_vertex=*/false)) {
  if (is_mirrored_) check_undirected(type_, origin_.name);
  layout_.recipe.column_types = types_for(layout_, told);
  layout_.recipe.format = choice_of(reading.options.format).names[0];
  for (const auto& [name, kind] : layout_.declared_kinds) typer_.declare(name, kind);
  input_.column_names.insert(layout_.names.begin(), layout_.names.end());
  note_uses();
  std::erase_if(layout_.other_columns,
                [&](std::size_t column) { return !takes(layout_.names[column]); });
  for (const FolderKey& key : reading.folder_keys) {
    if (std::ranges::count(layout_.names, key.name) == 0 && takes(key.name))
      folder_keys_.push_back(key);
  }
}

void EdgeSink::note_uses() const {
  const auto note = [&](std::optional<std::size_t> column, const char* use) {
    if (!column) return;
    const bool is_named = *column < layout_.names.size() && !layout_.names[*column].empty();
    input_.uses.push_back(
        {origin_.name, is_named ? layout_.names[*column] : std::to_string(*column + 1), use});
  };
  note(layout_.source_column, is_mirrored_ ? "one end, of undirected edges" : "the source");
  note(layout_.target_column, is_mirrored_ ? "the other end" : "the target");
  note(layout_.weight_column, "the weight");
  note(layout_.time_column, "the time");
  note(layout_.type_column, "the relation");
  note(layout_.id_column, "the edge id");
  note(layout_.direction_column, "the direction");
  for (std::size_t column = 0; column < static_cast<std::size_t>(layout_.recipe.width); ++column) {
    if (column != layout_.source_column && column != layout_.target_column &&
        !layout_.holds_data(column) && std::ranges::count(layout_.other_columns, column) == 0)
      note(column, "not read");
  }
}

bool EdgeSink::takes(const std::string& column) {
  const auto [known, is_new] = taken_.try_emplace(column, !typer_.type_of(column).is_skipped);
  if (!is_new) return known->second;
  input_.column_names.insert(column);
  if (!known->second) input_.uses.push_back({origin_.name, column, "not read"});
  type_.has_ids |= known->second;
  return known->second;
}

void EdgeSink::skip(const BadLine& line) {
  if (!on_bad_line_) throw Error(ErrorCode::kBadInput, line.message);
  if (bad_rows_++ == 0) first_fault_ = line.message;
  on_bad_line_(line);
}

// Ids that are counted would collide with ids that are given.
int EdgeSink::number_of(const EdgeType& type) {
  const int number = input_.edge_type(type, /*may_be_new=*/layout_.type_column.has_value());
  if (input_.id_count(number) != 0 &&
      input_.has_given_ids(number) != layout_.id_column.has_value()) {
    fail(
        ErrorCode::kBadInput,
        "{} has {} column of edge ids, unlike an earlier file: if both have one, give {} by number",
        origin_.name, layout_.id_column ? "a" : "no", option(&ImportOptions::edge_id_column));
  }
  input_.recipes.try_emplace({true, number}, layout_.recipe);
  return number;
}

void EdgeSink::add_part(EdgeBlock block, const Batch& others) {
  if (block.mirrored) check_undirected(type_, origin_.name);
  if (!others.columns.empty()) {
    Cells ids = Cells().emptied(CellKind::kNumber);
    for (const std::uint64_t id : block.ids) ids.add(id);
    input_.table(/*of_edges=*/true, block.type, typer_)
        .rows.add(origin_, others, ids, input_.id_count(block.type));
  }
  input_.add(std::move(block));
}

void EdgeSink::add(ParsedRows rows) {
  for (const FolderKey& key : folder_keys_) {
    rows.others.rows = rows.block.edges.size();
    rows.others.columns.push_back(key.cells(rows.others.rows));
  }
  for (Cells& cells : rows.others.columns) {
    if (cells.kind == CellKind::kUntyped)
      typer_.type({&cells, 1}, has_decimal_commas(layout_.delimiter), {});
  }
  rows.others.drop_faults(origin_, {});
  EdgeBlock& all = rows.block;
  rows_ += all.edges.size();
  all.mirrored = is_mirrored_;
  if (!obeys_direction_) rows.are_undirected.clear();
  if (all.edges.empty()) return;
  if (!layout_.type_column && rows.are_undirected.empty()) {
    all.type = number_of(type_);
    return add_part(std::move(all), rows.others);
  }

  // A block has one type and one direction, and a type's blocks keep the order of their rows.
  std::vector<EdgeType> types(std::max<std::size_t>(rows.type_numbers.size(), 1), type_);
  for (const auto& [name, number] : rows.type_numbers) types[number].relation = name;
  std::vector<std::vector<std::size_t>> by_type(types.size());
  for (std::size_t row = 0; row < all.edges.size(); ++row)
    by_type[rows.types.empty() ? 0 : rows.types[row]].push_back(row);
  const auto is_mirrored = [&](std::size_t row) {
    return rows.are_undirected.empty() ? is_mirrored_ : rows.are_undirected[row];
  };
  for (std::size_t type = 0; type < types.size(); ++type) {
    for (std::span<const std::size_t> left = by_type[type]; !left.empty();) {
      const std::span run(left.begin(),
                          std::ranges::find(left, !is_mirrored(left[0]), is_mirrored));
      EdgeBlock part = all.select(run);
      part.type = number_of(types[type]);
      part.mirrored = is_mirrored(run[0]);
      add_part(std::move(part), rows.others.columns.empty() ? Batch() : rows.others.select(run));
      left = left.subspan(run.size());
    }
  }
}

int EdgeSink::finish() {
  if (rows_ == 0 && bad_rows_ > 0)
    fail(ErrorCode::kBadInput, "every row is bad; the first is {}", first_fault_);
  if (rows_ == 0 && input_.empty_file.empty() && !layout_.matrix) input_.empty_file = origin_.name;
  if (layout_.type_column) return -1;
  const auto is_like = [&](const EdgeType& other) {
    return other.relation == type_.relation && other.source_type == type_.source_type &&
           other.target_type == type_.target_type;
  };
  const auto known = std::ranges::find_if(input_.schema.edge_types, is_like);
  if (known != input_.schema.edge_types.end())
    return static_cast<int>(known - input_.schema.edge_types.begin());
  const int number = number_of(type_);
  input_.add({.type = number, .mirrored = is_mirrored_});
  return number;
}

}  // namespace edgeloam::storage
