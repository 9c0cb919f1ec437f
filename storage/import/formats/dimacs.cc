#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {

// "a" is an arc, "e" an edge and "n" a vertex's value. The challenges of PACE leave out the "e".
void read_dimacs(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  const bool has_both_directions = lists_both_directions(reader.peek(), kBlanks, 1);
  GraphBuilder builder(reader, file, reading);
  std::int64_t vertices = -1;
  std::int64_t declared = 0;
  std::uint64_t found = 0;
  reader.for_each_row(
      kBlanks, RowScanner::Comments::kSkip, [&](const RowScanner& row, std::uint64_t line) {
        const std::string_view kind = row.cell(0);
        const auto vertex = [&](std::size_t column) {
          const std::int64_t number = plain_integer(row.cell(column)).value_or(0);
          if (number < 1 || number > vertices)
            row.fail(column, fmt::format("a vertex is from 1 to {}, not {}", vertices,
                                         quote(row.cell(column))));
          return row.cell(column);
        };
        if (kind == "c") return;
        if ((kind == "p") != (vertices < 0))
          row.fail("expected one line such as \"p sp 9 20\", before all edges");
        if (kind == "p") {
          vertices = plain_integer(row.cell(2)).value_or(-1);
          declared = plain_integer(row.cell(3)).value_or(-1);
          if (vertices < 0 || declared < 0) row.fail("expected the numbers of vertices and edges");
          return builder.declare_numbers(vertices, line);
        }
        if (kind == "n")
          return builder.add_vertex(vertex(1), {{"value", std::string(row.cell(2))}}, line);
        const std::size_t first = kind == "a" || kind == "e" ? 1 : 0;
        const auto values = row.cells().subspan(std::min(first + 2, row.cells().size()));
        const std::array<const char*, 3> flow{"lower", "capacity", "cost"};
        if (values.size() == 2 || values.size() > flow.size())
          row.fail("an edge has one value, or else two bounds and a cost");
        Attributes attributes;
        for (std::size_t i = 0; i < values.size(); ++i)
          attributes.push_back(
              {values.size() == 1 ? "weight" : flow.at(i), std::string(values[i])});
        const std::string_view source = vertex(first);
        builder.add_edge(source, vertex(first + 1), kind != "a" && !has_both_directions, attributes,
                         line);
        ++found;
      });
  if (vertices < 0)
    fail(ErrorCode::kBadInput, "{} has no line such as \"p sp 9 20\"", reader.name());
  // A file that lists both directions may count them as one edge.
  if (!has_both_directions || found / 2 != static_cast<std::uint64_t>(declared))
    check_declared_count(reader.name(), "edges", found, declared, "its line p");
  builder.finish();
}

}  // namespace edgeloam::storage
