#include "storage/import/columns/table_columns.h"

#include <algorithm>
#include <map>
#include <optional>

#include <numeric>

#include "storage/base/fail.h"
#include "storage/graph/word_writer.h"
#include "storage/import/columns/feature_rows.h"
#include "storage/import/columns/row_join.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::storage {
namespace {

class FeatureWriter {
 public:
  FeatureWriter(const ColumnTarget& target, const StagedTable& table, const Feature& feature,
                ColumnWriter& writer)
      : target_(target),
        table_(table),
        feature_(feature),
        writer_(writer),
        column_(writer.column()),
        words_(target.store, target.manifest, target.manifest.columns[writer.number()].words) {
    for (const records::IdRun& run : target.manifest.columns[writer.number()].words)
      next_code_ += run.count;
  }

  void write(const RowPlaces& all) {
    if (column_.kind == ColumnKind::kCategory) number_words(all);
    if (!all.are_rising()) {
      join_.emplace(
          target_, all.first(), all.end(), writer_.format().stored_bytes(), [&](std::uint64_t row) {
            const Id id = target_.graph.vertices(column_.type).id_of(static_cast<Vertex>(row));
            fail(ErrorCode::kBadInput, "two tables give the id {} a value of {}",
                 quote(to_string(id)), quote(column_.name));
          });
    }
    ProgressMeter progress(target_.on_progress, "writing a column", table_.rows());
    for_each_chunk(all, [&](const StagedTable::Chunk& chunk, Cells rows,
                            std::span<const std::uint64_t> places) {
      if (column_.has_words()) rows = codes_of(rows, places);
      if (column_.stored_as) rows = narrowed(chunk, rows);
      put(rows, places);
      progress.advance(chunk.rows);
    });
    if (join_) {
      join_->for_each([&](std::uint64_t first, std::span<const std::byte> values, bool are_set) {
        writer_.put(first, values, are_set);
        progress.advance(0);
      });
    }
    words_.finish();
    writer_.finish();
  }

  void write_in_place(const StagedTable::Chunk& chunk) {
    std::vector<std::uint64_t> places(chunk.rows);
    std::iota(places.begin(), places.end(), chunk.first_row);
    const Cells rows = feature_rows(table_, chunk, feature_, column_);
    column_.stored_as ? put(narrowed(chunk, rows), places) : put(rows, places);
  }

 private:
  void for_each_chunk(const RowPlaces& all, const auto& visit) const {
    for (std::size_t number = 0; number < table_.chunks().size(); ++number) {
      const StagedTable::Chunk& chunk = table_.chunks()[number];
      check_cancelled();
      if (feature_.is_in(table_, chunk))
        visit(chunk, feature_rows(table_, chunk, feature_, column_), all.of(number));
    }
  }

  void number_words(const RowPlaces& all) {
    constexpr std::size_t kBytesPerWord = 96;
    std::uint64_t bytes = 0;
    const auto add = [&](std::string_view word, std::int64_t code) {
      codes_.emplace(word, code);
      bytes += word.size() + kBytesPerWord;
      if (bytes <= std::max<std::uint64_t>(target_.memory_bytes, 4 << 20)) return;
      fail(ErrorCode::kOutOfMemory,
           "the words of the category {} outgrow the memory budget: raise it, or keep them as text",
           quote(column_.name));
    };
    for (std::int64_t code = 0; code < next_code_; ++code) {
      if (const auto word = target_.graph.words(writer_.number()).at(code)) add(*word, code);
    }
    for_each_chunk(
        all, [&](const auto& /*chunk*/, const Cells& rows, std::span<const std::uint64_t> places) {
          for (std::size_t row = 0; row < rows.rows; ++row) {
            if (!rows.is_null(row) && places[row] != RowFinder::kNone &&
                !codes_.contains(rows.text(row)))
              add(rows.text(row), -1);
          }
        });
    for (auto& [word, code] : codes_) {
      if (code >= 0) continue;
      code = next_code_++;
      words_.add(word);
    }
  }

  Cells codes_of(const Cells& words, std::span<const std::uint64_t> places) {
    Cells codes = words.emptied(CellKind::kNumber);
    for (std::size_t row = 0; row < words.rows; ++row) {
      if (words.is_null(row) || places[row] == RowFinder::kNone) {
        codes.add_null();
      } else if (column_.kind == ColumnKind::kCategory) {
        codes.add(codes_.find(words.text(row))->second);
      } else {
        words_.add(words.text(row));
        codes.add(next_code_++);
      }
    }
    return codes;
  }

  Cells narrowed(const StagedTable::Chunk& chunk, const Cells& rows) const {
    const RowFormat& format = writer_.format();
    Cells stored;
    stored.rows = rows.rows;
    stored.nulls = rows.nulls;
    stored.owned.resize(rows.rows * format.stored_bytes());
    for (std::size_t row = 0; row < rows.rows; ++row) {
      try {
        if (rows.is_null(row)) continue;
        format.store(column_.value_type,
                     rows.bytes().subspan(row * column_.row_bytes(), column_.row_bytes()),
                     reinterpret_cast<std::byte*>(&stored.owned[row * format.stored_bytes()]));
      } catch (const Error& error) {
        fail(ErrorCode::kBadInput, "{}: {}", table_.place(chunk, row), error.message());
      }
    }
    return stored;
  }

  void put(const Cells& rows, std::span<const std::uint64_t> places) {
    const std::size_t bytes = writer_.format().stored_bytes();
    const std::vector<std::byte> null = writer_.format().null_row();
    for (std::size_t row = 0, count = 1; row < rows.rows; row += count, count = 1) {
      if (places[row] == RowFinder::kNone) continue;
      const bool is_null = rows.is_null(row);
      while (!join_ && !is_null && row + count < rows.rows &&
             places[row + count] == places[row] + count && !rows.is_null(row + count))
        ++count;
      const auto values =
          is_null ? std::span(null) : rows.bytes().subspan(row * bytes, count * bytes);
      const bool is_set = !is_null || writer_.format().keeps_null_as_nan();
      join_ ? join_->put(places[row], values.data(), is_set)
            : writer_.put(places[row], values, is_set);
    }
  }

  const ColumnTarget& target_;
  const StagedTable& table_;
  const Feature& feature_;
  ColumnWriter& writer_;
  const Column& column_;
  WordWriter words_;
  std::int64_t next_code_ = 0;
  std::map<std::string, std::int64_t, std::less<>> codes_;
  std::optional<RowJoin> join_;
};

}  // namespace

void write_feature(const ColumnTarget& target, const StagedTable& table, const Feature& feature,
                   const RowPlaces& places, ColumnWriter writer) {
  FeatureWriter(target, table, feature, writer).write(places);
}

void write_last_chunk(const ColumnTarget& target, const StagedTable& table, const Feature& feature,
                      ColumnWriter& writer) {
  FeatureWriter(target, table, feature, writer).write_in_place(table.chunks().back());
}

}  // namespace edgeloam::storage
