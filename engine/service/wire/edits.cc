#include "engine/service/wire/edits.h"

#include <cmath>
#include <limits>

#include "engine/service/wire/codec.h"
#include "storage/base/fail.h"

namespace edgeloam::service {

// Edits with a value for each, as they travel.
struct EditArrays {
  std::vector<std::uint8_t> kinds{};
  std::vector<Id> ids{};
  std::vector<std::uint16_t> types{};
  std::vector<float> weights{};
  std::vector<std::int64_t> times{};
  std::vector<std::int8_t> time_digits{};
  std::vector<std::uint64_t> lines{};
  std::vector<std::uint16_t> row_columns{};
  std::vector<std::uint16_t> row_value_types{};
  std::vector<std::uint32_t> row_lengths{};
};
EDGELOAM_FIELDS(EditArrays, kinds, ids, types, weights, times, time_digits, lines, row_columns,
                row_value_types, row_lengths)

namespace {

using storage::DecimalTime;
using storage::EditKind;
using storage::EditRequest;

constexpr std::uint8_t kSetsRow = 4;  // the other kinds are EditKind's
constexpr std::int8_t kNoTime = -2;
constexpr float kNoWeight = std::numeric_limits<float>::quiet_NaN();

class EditReader {
 public:
  explicit EditReader(const wire::Edits& edits)
      : names_(edits.names),
        row_values_(std::as_bytes(std::span(edits.row_values))),
        arrays_(from_wire<EditArrays>(edits)) {
    request_.file = edits.origin;
    for (const std::string& name : names_) {
      if (name.size() > 1024) fail_malformed("a name is too long");  // each row gets a copy
    }
  }

  EditRequest read() {
    for (std::size_t edit = 0; edit < arrays_.kinds.size(); ++edit)
      arrays_.kinds[edit] == kSetsRow ? read_row(edit) : read_edit(edit);
    if (ids_taken_ != arrays_.ids.size() || !row_values_.empty())
      fail_malformed("the edits leave ids or row values over");
    return std::move(request_);
  }

 private:
  template <class T>
  T value_of(std::size_t edit, const std::vector<T>& values,
             std::type_identity_t<T> if_empty) const {
    if (values.empty()) return if_empty;
    if (values.size() != arrays_.kinds.size())
      fail_malformed("an array lacks a value for each edit");
    return values[edit];
  }

  std::string_view name(std::size_t number) const {
    if (number > names_.size()) fail_malformed("an edit's name is not among the names");
    return number == 0 ? std::string_view() : names_[number - 1];
  }

  Id take_id() {
    if (ids_taken_ == arrays_.ids.size()) fail_malformed("the edits lack ids");
    return std::move(arrays_.ids[ids_taken_++]);
  }

  void read_edit(std::size_t edit) {
    if (arrays_.kinds[edit] > kSetsRow) fail_malformed("an edit's kind is from 0 to 4");
    const auto kind = static_cast<EditKind>(arrays_.kinds[edit]);
    const std::string_view type = name(value_of(edit, arrays_.types, 0));
    if (!arrays_.lines.empty()) request_.lines.push_back(value_of(edit, arrays_.lines, 0));
    Id first = take_id();
    if (kind > EditKind::kRemoveEdge) return request_.add(kind, std::move(first), type);
    request_.add(kind, std::move(first), take_id(), type);
    if (kind != EditKind::kAddEdge) return;

    EditRequest::Values values;
    if (const float weight = value_of(edit, arrays_.weights, kNoWeight); !std::isnan(weight))
      values.weight = storage::checked_weight(weight);
    const std::int8_t digits = value_of(edit, arrays_.time_digits,
                                        arrays_.times.empty() ? kNoTime : DecimalTime::kStoreUnit);
    if (digits < kNoTime || digits > 9) fail_malformed("a time has up to 9 decimals");
    if (digits != kNoTime)
      values.time = {.value = value_of(edit, arrays_.times, 0), .digits = digits};
    request_.set_values_of_last(values);
  }

  void read_row(std::size_t edit) {
    const std::size_t row = request_.rows.size();
    if (row >= std::min({arrays_.row_columns.size(), arrays_.row_value_types.size(),
                         arrays_.row_lengths.size()}) ||
        arrays_.row_lengths[row] > row_values_.size())
      fail_malformed("a row lacks its column, its type or its values");
    const auto values = row_values_.first(arrays_.row_lengths[row]);
    row_values_ = row_values_.subspan(values.size());
    request_.add({.column = std::string(name(arrays_.row_columns[row])),
                  .type = std::string(name(value_of(edit, arrays_.types, 0))),
                  .id = take_id(),
                  .value_type = parse_value_type(name(arrays_.row_value_types[row])),
                  .values = {values.begin(), values.end()},
                  .line = value_of(edit, arrays_.lines, 0)});
  }

  const std::vector<std::string>& names_;
  std::span<const std::byte> row_values_;
  EditArrays arrays_;
  std::size_t ids_taken_ = 0;
  EditRequest request_;
};

}  // namespace

wire::Edits packed_edits(const EditRequest& request) {
  wire::Edits edits;
  auto numbers = request.type_numbers;
  const auto number_of = [&](const std::string& name) -> std::uint16_t {
    if (numbers.size() == UINT16_MAX)
      fail(ErrorCode::kTooLarge, "the edits name too many columns and types");
    return name.empty() ? 0 : numbers.try_emplace(name, numbers.size() + 1).first->second;
  };
  EditArrays arrays{.ids = request.ids, .lines = request.lines};
  for (const storage::Edit& edit : request.edits) {
    arrays.kinds.push_back(static_cast<std::uint8_t>(edit.kind));
    arrays.types.push_back(edit.type);
  }
  if (!request.file.empty()) arrays.lines.resize(request.edits.size());
  for (const EditRequest::Row& row : request.rows) {
    arrays.kinds.push_back(kSetsRow);
    arrays.ids.push_back(row.id);
    arrays.types.push_back(number_of(row.type));
    if (!request.file.empty()) arrays.lines.push_back(row.line);
    arrays.row_columns.push_back(number_of(row.column));
    arrays.row_value_types.push_back(number_of(to_string(row.value_type)));
    arrays.row_lengths.push_back(static_cast<std::uint32_t>(row.values.size()));
    edits.row_values.append(reinterpret_cast<const char*>(row.values.data()), row.values.size());
  }
  const std::size_t valued = request.values.empty() ? 0 : request.size();
  arrays.weights.resize(valued, kNoWeight);
  arrays.times.resize(valued);
  arrays.time_digits.resize(valued, kNoTime);
  for (std::size_t i = 0; i < request.values.size(); ++i) {
    const auto& [weight, time, mirrors] = request.values[i];
    arrays.weights[i] = weight.value_or(kNoWeight);
    if (!time) continue;
    arrays.times[i] = time->value;
    arrays.time_digits[i] = static_cast<std::int8_t>(time->digits);
  }

  edits.names.resize(numbers.size());
  for (const auto& [name, number] : numbers) edits.names[number - 1] = name;
  edits.origin = request.file;
  to_wire(arrays, edits);
  return edits;
}

EditRequest unpacked_edits(const wire::Edits& edits) { return EditReader(edits).read(); }

}  // namespace edgeloam::service
