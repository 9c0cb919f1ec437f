#include "storage/delta/row_editor.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "storage/base/fail.h"
#include "storage/delta/edit_request.h"
#include "storage/format/id_text.h"
#include "storage/graph/cell_text.h"
#include "storage/graph/values.h"

namespace edgeloam::storage {
namespace {

void take_shown_value(EdgeValue which, ValueType type, std::span<const std::byte> value,
                      EdgeData& into) {
  if (which == EdgeValue::kWeight) {
    into.weight = checked_weight(static_cast<double>(load_value(type, value.data())));
  } else {
    convert_values(type, value, ValueType::kInt64, reinterpret_cast<std::byte*>(&into.time));
  }
}

void erase_rows(RowUpdates& updates, const std::vector<std::uint64_t>& rows,
                std::size_t row_bytes) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < updates.rows.size(); ++i) {
    if (std::ranges::binary_search(rows, updates.rows[i])) continue;
    std::memmove(&updates.values[kept * row_bytes], &updates.values[i * row_bytes], row_bytes);
    if (kept < updates.nulls.size()) updates.nulls[kept] = updates.is_null(i) ? 1 : 0;
    updates.rows[kept++] = updates.rows[i];
  }
  updates.nulls.resize(std::min(updates.nulls.size(), kept));
  updates.rows.resize(kept);
  updates.values.resize(kept * row_bytes);
  updates.erased = rows;
}

[[noreturn]] void refuse_value(const Column& column, std::string_view cause) {
  fail(ErrorCode::kInvalidArgument, "the column {}: {}", quote(column.name), cause);
}

// Whole numbers are counts, ids or money, for which a near one is wrong. A boolean is 0 or 1.
void check_exact(const Column& column, ValueType type, std::span<const std::byte> values) {
  const bool may_round = is_integer(type) && !is_integer(column.value_type) && !column.stored_as;
  for (; (may_round || column.is_boolean) && !values.empty();
       values = values.subspan(size_of(type))) {
    const Number value = load_value(type, values.data());
    std::array<std::byte, sizeof(double)> kept{};
    if (column.is_boolean && value != 0 && value != 1)
      refuse_value(column, fmt::format("{:g} is neither true nor false", value));
    if (store_value(value, column.value_type, kept.data()) &&
        load_value(column.value_type, kept.data()) != value)
      refuse_value(column, fmt::format("{:.0f} would be rounded in {}", value,
                                       to_string(column.value_type)));
  }
}

}  // namespace

RowEditor::RowEditor(Commit& commit, const Tip& tip, EdgeEditor& edges)
    : commit_(commit), schema_(tip.schema()), words_(tip.words), edges_(edges) {
  for (int number = 0; number < std::ssize(schema_.columns); ++number) {
    if (value_shown_by(schema_, schema_.columns[number]) != EdgeValue::kNone)
      showing_columns_.emplace(schema_.columns[number].type, number);
  }
}

RowUpdates& RowEditor::updates_of(int column) {
  commit_.row_updates.resize(std::max<std::size_t>(commit_.row_updates.size(), column + 1));
  return commit_.row_updates[column];
}

void RowEditor::store(int column, std::uint64_t row, ValueType type,
                      std::span<const std::byte> values) {
  RowUpdates& updates = updates_of(column);
  const RowFormat format(schema_.columns[column]);
  const std::size_t at = updates.values.size();
  updates.rows.push_back(row);
  updates.values.resize(at + format.stored_bytes());
  try {
    format.store(type, values, reinterpret_cast<std::byte*>(&updates.values[at]));
  } catch (const Error& error) {
    fail(error.code(), "the column {}: {}", quote(schema_.columns[column].name), error.message());
  }
}

void RowEditor::set(int column, std::uint64_t row, const EditRequest::Row& given) {
  const Column& own = schema_.columns[column];
  const bool is_cell = given.form == ValueForm::kCell;
  const bool takes_nan = !is_integer(own.value_type) && is_cell && parse_number(given.text());
  if (given.form == ValueForm::kNull || (is_cell && is_gap(given.text()) && !takes_nan))
    return set_null(column, row);
  if (own.has_words()) return set_word(column, row, given);
  if (own.kind == ColumnKind::kTime) return set_time(column, row, given);
  if (is_cell) return set_cell_of_numbers(column, row, given.text());
  if (given.form != ValueForm::kNumbers)
    refuse_value(own, given.form == ValueForm::kWord ? "it holds numbers, not text"
                                                     : "it holds numbers, not dates");
  set_numbers(column, row, given.value_type, given.values);
}

void RowEditor::set_null(int column, std::uint64_t row) {
  const Column& own = schema_.columns[column];
  if (value_shown_by(schema_, own) != EdgeValue::kNone)
    refuse_value(own, "it shows the edges' own values, so none may be missing");
  const RowFormat format(own);
  const std::vector<std::byte> values = format.null_row();
  RowUpdates& updates = updates_of(column);
  updates.rows.push_back(row);
  updates.values.append(reinterpret_cast<const char*>(values.data()), values.size());
  if (format.keeps_null_as_nan()) return;
  updates.nulls.resize(updates.rows.size());
  updates.nulls.back() = 1;
}

void RowEditor::set_time(int column, std::uint64_t row, const EditRequest::Row& given) {
  const Column& own = schema_.columns[column];
  const std::optional<DecimalTime> time = given.time();
  if (!time || !time->is_instant) refuse_value(own, "it holds times, so give a date");
  const std::optional<Time> ticks = time->with_digits(own.time_digits);
  if (!ticks || time->trimmed().digits > own.time_digits) {
    refuse_value(own, fmt::format("{} does not fit 64 bits with {} decimals",
                                  format_instant({time->value, time->digits}), own.time_digits));
  }
  store(column, row, ValueType::kInt64, std::as_bytes(std::span(&*ticks, 1)));
}

