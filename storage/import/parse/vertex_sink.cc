#include "storage/import/parse/vertex_sink.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// What the file and the options say, and for the rest what the store's import was told.
records::Recipe recipe_of(const Reading& reading, const VertexFile& file,
                          const VertexLayout& layout) {
  records::Recipe recipe;
  if (const auto& store = reading.input.store) {
    recipe =
        store->manifest.vertex_types[find_vertex_type(store->graph->schema(), file.type)].recipe;
    const auto lacks = [&](const std::string& name) { return !chosen_column(name, layout.names); };
    std::erase_if(recipe.foreign_keys, [&](const auto& key) { return lacks(key.first); });
    if (recipe.foreign_keys.empty() && lacks(recipe.time)) recipe.time.clear();
  }
  recipe.id = layout.names[layout.id_column];
  if (!file.time_column.empty()) recipe.time = file.time_column;
  for (const auto& [name, type] : file.foreign_keys) recipe.foreign_keys[name] = type;
  for (const auto& [name, type] : reading.options.column_types) recipe.column_types[name] = type;
  return recipe;
}

}  // namespace

VertexSink::VertexSink(const Reading& reading, const VertexFile& file, VertexLayout layout,
                       Origin origin)
    : reading_(reading),
      input_(reading.input),
      layout_(std::move(layout)),
      origin_(std::move(origin)),
      type_(input_.vertex_type(file.type)),
      recipe_(recipe_of(reading, file, layout_)),
      typer_(input_.typer(/*of_edges=*/false, input_.schema.vertex_types[type_],
                          recipe_.column_types)),
      on_bad_line_(reading.skipper("", /*is_vertex=*/true)),
      group_(fmt::to_string(fmt::join(layout_.names, "\n"))),
      has_only_integers_(!input_.vertices[type_].has_text &&
                         input_.vertices[type_].keys->memory_bytes() == 0) {
  for (const auto& [name, kind] : layout_.declared_kinds) typer_.declare(name, kind);
  input_.column_names.insert(layout_.names.begin(), layout_.names.end());
  input_.uses.push_back({origin_.name, recipe_.id, "the id"});
  if (!recipe_.time.empty()) time_column_ = column_named(recipe_.time);
  for (const auto& [column, target_type] : recipe_.foreign_keys)
    add_foreign_key(column, target_type);
  std::erase_if(layout_.other_columns, [&](std::size_t column) {
    const bool is_skipped = typer_.type_of(layout_.names[column]).is_skipped;
    if (is_skipped) input_.uses.push_back({origin_.name, layout_.names[column], "not read"});
    return is_skipped || std::ranges::count(foreign_keys_, column, &ForeignKey::column) != 0;
  });
  records::Recipe& kept = input_.recipes.try_emplace({false, type_}, recipe_).first->second;
  kept.foreign_keys.insert(recipe_.foreign_keys.begin(), recipe_.foreign_keys.end());
}

std::size_t VertexSink::column_named(const std::string& name) const {
  const std::optional<std::size_t> column = chosen_column(name, layout_.names);
  if (column && *column < layout_.names.size()) return *column;
  fail(ErrorCode::kBadInput, "{} has no column {}{}", origin_.name, quote(name),
       folder_key_hint(origin_.name, name));
}

void VertexSink::add_foreign_key(const std::string& column, const std::string& target_type) {
  const std::size_t number = column_named(column);
  const std::string& own_type = input_.schema.vertex_types[type_];
  if (own_type.empty() || target_type.empty())
    fail(ErrorCode::kInvalidArgument, "{} has a foreign key, so its vertex types need names",
         origin_.name);
  RowLayout edges({origin_.name, own_type, layout_.names[number], target_type});
  edges.delimiter = layout_.delimiter;
  edges.names = {layout_.names[layout_.id_column], layout_.names[number]};
  if (time_column_) edges.names.push_back(layout_.names[*time_column_]);
  if (time_column_) edges.time_column = 2;
  const std::size_t uses = input_.uses.size();
  foreign_keys_.push_back({number, EdgeSink(reading_, edges, origin_, {})});
  input_.uses.resize(uses);
  input_.uses.push_back({origin_.name, layout_.names[number],
                         fmt::format("edges to {}, and their reverses", quote(target_type))});
}

