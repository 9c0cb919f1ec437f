#include <algorithm>
#include <array>
#include <vector>

#include "storage/base/fail.h"
#include "storage/import/formats/readers.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// A header's names for the head, the relation and the tail.
constexpr std::array<std::array<std::string_view, 6>, 3> kTripleNames{
    {{"head", "subject", "source", "src", "from", "h"},
     {"relation", "predicate", "rel", "type", "label", "r"},
     {"tail", "object", "target", "dst", "to", "t"}}};

// The numbers of those columns, from 1, if the row names all three.
std::vector<std::string> named_triple_columns(std::span<const std::string> row) {
  std::vector<std::string> columns;
  for (const auto& names : kTripleNames) {
    const auto found = std::ranges::find_if(row, [&](std::string_view cell) {
      std::string name = simplified(cell);
      if (name.ends_with("id")) name.resize(name.size() - 2);
      return std::ranges::count(names, name) != 0;
    });
    if (found == row.end()) return {};
    columns.push_back(std::to_string(found - row.begin() + 1));
  }
  return columns;
}

// Every cell of a triple may be text, so only names can tell a header.
ImportOptions for_triples(ImportOptions told, std::span<const std::string> first,
                          const EdgeFile& file) {
  if (!file.relation.empty())
    fail(ErrorCode::kInvalidArgument, "{} holds triples, which name their own relations",
         file.path.string());
  told.format = FileFormat::kEdgeList;
  const std::vector<std::string> named = named_triple_columns(first);
  if (!told.header) {
    told.header =
        !named.empty() ||
        std::ranges::any_of(std::array{told.source_column, told.target_column, told.type_column,
                                       told.weight_column, told.time_column, told.edge_id_column},
                            is_column_name);
  }
  const bool by_name = *told.header && !named.empty();
  if (told.type_column.empty()) told.type_column = by_name ? named[1] : "2";
  if (by_name && told.source_column.empty()) told.source_column = named[0];
  if (by_name && told.target_column.empty()) told.target_column = named[2];
  return told;
}

}  // namespace

void read_triples(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  ImportOptions told = reading.options;
  if (!reader.skip_comments()) fail(ErrorCode::kBadInput, "{} holds no edges", reader.name());
  if (const auto declared = skip_separator_line(reader)) told.delimiter = declared;
  if (told.header != false)
    skip_title(
        reader, told.delimiter, [](auto row) { return !named_triple_columns(row).empty(); },
        told.on_notice);
  const std::string_view text = reader.peek();
  reading.parse(
      reader, file,
      for_triples(told, first_cells(text, told.delimiter.value_or(find_delimiter(text))), file));
}

void read_triples(ArrowTable& table, const EdgeFile& file, const Reading& reading) {
  reading.parse(table, file, for_triples(reading.options, table.head().first, file));
}

}  // namespace edgeloam::storage
