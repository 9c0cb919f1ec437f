#include "storage/import/columns/column_table.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/table/arrow_table.h"
#include "storage/import/table/id_cells.h"
#include "storage/import/table/text_batches.h"
#include "storage/runtime/progress_meter.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

std::string type_text(const ColumnOptions& options) {
  return options.value_type ? to_string(*options.value_type) : options.column_type;
}

class ColumnReader {
 public:
  ColumnReader(ColumnTable& table, const ColumnOptions& options, const RowFinder& finder,
               const ColumnTarget& target)
      : table_(table),
        options_(options),
        finder_(finder),
        workers_(target.workers.at_most(std::max<std::uint64_t>(target.memory_bytes >> 25, 2))),
        progress_(target.on_progress, "reading", 0) {}

  void read_typed(const Path& file, const std::function<void(const ColumnTable&)>& on_batch) {
    ArrowTable source(file, options_.table, workers_);
    table_.name = source.head().origin.name;
    if (source.head().first.empty()) return;
    choose_columns(source.head());
    refuse_ids_as_values(source.head());
    std::vector<std::size_t> wanted = value_columns_;
    if (id_column_) wanted.push_back(*id_column_);
    source.for_each_batch(
        wanted,
        [&](Batch& batch) {
          if (table_.rows.rows() == 0 && is_settled_by(batch)) table_.rows.keep_only_last();
          add(source.head().origin, batch, false);
          if (table_.rows.keeps_only_last()) on_batch(table_);
        },
        [](std::uint64_t /*bytes*/) {});
  }

  void read_text(const Path& file) {
    BlockReader reader(file, [&] { progress_.advance(0); });
    table_.name = reader.name();
    if (options_.id_column.empty()) reader.keep_empty_rows();
    if (!reader.skip_comments()) fail(ErrorCode::kBadInput, "{} holds no rows", reader.name());
    const std::optional<char> declared = skip_separator_line(reader);
    if (options_.header != false)
      skip_title(
          reader, declared ? declared : options_.delimiter, [](auto /*row*/) { return false; },
          options_.on_notice);
    const char delimiter =
        declared.value_or(options_.delimiter.value_or(find_delimiter(reader.peek())));
    TextHead head = read_text_head(reader, delimiter);
    if (head.first.empty()) fail(ErrorCode::kBadInput, "{} holds no rows", reader.name());
    const bool is_header_named = choose_columns(head);
    table_.has_header =
        options_.header.value_or(is_header_named || looks_like_header(head, delimiter));
    if (table_.has_header) reader.skip(head.bytes, head.lines);
    // Spreadsheets pad every row, a header too.
    const bool has_more =
        std::ranges::any_of(head.sample, [&](auto& row) { return row.size() > head.first.size(); });
    if (has_more && !table_.has_header && head.width > head.first.size()) {
      head.first.resize(head.width);
      choose_columns(head);
    }
    refuse_ids_as_values(head);
    head.first.resize(std::max<std::size_t>(head.first.size(), 1));
    TextRows rows{.delimiter = delimiter, .names = head.first};
    rows.skips = [&, count = std::uint64_t{0}](const RowScanner& row) mutable {
      if (row.cells().empty()) table_.empty_rows.push_back(count);
      ++count;
      return false;
    };
    for_each_text_batch(reader, rows, [&](Batch& batch) {
      add(head.origin, batch, has_decimal_commas(delimiter));
    });
  }

 private:
  // Returns whether the choices show that the first row is a header.
  bool choose_columns(const TableHead& head) {
    bool is_named = false;
    const auto column = [&](const std::string& choice) {
      const std::optional<std::size_t> found = chosen_column(choice, head.first);
      if (!found || *found >= head.first.size())
        head.refuse(
            fmt::format("there is no column {} among the {}", quote(choice), head.first.size()));
      is_named |= is_column_name(choice);
      return *found;
    };
    value_columns_.clear();
    if (!options_.id_column.empty()) id_column_ = column(options_.id_column);
    for (const std::string& choice : options_.value_columns) {
      const std::size_t dash = choice.find('-');
      const bool is_range = dash != std::string::npos && plain_integer(choice.substr(0, dash)) &&
                            plain_integer(choice.substr(dash + 1));
      const std::size_t begin = column(is_range ? choice.substr(0, dash) : choice);
      const std::size_t last = is_range ? column(choice.substr(dash + 1)) : begin;
      if (last < begin) fail(ErrorCode::kInvalidArgument, "the range {} runs backwards", choice);
      for (std::size_t i = begin; i <= last; ++i) value_columns_.push_back(i);
    }
    // pandas and R write row numbers first, in a column with no name.
    const bool is_numbered =
        options_.header != false && head.is_index(0) && head.first.size() > 1 &&
        !head.sample.empty() &&
        std::ranges::none_of(head.sample, [](auto& row) { return row.empty() || row[0].empty(); });
    for (std::size_t i = 0; options_.value_columns.empty() && i < head.first.size(); ++i) {
      const bool is_index = head.origin.has_lines ? is_numbered && i == 0 : head.is_index(i);
      if (i != id_column_ && !is_index) value_columns_.push_back(i);
    }
    if (value_columns_.empty()) head.refuse("there are only ids");
    return is_named || is_numbered;
  }

