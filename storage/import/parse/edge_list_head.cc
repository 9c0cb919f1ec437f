// Finds what precedes a text file's edges: comments, a title, the separator and the header.
#include <algorithm>
#include <set>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/parse/annotated_header.h"
#include "storage/import/parse/parsed_input.h"
#include "storage/import/table/text_batches.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

char choose_delimiter(std::string_view text, const ImportOptions& options,
                      const records::Recipe* recipe) {
  if (options.delimiter) return *options.delimiter;
  if (options.format == FileFormat::kTsv) return '\t';
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (recipe != nullptr && !recipe->delimiter.empty() && line.find(recipe->delimiter) != line.npos)
    return recipe->delimiter[0];
  const char found = find_delimiter(text);
  return found == kBlanks && options.format == FileFormat::kCsv ? ',' : found;
}

bool names_the_columns(std::span<const std::string> row, const ImportOptions& options,
                       const records::Recipe* recipe) {
  bool any_named = false;
  for (const std::string& choice :
       {options.source_column, options.target_column, options.weight_column, options.time_column,
        options.type_column, options.edge_id_column}) {
    if (!is_column_name(choice)) continue;
    if (!chosen_column(choice, row)) return false;
    any_named = true;
  }
  if (any_named) return row.size() > 1;
  return usual_columns(row, row[0].empty() ? 1 : 0) ||
         (recipe != nullptr && is_column_name(recipe->source) && is_column_name(recipe->target) &&
          chosen_column(recipe->source, row) && chosen_column(recipe->target, row));
}

// As SNAP writes it.
bool has_undirected_comment(std::string_view text) {
  for (RowScanner lines(text.substr(0, text.find('"')), kWholeLine, RowScanner::Comments::kKeep);
       lines.next() && lines.row_text().starts_with('#');) {
    if (simplified(lines.row_text()).starts_with("undirectedgraph")) return true;
  }
  return false;
}

void check_header(const TableHead& head, const RowLayout& layout, const ImportOptions& options) {
  const auto one_wider = [&](const TableHead::Row& row) {
    return row.size() == head.first.size() + 1;
  };
  if (layout.header_is_quoted && !head.sample.empty() &&
      std::ranges::all_of(head.sample, one_wider) && !plain_integer(options.source_column)) {
    head.refuse(diagnostic(
        "each row has one cell more than the header, as with R's row names: give {} by number",
        end_options()));
  }
  const bool numeric = std::ranges::all_of(
      head.first, [](auto& cell) { return parse_number(cell, true).has_value(); });
  if (numeric || (!options.header &&
                  (recurs(head, layout.source_column) || recurs(head, layout.target_column))))
    head.notify(options.on_notice, guessed_header(head, true));
}

// Neo4j may keep a header in a file of its own, which then heads the files after it.
const RowLayout* lone_header_for(TableHead head, const EdgeFile& file, const ParsedInput& input) {
  const RowLayout* last = input.last_header ? &input.last_header->second : nullptr;
  const bool fits =
      last != nullptr && last->is_lone_header && last->header.size() == head.first.size() &&
      (file.relation.empty() || file.relation == last->relation) && !take_annotations(head.first);
  return fits ? last : nullptr;
}

}  // namespace

bool lists_both_directions(std::string_view text, char delimiter, std::size_t first_end) {
  std::set<std::pair<std::string, std::string>> edges;
  try {
    for (RowScanner rows(text, delimiter); rows.next();) {
      const std::pair<std::string, std::string> ends(rows.cell(first_end),
                                                     rows.cell(first_end + 1));
      if (ends.first != ends.second && edges.contains({ends.second, ends.first})) return true;
      if (first_end == 0 || rows.cell(0) == "e") edges.insert(ends);
    }
  } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): the parser reports it
  }
  return false;
}

RowLayout read_edge_list_head(BlockReader& reader, const EdgeFile& file,
                              const ImportOptions& options, const ParsedInput& input) {
  RowLayout layout(file);
  layout.says_undirected = has_undirected_comment(reader.peek());
  if (!reader.skip_comments()) return layout;
  const records::Recipe* recipe = input.recipe_for(file);
  ImportOptions told = options;
  if (const auto delimiter = skip_separator_line(reader)) told.delimiter = delimiter;
  if (told.header != false) {
    skip_title(
        reader, told.format == FileFormat::kTsv ? told.delimiter.value_or('\t') : told.delimiter,
        [&](auto row) { return names_the_columns(row, told, recipe); }, told.on_notice);
  }
  layout.delimiter = choose_delimiter(reader.peek(), told, recipe);
  const TextHead head = read_text_head(reader, layout.delimiter);
  if (head.first.empty()) return layout;
  if (const RowLayout* earlier = lone_header_for(head, file, input)) return *earlier;
  if (looks_like_row(reader.last_comment(), layout.delimiter) && layout.delimiter != kBlanks) {
    head.notify(
        told.on_notice,
        fmt::format("skipped {} above it as a comment; a cell that starts with # or % needs quotes",
                    quote(reader.last_comment())));
  }
  if (choose_edge_columns(head, file, told, input, layout)) {
    layout.header = head.first;
    layout.is_lone_header = head.sample.empty() && !layout.declared_kinds.empty();
    layout.header_text = head.as_written;
    layout.header_is_quoted = head.as_written.starts_with('"');
    check_header(head, layout, told);
    reader.skip(head.bytes, head.lines);
  }
  if (options.delimiter) layout.recipe.delimiter = *options.delimiter;
  if (layout.says_undirected && !told.directed && !told.undirected &&
      lists_both_directions(reader.peek(), layout.delimiter, 0)) {
    layout.says_undirected = false;
    head.notify(
        told.on_notice,
        "this undirected graph has both directions of its edges, so they are read as written");
  }
  return layout;
}

}  // namespace edgeloam::storage
