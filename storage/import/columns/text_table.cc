#include "storage/import/columns/text_table.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {

TextTable::TextTable(BlockReader& reader, const ColumnOptions& options, const KnownId& is_known_id)
    : reader_(reader), options_(options) {
  if (!reader.skip_comments()) fail(ErrorCode::kBadInput, "{} holds no rows", reader.name());
  const std::optional<char> declared = skip_separator_line(reader);
  if (options.header != false)
    skip_title(
        reader, declared ? declared : options.delimiter, [](auto /*row*/) { return false; },
        options.on_notice);
  delimiter_ = declared.value_or(options.delimiter.value_or(find_delimiter(reader.peek())));
  const std::vector<Row> sample = read_sample();
  cells_in_row_ = sample[0].size();
  choose_columns(sample[0]);
  inspect(sample, is_known_id);
}

std::vector<TextTable::Row> TextTable::read_sample() {
  constexpr std::size_t kSampleRows = 100;
  std::vector<Row> sample;
  try {
    for (RowScanner rows(reader_.peek(), delimiter_); sample.size() < kSampleRows && rows.next();)
      sample.emplace_back(rows.cells().begin(), rows.cells().end());
  } catch (const RowError& error) {
    if (sample.empty()) reader_.fail_ahead(error);
  }
  if (sample.empty()) fail(ErrorCode::kBadInput, "{} holds no rows", reader_.name());
  return sample;
}

std::size_t TextTable::column(const std::string& choice, const Row& first) {
  const std::optional<std::size_t> found = chosen_column(choice, first);
  if (!found || *found >= first.size()) {
    reader_.fail_at(reader_.lines_skipped() + 1,
                    fmt::format("there is no column {} among the {}", quote(choice), first.size()));
  }
  has_header_ |= is_column_name(choice);
  return *found;
}

void TextTable::choose_columns(const Row& first) {
  if (!options_.id_column.empty()) id_column_ = column(options_.id_column, first);
  for (const std::string& choice : options_.value_columns) {
    const std::size_t dash = choice.find('-');
    const bool is_range = dash != std::string::npos && plain_integer(choice.substr(0, dash)) &&
                          plain_integer(choice.substr(dash + 1));
    const std::size_t begin = column(is_range ? choice.substr(0, dash) : choice, first);
    const std::size_t last = is_range ? column(choice.substr(dash + 1), first) : begin;
    if (last < begin) fail(ErrorCode::kInvalidArgument, "the range {} runs backwards", choice);
    for (std::size_t i = begin; i <= last; ++i) value_columns_.push_back(i);
  }
  // pandas and R write row numbers first, in a column with no name.
  const bool numbered = first[0].empty() && options_.header != false;
  has_header_ |= numbered;
  for (std::size_t i = numbered ? 1 : 0; options_.value_columns.empty() && i < first.size(); ++i) {
    if (i != id_column_ && first[i] != kPandasIndex) value_columns_.push_back(i);
  }
  if (value_columns_.empty()) reader_.fail_at(reader_.lines_skipped() + 1, "there are only ids");
}

// A date counts as its whole seconds.
std::optional<Number> TextTable::value_of(std::string_view cell) const {
  if (const auto number = parse_number(cell, has_decimal_commas(delimiter_))) return number;
  return parse_time_in_unit(cell, 0);
}

void TextTable::inspect(std::span<const Row> sample, const KnownId& is_known_id) {
  const auto is_number = [&](const Row& row, std::size_t cell) {
    return cell < row.size() && value_of(row[cell]);
  };
  const Row& first = sample[0];
  const auto body = sample.subspan(sample.size() > 1 ? 1 : 0);
  const std::size_t lone = value_columns_[0];
  has_labels_ = width() == 1 && is_integer(options_.value_type.value_or(ValueType::kInt64)) &&
                std::ranges::none_of(body, [&](const Row& row) { return is_number(row, lone); });
  const auto is_name = [&](std::size_t cell) { return !is_number(first, cell); };
  const bool looks_like_header = id_column_ && is_known_id(first[*id_column_]) ? false
                                 : has_labels_ ? id_column_.has_value()
                                               : std::ranges::all_of(value_columns_, is_name);
  has_header_ = reader_.is_table() || options_.header.value_or(has_header_ || looks_like_header);

  const bool whole_numbers =
      width() == 1 && std::ranges::all_of(sample.subspan(has_header_ ? 1 : 0), [&](const Row& row) {
        return lone < row.size() && (plain_integer(row[lone]) ||
                                     (is_number(row, lone) && !parse_number(row[lone], true)));
      });
  value_type_ = options_.value_type.value_or(has_labels_ || whole_numbers ? ValueType::kInt64
                                                                          : ValueType::kFloat32);
  const bool starts_with_ids =
      !id_column_ && options_.order == RowOrder::kAuto && cells_in_row_ > 1 && !first[0].empty() &&
      body.size() > 1 && std::ranges::all_of(body, [&](const Row& row) {
        return is_known_id(row[0]) &&
               std::ranges::count(body, row[0], [](auto& other) { return other[0]; }) == 1;
      });
  if (starts_with_ids) {
    reader_.fail_at(reader_.lines_skipped() + 1,
                    diagnostic("the first column looks like ids: name it with {}, or pass {}",
                               option(&ColumnOptions::id_column),
                               option(&ColumnOptions::order, RowOrder::kByIndex)));
  }
}

void TextTable::read_values(const RowScanner& row, std::span<std::byte> into) {
  const auto cells = row.cells();
  if (cells.size() > cells_in_row_ || row.width() < cells_in_row_) {
    row.fail(fmt::format("expected {} cells separated by {}, as in the first row, and found {}",
                         cells_in_row_, describe_delimiter(delimiter_), cells.size()));
  }
  const std::size_t size = size_of(value_type_);
  for (std::size_t i = 0; i < width(); ++i) {
    const std::size_t at = value_columns_[i];
    const std::string_view cell = at < cells.size() ? cells[at] : "";
    const std::optional<Number> value = has_labels_ && !cell.empty()
                                            ? labels_.emplace(cell, labels_.size()).first->second
                                            : value_of(cell);
    if (!value) row.fail(at, fmt::format("{} is not a number", quote(cell)));
    const bool stored = store_value(*value, value_type_, &into[i * size]);
    const bool rounds_integer = stored && !options_.value_type && plain_integer(cell) &&
                                load_value(value_type_, &into[i * size]) != *value;
    if (!stored || rounds_integer) {
      row.fail(at, diagnostic("{} does not fit {}; {} chooses another type", quote(cell),
                              to_string(value_type_), option(&ColumnOptions::value_type)));
    }
  }
}

void TextTable::for_each_row(const Visit& visit) {
  std::vector<std::byte> values(width() * size_of(value_type_));
  bool skips = has_header_;
  reader_.for_each_row(
      delimiter_, RowScanner::Comments::kSkip, [&](const RowScanner& row, std::uint64_t /*line*/) {
        if (std::exchange(skips, false)) return;
        read_values(row, values);
        try {
          visit(id_column_ && *id_column_ < row.cells().size() ? row.cells()[*id_column_] : "",
                values);
        } catch (const Error& error) {
          if (error.code() != ErrorCode::kBadInput) throw;
          row.fail(error.message());
        }
      });
}

}  // namespace edgeloam::storage
