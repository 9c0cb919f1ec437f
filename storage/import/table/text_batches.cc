#include "storage/import/table/text_batches.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {

TextHead read_text_head(BlockReader& reader, char delimiter) {
  constexpr std::size_t kSampleRows = 100;
  const std::string_view text = reader.peek();
  RowScanner rows(text, delimiter);
  TextHead head{{.origin = {reader.name()}}};
  try {
    if (!rows.next()) return head;
    head.line = reader.lines_skipped() + rows.row_line() + 1;
    head.first.assign(rows.cells().begin(), rows.cells().end());
    head.first_text = quote(head.as_written = rows.row_text());
    head.width = rows.width();
    head.bytes = text.size() - rows.rest().size();
    head.lines = rows.complete_lines();
    while (head.sample.size() < kSampleRows && rows.next())
      head.sample.emplace_back(rows.cells().begin(), rows.cells().end());
  } catch (const RowError& error) {
    if (head.first.empty()) reader.fail_ahead(error);  // the parser reports a later one
  }
  return head;
}

void for_each_text_batch(BlockReader& reader, const TextRows& rows,
                         const std::function<void(Batch&)>& visit) {
  const std::size_t width = rows.names.size();
  Batch empty;
  for (const std::string& name : rows.names)
    empty.columns.push_back({{.number = empty.columns.size() + 1}, name});
  Batch batch = empty;
  std::size_t bytes = 0;
  const auto flush = [&] {
    Batch full = std::exchange(batch, empty);
    bytes = 0;
    if (full.rows != 0) visit(full);
  };
  const auto add = [&](const RowScanner& row, std::uint64_t line) {
    if (rows.skips && rows.skips(row)) return;
    if (row.cells().size() > width || (row.width() < width && !row.cells().empty())) {
      batch.faults[batch.rows] = fmt::format(
          "expected {} cells separated by {}, as in the first row, and found {} in {}", width,
          describe_delimiter(rows.delimiter), row.width(), quote(row.row_text()));
    }
    for (std::size_t i = 0; i < width; ++i)
      batch.columns[i].add_cell(row.cell(i), row.is_quoted(i));
    if (rows.on_bad_line) batch.texts.add_text(row.row_text());
    batch.lines.push_back(line);
    ++batch.rows;
    bytes += row.row_text().size() + (width + 1) * sizeof line;
    if (bytes >= kBlockBytes) flush();
  };
  // The rows before a fault come first, since they may have one too.
  reader.for_each_row(rows.delimiter, RowScanner::Comments::kSkip, add, [&](const BadLine& line) {
    flush();
    if (!rows.on_bad_line) throw Error(ErrorCode::kBadInput, line.message);
    rows.on_bad_line(line);
  });
  flush();
}

}  // namespace edgeloam::storage
