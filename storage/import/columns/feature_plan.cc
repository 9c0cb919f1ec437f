#include "storage/import/columns/feature_plan.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>
#include <utility>

#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kMostLabels = 4096;
constexpr std::size_t kLongestLabel = 256;
constexpr std::size_t kMostSplits = 16;

// As pandas, R, SQL and spreadsheets write a gap.
bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 9> kGaps{"",     "NA",   "N/A",  "#N/A", "NULL",
                                                  "null", "None", "<NA>", "\\N"};
  return std::ranges::count(kGaps, cell) != 0;
}

// "f" and 12 for "f_12".
std::pair<std::string, std::optional<std::int64_t>> stem_and_number(const std::string& name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::optional<Number> number =
      digits < name.size() ? parse_number(name.substr(digits)) : std::nullopt;
  if (!number || *number > INT32_MAX) return {name, std::nullopt};
  const std::string stem = name.substr(0, digits);
  return {stem.substr(0, stem.find_last_not_of("_.- ") + 1), static_cast<std::int64_t>(*number)};
}

bool continues_run(const std::string& before, const std::string& name) {
  const auto [stem_before, number_before] = stem_and_number(before);
  const auto [stem, number] = stem_and_number(name);
  return number && stem == stem_before && number_before == *number - 1;
}

// Lists of columns are separated by commas, and a header may repeat a name or lack one.
std::string usable_name(std::string name, std::size_t cell, std::set<std::string>& taken) {
  std::ranges::replace(name, ',', '_');
  if (!id_fault(name).empty()) name = fmt::format("column_{}", cell + 1);
  while (!taken.insert(name).second) name += fmt::format("_{}", cell + 1);
  return name;
}

}  // namespace

FeaturePlan::FeaturePlan(FeatureHead head, std::string_view sample)
    : head_(std::move(head)), surveys_(head_.width), values_(head_.width) {
  constexpr int kSampleRows = 1000;
  std::vector<int> lead_of_words(head_.width);
  RowScanner rows(sample, head_.delimiter);
  try {
    for (int row = 0; row < kSampleRows && rows.next(); ++row) {
      for (std::size_t i = 0; i < std::min(head_.width, rows.cells().size()); ++i) {
        if (!is_missing(rows.cells()[i])) lead_of_words[i] += value_of(rows.cells()[i]) ? -1 : 1;
      }
    }
  } catch (const RowError&) {  // NOLINT(bugprone-empty-catch): the reader reports it
  }
  for (std::size_t i = 0; i < head_.width; ++i) surveys_[i].is_word = lead_of_words[i] > 0;
}

std::optional<Number> FeaturePlan::value_of(std::string_view cell) const {
  if (const auto number = parse_number(cell, has_decimal_commas(head_.delimiter))) return number;
  if (is_missing(cell)) return std::numeric_limits<Number>::quiet_NaN();
  if (const std::string word = simplified(cell); word == "true" || word == "false")
    return word == "true";
  return parse_time_in_unit(cell, 0);
}

void FeaturePlan::survey(const RowScanner& row) {
  if (row.cells().size() > head_.width || row.width() < head_.width) {
    row.fail(fmt::format(
        "expected {} cells separated by {}, as in the first row, and found {} in {}", head_.width,
        describe_delimiter(head_.delimiter), row.width(), quote(row.row_text())));
  }
  const auto cell = [&](std::size_t i) { return i < row.cells().size() ? row.cells()[i] : ""; };
  for (std::size_t i = 0; i < head_.width; ++i) {
    if (i == head_.id_column || surveys_[i].is_word) continue;
    const std::optional<Number> value = value_of(cell(i));
    if (!value)
      row.fail(i, fmt::format("{} is not a number, as most of its column is", quote(cell(i))));
    values_[i] = *value;
  }
  for (std::size_t i = 0; i < head_.width; ++i) {
    Survey& seen = surveys_[i];
    if (i == head_.id_column || seen.is_prose) continue;
    if (seen.is_word) {
      if (!is_missing(cell(i)) && !seen.labels.contains(cell(i))) seen.labels.emplace(cell(i), 0);
      seen.is_prose = seen.labels.size() > kMostLabels || cell(i).size() > kLongestLabel;
      continue;
    }
    const Number value = values_[i];
    const bool is_whole = value == std::floor(value) && std::abs(value) <= INT64_MAX;
    seen.has_value |= !std::isnan(value);
    seen.fits_int64 &= is_whole;
    seen.fits_float32 &=
        !(std::abs(value) > 1 << std::numeric_limits<float>::digits) || std::isinf(value);
  }
}

