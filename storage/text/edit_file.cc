#include "storage/text/edit_file.h"

#include <string>

#include "storage/base/fail.h"
#include "storage/graph/id_text.h"
#include "storage/text/block_reader.h"

namespace edgeloam::storage {
namespace {

void read_edit(const RowScanner& row, EditRequest& request) {
  const auto cells = row.cells();
  const std::string_view sign = cells[0];
  const bool of_edge = sign == "+" || sign == "-";
  for (const char* column : {"weight=", "time=", "type="}) {
    if (cells.back().starts_with(column) && !row.row_text().ends_with('"')) {
      row.fail(fmt::format("the store has no column for {}", quote(cells.back())));
    }
  }
  if (cells.size() != (of_edge ? 3 : 2) || !(of_edge || sign == "+v" || sign == "-v")) {
    row.fail(
        fmt::format("expected + SOURCE TARGET, - SOURCE TARGET, +v ID or -v ID, with quotes around "
                    "an id that has a space; found {}",
                    quote(row.row_text())));
  }
  const auto id = [&](std::size_t cell) { return canonical(std::string(cells[cell])); };
  try {
    if (of_edge) {
      request.add(sign == "+" ? EditKind::kAddEdge : EditKind::kRemoveEdge, id(1), id(2));
    } else {
      request.add(sign == "+v" ? EditKind::kAddVertex : EditKind::kRemoveVertex, id(1));
    }
  } catch (const Error& error) {
    row.fail(error.what());
  }
}

}  // namespace

EditRequest read_edit_file(const Path& file) {
  EditRequest request;
  BlockReader(file).for_each_row(
      kBlanks, RowScanner::Comments::kSkip,
      [&](const RowScanner& row, std::uint64_t /*line*/) { read_edit(row, request); });
  return request;
}

}  // namespace edgeloam::storage