  // Lists keep their type, and several columns of float32 do too.
  bool is_settled_by(const Batch& first) const {
    const auto is_vector = [&](std::size_t column) {
      const Cells& cells = first.columns[column];
      return cells.kind == CellKind::kNumber && cells.nulls.empty() &&
             (value_columns_.size() == 1
                  ? cells.is_list && cells.width > 1
                  : !cells.is_list && cells.value_type == ValueType::kFloat32);
    };
    return !id_column_ && options_.order != RowOrder::kById && options_.column_type.empty() &&
           std::ranges::all_of(value_columns_, is_vector);
  }

  bool looks_like_header(const TableHead& head, char delimiter) const {
    const auto is_word = [&](std::string_view cell) {
      return kind_of_text(cell, has_decimal_commas(delimiter)) == TextKind::kWord;
    };
    if (id_column_ && finder_.has(head.first[*id_column_])) return false;
    const bool has_labels = value_columns_.size() == 1 && table_.asked.text != TextKind::kNumber &&
                            std::ranges::all_of(head.values(value_columns_[0]), is_word);
    if (has_labels) return id_column_.has_value();
    return std::ranges::all_of(value_columns_, [&](std::size_t column) {
      return is_word(head.first[column]) && !parse_number(head.first[column]);
    });
  }

  void refuse_ids_as_values(const TableHead& head) const {
    if (id_column_ || options_.order != RowOrder::kAuto) return;
    const bool has_index = !head.index_columns.empty();
    const std::vector<std::string_view> cells = head.values(has_index ? head.index_columns[0] : 0);
    const bool are_ids =
        head.first.size() > 1 && !head.first[0].empty() && cells.size() > 1 &&
        std::ranges::all_of(cells, [&](std::string_view cell) {
          return finder_.has(std::string(cell)) && std::ranges::count(cells, cell) == 1;
        });
    if (!are_ids) return;
    head.refuse(diagnostic("{} looks like ids: name it with {}, or pass {}",
                           has_index ? "the index" : "the first column",
                           option(&ColumnOptions::id_column),
                           option(&ColumnOptions::order, RowOrder::kByIndex)));
  }

  void add(const Origin& origin, Batch& all, bool decimal_comma) {
    Batch batch{
        .rows = all.rows, .first_line = all.first_line, .lines = all.lines, .faults = all.faults};
    for (const std::size_t column : value_columns_) {
      const bool comes_again = column == id_column_ || !options_.value_columns.empty();
      Cells& cells = batch.columns.emplace_back(comes_again ? Cells(all.columns[column])
                                                            : std::move(all.columns[column]));
      cells.name = std::to_string(batch.columns.size());
      if (value_columns_.size() > 1)
        table_.typer.expect(
            cells.name, cells.kind == CellKind::kUntyped ? TextKind::kNumber : TextKind::kUnknown);
    }
    // Labels take any type of integers.
    if (value_columns_.size() == 1 && table_.rows.rows() == 0 && options_.value_type &&
        is_integer(*options_.value_type)) {
      Typer free({});
      free.learn(batch.columns[0], decimal_comma);
      if (free.kind_of("1") == TextKind::kWord && !parse_number(batch.columns[0].shown(0))) {
        table_.typer = free;
        table_.asked = {};
      }
    }
    table_.typer.type(batch.columns, decimal_comma, workers_);
    Cells& keys = batch.columns.emplace_back();
    if (id_column_) {
      keys = std::move(all.columns[*id_column_]);
      if (!id_rule_) id_rule_ = id_rule_of(keys, /*is_text=*/false);
      id_rule_->are_text = true;
      to_ids(keys, "id", *id_rule_);
    }
    batch.drop_faults(origin, {});
    const Cells ids = std::move(keys);
    batch.columns.pop_back();
    table_.rows.add(origin, batch, ids, table_.rows.rows());
    progress_.advance(batch.rows);
  }

  ColumnTable& table_;
  const ColumnOptions& options_;
  const RowFinder& finder_;
  Workers workers_;
  ProgressMeter progress_;
  std::optional<std::size_t> id_column_;
  std::optional<IdRule> id_rule_;
  std::vector<std::size_t> value_columns_;
};

}  // namespace

ColumnTable::ColumnTable(const Path& file, const ColumnOptions& options, const RowFinder& finder,
                         const ColumnTarget& target,
                         const std::function<void(const ColumnTable&)>& on_batch)
    : asked(ColumnType::parse(type_text(options))),
      typer({{"*", type_text(options)}}),
      rows(std::make_shared<ScratchFile>(target.scratch_folder()), nullptr) {
  if (asked.is_skipped)
    fail(ErrorCode::kInvalidArgument, "the one column of an import cannot be skipped");
  ColumnReader reader(*this, options, finder, target);
  options.table || ArrowTable::format_of(file) ? reader.read_typed(file, on_batch)
                                               : reader.read_text(file);
}

}  // namespace edgeloam::storage