// With a header, a run such as f0, f1, f2 is one column. With none, all numbers are.
std::vector<Feature> FeaturePlan::group_cells(const NoticeHandler& notify) const {
  const std::vector<std::string>& names = head_.names;
  std::vector<Feature> groups;
  const auto is_numeric = [&](const Feature& group) { return !surveys_[group.cells[0]].is_word; };
  for (std::size_t i = 0; i < head_.width; ++i) {
    const Survey& seen = surveys_[i];
    if (i == head_.id_column ||
        (!names.empty() && ((i == 0 && names[0].empty()) || names[i] == kPandasIndex)))
      continue;  // row numbers
    if (seen.is_prose || !(seen.is_word || seen.has_value)) {
      notify(fmt::format("column {} is not imported, since it holds {}",
                         names.empty() ? std::to_string(i + 1) : quote(names[i]),
                         seen.is_prose ? "free text, and the store keeps numbers" : "no value"));
      continue;
    }
    const auto group = std::ranges::find_if(groups, [&](const Feature& other) {
      return !seen.is_word && is_numeric(other) &&
             (names.empty() ||
              (other.cells.back() == i - 1 && continues_run(names[i - 1], names[i])));
    });
    if (group == groups.end()) {
      groups.emplace_back().cells = {i};
      groups.back().column.name = !names.empty() ? names[i] : seen.is_word ? "y" : "x";
      continue;
    }
    group->cells.push_back(i);
    const std::string stem = names.empty() ? "" : stem_and_number(names[i]).first;
    group->column.name = stem.empty() ? "x" : stem;
  }
  return groups;
}

ValueType FeaturePlan::type_of(const Feature& feature) const {
  const auto all = [&](bool Survey::* fits) {
    return std::ranges::all_of(feature.cells,
                               [&](std::size_t cell) { return surveys_[cell].*fits; });
  };
  if (all(&Survey::fits_int64) && (feature.cells.size() == 1 || !all(&Survey::fits_float32)))
    return ValueType::kInt64;
  return all(&Survey::fits_float32) ? ValueType::kFloat32 : ValueType::kFloat64;
}

std::vector<Feature> FeaturePlan::features(int type, const NoticeHandler& notify) {
  std::vector<Feature> all;
  std::set<std::string> taken;
  const auto add = [&](Feature feature, const std::string& name, ValueType value_type) {
    feature.column.name = usable_name(name, feature.cells[0], taken);
    feature.column.value_type = value_type;
    feature.column.width = std::ssize(feature.cells);
    feature.column.type = type;
    feature.offset = all.empty() ? 0 : all.back().offset + all.back().column.row_bytes();
    all.push_back(std::move(feature));
  };
  for (const Feature& group : group_cells(notify)) {
    Labels& labels = surveys_[group.cells[0]].labels;
    if (simplified(group.column.name) == "split" && !labels.empty() &&
        labels.size() <= kMostSplits) {
      Feature mask = group;
      mask.column.is_boolean = true;
      for (const auto& [label, number] : labels) {
        mask.mask_of = label;
        add(mask, label + "_mask", ValueType::kUint8);
      }
      continue;
    }
    add(group, group.column.name, type_of(group));
    std::size_t next = 0;
    for (auto& [label, number] : labels) number = next++;
    if (!labels.empty())
      notify(fmt::format("in {}, {}", quote(all.back().column.name), describe_sorted(labels)));
  }
  return all;
}

void FeaturePlan::encode(const Feature& feature, std::span<const std::string> cells,
                         std::byte* into) const {
  for (const std::size_t i : feature.cells) {
    const Labels& labels = surveys_[i].labels;
    Number value = -1;
    if (feature.mask_of) {
      value = cells[i] == *feature.mask_of ? 1 : 0;
    } else if (!surveys_[i].is_word) {
      value = value_of(cells[i]).value();
    } else if (const auto label = labels.find(cells[i]); label != labels.end()) {
      value = static_cast<Number>(label->second);
    }
    store_value(value, feature.column.value_type, into);
    into += size_of(feature.column.value_type);
  }
}

}  // namespace edgeloam::storage
