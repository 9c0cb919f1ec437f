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
  std::vector<std::int64_t> row_edits{};
};
EDGELOAM_FIELDS(EditArrays, kinds, ids, types, weights, times, time_digits, lines, row_columns,
                row_value_types, row_lengths, row_edits)

namespace {

using storage::DecimalTime;
using storage::EditKind;
using storage::EditRequest;

constexpr std::uint8_t kSetsRow = 4;  // the other kinds are EditKind's
constexpr std::size_t kLongestName = 1024;
constexpr std::int8_t kNoTime = -2;
constexpr std::int8_t kOfInstant = 10;  // is added to its decimals
constexpr float kNoWeight = std::numeric_limits<float>::quiet_NaN();

class EditReader {
 public:
  explicit EditReader(const wire::Edits& edits)
      : names_(edits.names),
        row_values_(std::as_bytes(std::span(edits.row_values))),
        arrays_(from_wire<EditArrays>(edits)) {
    request_.file = edits.origin;
    for (const wire::Alteration& one : edits.alterations)
      request_.alterations.push_back(
          {from_wire<SchemaChange>(one.change), static_cast<std::uint64_t>(one.line)});
    for (const wire::Condition& one : edits.conditions) {
      const auto read = from_wire<Read>(one.what);
      std::vector<Id> ids = unpacked_ids(one.ids);
      if (ids.empty() && read == Read::kEverything) ids.emplace_back();
      if (one.type.size() > kLongestName) fail_malformed("a name is too long");
      for (Id& id : ids) request_.add({one.key, read, std::move(id), one.type});
    }
    for (const std::string& name : names_) {
      if (name.size() > kLongestName) fail_malformed("a name is too long");  // each row gets a copy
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
    const auto kind = static_cast<EditKind>(arrays_.kinds[edit]);
    if (kind > EditKind::kRemoveOlderEdges) fail_malformed("an edit's kind is from 0 to 7");
    const std::string_view type = name(value_of(edit, arrays_.types, 0));
    if (!arrays_.lines.empty()) request_.lines.push_back(value_of(edit, arrays_.lines, 0));
    Id first = take_id();
    const bool puts_edge = kind == EditKind::kAddEdge || kind == EditKind::kUpsertEdge;
    puts_edge || kind == EditKind::kRemoveEdge
        ? request_.add(kind, std::move(first), take_id(), type)
        : request_.add(kind, std::move(first), type);
    if (!puts_edge && kind != EditKind::kRemoveOlderEdges) return;

    EditRequest::Values values;
    if (const float weight = value_of(edit, arrays_.weights, kNoWeight); !std::isnan(weight))
      values.weight = storage::checked_weight(weight);
    const std::int8_t digits = value_of(edit, arrays_.time_digits,
                                        arrays_.times.empty() ? kNoTime : DecimalTime::kStoreUnit);
    if (digits < kNoTime || digits > kOfInstant + 9) fail_malformed("a time has up to 9 decimals");
    if (digits != kNoTime)
      values.time = {.value = value_of(edit, arrays_.times, 0),
                     .digits = digits % kOfInstant,
                     .is_instant = digits >= kOfInstant};
    if (!puts_edge && !values.time)
      fail_malformed("a removal of the edges before a time lacks that");
    request_.set_values_of_last(values);
  }

  std::optional<std::size_t> edit_of_row(std::size_t row) const {
    if (arrays_.row_edits.empty()) return std::nullopt;
    if (row >= arrays_.row_edits.size()) fail_malformed("a row lacks its edit");
    if (arrays_.row_edits[row] < 0) return std::nullopt;
    const auto edit = static_cast<std::size_t>(arrays_.row_edits[row]);
    const EditKind kind =
        edit < request_.edits.size() ? request_.edits[edit].kind : EditKind::kRemoveEdge;
    if (kind != EditKind::kAddVertex && kind != EditKind::kAddEdge && kind != EditKind::kUpsertEdge)
      fail_malformed("a row's edit comes before it, and adds a vertex or an edge");
    return edit;
  }

  void read_row(std::size_t edit) {
    const std::size_t row = request_.rows.size();
    if (row >= std::min({arrays_.row_columns.size(), arrays_.row_value_types.size(),
                         arrays_.row_lengths.size()}) ||
        arrays_.row_lengths[row] > row_values_.size())
      fail_malformed("a row lacks its column, its type or its values");
    const auto values = row_values_.first(arrays_.row_lengths[row]);
    row_values_ = row_values_.subspan(values.size());
    const std::optional<std::size_t> its_edit = edit_of_row(row);
    const std::size_t later =
        its_edit || arrays_.row_edits.empty() ? 0 : -1 - arrays_.row_edits[row];
    const std::string_view value_type = name(arrays_.row_value_types[row]);
    ValueForm form = ValueForm::kNumbers;
    for (const auto& [known, one] : detail::choices_by_name<ValueForm>())
      form = known == value_type ? one : form;
    request_.add({.column = std::string(name(arrays_.row_columns[row])),
                  .type = std::string(name(value_of(edit, arrays_.types, 0))),
                  .id = take_id(),
                  .value_type = form == ValueForm::kNumbers ? parse_value_type(value_type)
                                                            : ValueType::kUint8,
                  .values = {values.begin(), values.end()},
                  .line = value_of(edit, arrays_.lines, 0),
                  .edit = its_edit,
                  .edits_before = request_.edits.size() - std::min(later, request_.edits.size()),
                  .form = form});
  }

  const std::vector<std::string>& names_;
  std::span<const std::byte> row_values_;
  EditArrays arrays_;
  std::size_t ids_taken_ = 0;
  EditRequest request_;
};

// Those that differ only in their ids travel as one, since a list's length is limited.
void pack_conditions(const EditRequest& request, wire::Edits& edits) {
  std::map<std::tuple<std::string_view, Read, std::string_view>, std::vector<Id>> ids;
  for (const EditRequest::Condition& one : request.conditions)
    ids[{one.since, one.read, one.type}].push_back(one.id);
  for (const auto& [key, own] : ids) {
    wire::Condition& condition = edits.conditions.emplace_back();
    condition.key = std::get<0>(key);
    to_wire(std::get<1>(key), condition.what);
    condition.type = std::get<2>(key);
    pack_ids(own, condition.ids);
  }
}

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
    arrays.row_value_types.push_back(number_of(row.form == ValueForm::kNumbers
                                                   ? to_string(row.value_type)
                                                   : std::string(choice_of(row.form).names[0])));
    arrays.row_lengths.push_back(static_cast<std::uint32_t>(row.values.size()));
    arrays.row_edits.push_back(
        static_cast<std::int64_t>(row.edit.value_or(row.edits_before - request.edits.size() - 1)));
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
    arrays.time_digits[i] =
        static_cast<std::int8_t>(time->digits + (time->is_instant ? kOfInstant : 0));
  }

  edits.names.resize(numbers.size());
  for (const auto& [name, number] : numbers) edits.names[number - 1] = name;
  edits.origin = request.file;
  for (const auto& [change, line] : request.alterations) {
    to_wire(change, edits.alterations.emplace_back().change);
    edits.alterations.back().line = static_cast<std::int64_t>(line);
  }
  pack_conditions(request, edits);
  to_wire(arrays, edits);
  return edits;
}

EditRequest unpacked_edits(const wire::Edits& edits) { return EditReader(edits).read(); }

}  // namespace edgeloam::service
