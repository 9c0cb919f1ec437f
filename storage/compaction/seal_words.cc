// Seals a column's pending words, and erases those that no row has any more. Only the runs that
// change are written anew.
#include <cstring>

#include "storage/compaction/draft.h"
#include "storage/graph/word_writer.h"

namespace edgeloam::storage {
namespace {

// By code. `table` is the draft's, which has lost the rows of what was removed.
std::vector<bool> used_codes(Draft& draft, const Table& table, std::int64_t count) {
  draft.room.grow("erasing unused words", count / 8);
  std::vector<bool> is_used(count);
  const auto mark = [&](const std::byte* values) {
    std::int64_t code = 0;
    std::memcpy(&code, values, sizeof code);
    if (code >= 0 && code < count) is_used[code] = true;
  };
  for (std::uint64_t row = 0; row < table.sealed_rows(); ++row) {
    if (row % 4096 == 0) check_cancelled();
    if (row % table.piece_rows() == 0) table.pieces().release(0);
    mark(table.row(row));
  }
  for (const Table::ChangedRow& changed : table.changed_rows()) mark(changed.values);
  return is_used;
}

}  // namespace

void seal_words(Draft& draft, const Graph& graph, int column, bool has_erased_rows) {
  const Words& words = graph.words(column);
  records::Column& record = draft.catalog.manifest.columns[column];
  const Column& own = graph.schema().columns[column];
  const bool has_many_replaced =
      own.kind == ColumnKind::kText &&
      std::cmp_greater(words.count() - record.words_at_sweep, 2 * graph.row_count(own));
  std::vector<bool> is_used;
  if (has_erased_rows || has_many_replaced) {
    is_used = used_codes(draft, load_table(draft.store, draft.catalog, column), words.count());
    record.words_at_sweep = words.count();
  }
  const auto word_at = [&](std::int64_t code) {
    return is_used.empty() || is_used[code] ? words.at(code) : std::nullopt;
  };

  const std::vector<Words::Pending> pending = words.pending();
  const auto changes = [&](std::int64_t first, std::int64_t end) {
    for (auto one = std::ranges::lower_bound(pending, first, {}, &Words::Pending::code);
         one != pending.end() && std::cmp_less(one->code, end); ++one) {
      const auto code = static_cast<std::int64_t>(one->code);
      if (word_at(code) != words.sealed_at(code)) return true;
    }
    for (std::int64_t code = first; !is_used.empty() && code < end; ++code) {
      if (!is_used[code] && words.sealed_at(code)) return true;
    }
    return false;
  };

  // New words take in the latest runs that are not much longer, so a column has few runs.
  const std::vector<records::IdRun> old = std::exchange(record.words, {});
  std::size_t kept = old.size();
  for (std::int64_t tail = words.count() - words.sealed_count();
       kept > 0 && old[kept - 1].count <= 2 * tail &&
       std::cmp_less(old[kept - 1].text.bytes, WordWriter::kRunBytes / 2);)
    tail += old[--kept].count;

  WordWriter writer(draft.store, draft.catalog.manifest, record.words);
  std::int64_t code = 0;
  const auto write_up_to = [&](std::int64_t end) {
    for (; code < end; ++code) {
      if (code % 4096 == 0) check_cancelled();
      writer.add(word_at(code));
    }
  };
  for (std::size_t i = 0; i < old.size(); ++i) {
    const IdRun& run = *words.runs()[i];
    if (i < kept && !changes(code, code + run.size())) {
      writer.finish();
      record.words.push_back(old[i]);
      code += run.size();
    } else {
      write_up_to(code + run.size());
      if (run.segment() != nullptr) check_again(*run.segment());
    }
    if (!is_used.empty() || i >= kept) run.release_pages();
  }
  write_up_to(words.count());
  writer.finish();
}

}  // namespace edgeloam::storage