std::int64_t RowEditor::code_of(int column, const std::string& word) {
  const Words& words = words_.at(column);
  const auto& logged = updates_of(column).words;
  const std::int64_t next =
      std::max(words.count(), logged.empty() ? 0 : logged.rbegin()->first + 1);
  if (schema_.columns[column].kind == ColumnKind::kText) return next;
  const std::optional<std::int64_t> known = words.find(word);
  return known ? *known : new_codes_[column].try_emplace(word, next).first->second;
}

// A category also takes a code, with -1 for none.
void RowEditor::set_word(int column, std::uint64_t row, const EditRequest::Row& given) {
  const Column& own = schema_.columns[column];
  const Words& words = words_.at(column);
  const bool is_category = own.kind == ColumnKind::kCategory;
  std::optional<std::string> word(given.text());
  std::optional<std::int64_t> code;
  if (given.form == ValueForm::kNumbers && is_category &&
      given.values.size() == size_of(given.value_type)) {
    convert_values(given.value_type, given.values, ValueType::kInt64,
                   reinterpret_cast<std::byte*>(&code.emplace()));
  } else if (given.form != ValueForm::kWord && given.form != ValueForm::kCell) {
    refuse_value(own, "it holds text");
  } else if (given.form == ValueForm::kCell && is_category && !words.find(*word)) {
    code = plain_integer(*word);
    // Among words that are numbers, a new number is one more of them.
    const auto word_of_code = code ? words.at(std::max<std::int64_t>(*code, 0)) : std::nullopt;
    if (word_of_code ? parse_number(*word_of_code).has_value() : code != -1) code.reset();
  }
  if (code == -1) return set_null(column, row);
  if (code) word = words.at(*code);
  if (!word) refuse_value(own, fmt::format("no word has the code {}: give the word", *code));
  if (!code) code = code_of(column, *word);
  updates_of(column).words.try_emplace(*code, std::move(*word));
  store(column, row, ValueType::kInt64, std::as_bytes(std::span(&*code, 1)));
}

// Whole numbers stay integers, which keeps those past 2^53 exact.
void RowEditor::set_cell_of_numbers(int column, std::uint64_t row, std::string_view cell) {
  const Column& own = schema_.columns[column];
  std::vector<Number> numbers;
  bool are_whole = true;
  for (std::size_t at = 0, end = 0; end != cell.npos; at = end + 1) {
    const std::string_view one = cell.substr(at, (end = cell.find(',', at)) - at);
    const std::optional<bool> truth = own.is_boolean ? parse_boolean(one) : std::nullopt;
    const std::optional<Number> number = truth ? Number(*truth ? 1 : 0) : parse_number(one);
    if (!number) refuse_value(own, fmt::format("{} is not a number", quote(one)));
    numbers.push_back(*number);
    are_whole = are_whole && plain_integer(one);
  }
  const ValueType type = own.value_type == ValueType::kUint64 ? ValueType::kUint64
                         : are_whole                          ? ValueType::kInt64
                                                              : ValueType::kFloat64;
  std::vector<std::byte> values(numbers.size() * size_of(type));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (!store_value(numbers[i], type, &values[i * size_of(type)]))
      refuse_value(own, fmt::format("{:g} does not fit {}", numbers[i], to_string(type)));
  }
  set_numbers(column, row, type, values);
}

void RowEditor::set_numbers(int column, std::uint64_t row, ValueType type,
                            std::span<const std::byte> values) {
  const Column& own = schema_.columns[column];
  if (const std::size_t count = values.size() / size_of(type);
      std::cmp_not_equal(count, own.width)) {
    fail(ErrorCode::kInvalidArgument, "a row of {} has {} values, not {}", quote(own.name),
         own.width, count);
  }
  const EdgeValue shown = value_shown_by(schema_, own);
  check_exact(own, type, values);
  store(column, row, type, values);
  if (const auto edge = shown != EdgeValue::kNone ? edges_.with_id(own.type, row) : std::nullopt) {
    EdgeData data = edge->data;
    take_shown_value(shown, type, values, data);
    edges_.update(own.type, *edge, data);
  }
}

void RowEditor::show(int edge_type, const EdgeData& data) {
  for (auto [one, end] = showing_columns_.equal_range(edge_type); one != end; ++one) {
    value_shown_by(schema_, schema_.columns[one->second]) == EdgeValue::kWeight
        ? store(one->second, data.id, ValueType::kFloat32,
                std::as_bytes(std::span(&data.weight, 1)))
        : store(one->second, data.id, ValueType::kInt64, std::as_bytes(std::span(&data.time, 1)));
  }
}

void RowEditor::erase_removed() {
  if (schema_.columns.empty()) return;
  const std::map<int, std::vector<std::uint64_t>> edge_ids = edges_.erased_ids();
  std::map<int, std::vector<std::uint64_t>> vertices;
  for (const Edit& edit : commit_.edits) {
    if (edit.kind == EditKind::kRemoveVertex) vertices[edit.type].push_back(edit.source);
  }
  for (auto& [type, indices] : vertices) std::ranges::sort(indices);
  for (int number = 0; number < std::ssize(schema_.columns); ++number) {
    const Column& column = schema_.columns[number];
    const auto& removed = column.of_edges ? edge_ids : vertices;
    if (const auto rows = removed.find(column.type); rows != removed.end())
      erase_rows(updates_of(number), rows->second, RowFormat(column).stored_bytes());
  }
}

}  // namespace edgeloam::storage