std::vector<std::size_t> VertexSink::wanted() const {
  std::vector<std::size_t> columns = layout_.other_columns;
  columns.push_back(layout_.id_column);
  if (time_column_) columns.push_back(*time_column_);
  for (const ForeignKey& key : foreign_keys_) columns.push_back(key.column);
  return columns;
}

// A null is no edge.
void VertexSink::add_edges(const Batch& batch, ForeignKey& key) const {
  const Cells& targets = batch.columns[key.column];
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (!targets.is_null(row) &&
        (targets.is_text() || !std::isnan(targets.number_at(row * targets.width))))
      rows.push_back(row);
  }
  if (rows.empty()) return;
  Batch edges{.rows = rows.size(),
              .columns = {batch.columns[layout_.id_column].select(rows), targets.select(rows)}};
  if (time_column_) edges.columns.push_back(batch.columns[*time_column_].select(rows));
  for (const std::size_t row : rows) edges.lines.push_back(batch.line(row));
  if (!key.rule) key.rule = id_rule_of(edges.columns[1], /*is_text=*/false);
  to_ids(edges.columns[1], "foreign key", *key.rule);
  key.edges.add(edges);
}

// Such as a row of totals.
void VertexSink::notice_first_text(const Batch& batch) {
  const Cells& ids = batch.columns[layout_.id_column];
  const bool had_integers = input_.vertices[type_].small_end != 0 || input_.edge_count() != 0;
  for (std::size_t row = 0; has_only_integers_ && ids.is_text() && row < ids.rows; ++row) {
    has_only_integers_ = plain_integer(ids.text(row)).has_value();
    if (has_only_integers_ || !reading_.options.on_notice || !(had_integers || row > 0)) continue;
    reading_.options.on_notice(fmt::format(
        "{}: the ids so far are integers, but {} is not a plain one, so all are kept as text",
        origin_.place(batch.line(row)), quote(ids.text(row))));
  }
}

void VertexSink::add(Batch& batch) {
  rows_ += batch.rows;
  std::vector<std::size_t> others = layout_.other_columns;
  for (std::size_t column = layout_.names.size(); column < batch.columns.size(); ++column) {
    input_.column_names.insert(batch.columns[column].name);
    if (!typer_.type_of(batch.columns[column].name).is_skipped) others.push_back(column);
  }
  Cells& ids = batch.columns[layout_.id_column];
  if (!id_rule_)
    id_rule_ = id_rule_of(
        ids, typer_.names(ids.name) && typer_.type_of(ids.name).kind == ColumnKind::kText);
  to_ids(ids, "id", *id_rule_);
  if (time_column_ && batch.columns[*time_column_].kind == CellKind::kString)
    typer_.expect(batch.columns[*time_column_].name, TextKind::kTime);

  Batch typed{.rows = batch.rows};
  const auto swap_others = [&] {
    typed.columns.resize(others.size());
    for (std::size_t i = 0; i < others.size(); ++i)
      std::swap(typed.columns[i], batch.columns[others[i]]);
  };
  swap_others();
  typer_.type(typed.columns, has_decimal_commas(layout_.delimiter), input_.limits().workers);
  swap_others();
  batch.drop_faults(origin_, on_bad_line_);

  notice_first_text(batch);
  input_.declare_ids(type_, batch.columns[layout_.id_column]);
  for (ForeignKey& key : foreign_keys_) add_edges(batch, key);
  if (!others.empty() || !foreign_keys_.empty()) {
    swap_others();
    typed = {.rows = batch.rows,
             .columns = std::move(typed.columns),
             .first_line = batch.first_line,
             .lines = batch.lines};
    InputTable& table = input_.table(/*of_edges=*/false, type_, typer_);
    table.rows.add(origin_, typed, batch.columns[layout_.id_column], 0, group_);
    if (layout_.is_id_guessed) {
      table.if_ids_miss =
          diagnostic("{}: no edge has an id from its column {}: name the column of ids with {}",
                     origin_.name, layout_.id_column + 1, option(&VertexFile::id_column));
    }
  }
  reading_.memory.grow("this import", input_.memory_bytes());
  reading_.progress.advance(0);  // so that the handler can cancel
}

void VertexSink::finish() {
  const std::string empty_file = input_.empty_file;
  for (ForeignKey& key : foreign_keys_) input_.foreign_keys[key.edges.finish()].insert(group_);
  input_.empty_file = empty_file;
}

}  // namespace edgeloam::storage
