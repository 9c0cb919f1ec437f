#include "storage/import/columns/feature_plan.h"

#include <algorithm>
#include <array>
#include <set>

#include "storage/base/fail.h"
#include "storage/delta/finer_times.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

bool is_label_name(const std::string& name) {
  return std::ranges::count(
             std::array{"y", "label", "labels", "class", "target", "nodelabel", "edgelabel"},
             simplified(name)) != 0;
}

// What the columns of a feature hold, taken together.
struct Values {
  Values(const StagedTable& table, std::span<const std::size_t> fields) {
    for (const std::size_t field : fields) {
      const Survey& seen = table.surveys()[field];
      width += static_cast<std::int64_t>(seen.format.width);
      has_null |= seen.has_null;
      if (seen.format.kind == CellKind::kUntyped) continue;
      if (first == nullptr) first = &seen;
      are_integers &= is_integer(seen.format.value_type);
      are_whole &= seen.are_whole;
      are_floats &= seen.are_floats;
      loses_digits |= seen.loses_digits;
      least = std::min(least, seen.least);
      most = std::max(most, seen.most);
    }
  }

  const Survey* first = nullptr;  // with a value
  std::int64_t width = 0;
  bool has_null = false;
  bool are_integers = true;
  bool are_whole = true;
  bool are_floats = true;
  bool loses_digits = false;
  double least = INFINITY;
  double most = -INFINITY;
};

void notify(const FeatureSource& source, const Diagnostic& text) {
  if (source.on_notice && !source.table.chunks().empty())
    source.on_notice(
        diagnostic("{}: {}", source.table.origin(source.table.chunks()[0]).name, text));
}

void notice_rounding(const FeatureSource& source, const Column& column) {
  notify(
      source,
      diagnostic(
          "the values of {} are rounded to {}, and have more digits than that; {} chooses a type",
          quote(column.name), to_string(column.value_type), option(&ImportOptions::column_types)));
}

// One column keeps every value as it is. Several are a model's features, and so of float32.
ValueType number_type(const Values& values) {
  const CellFormat& format = values.first->format;
  if (format.is_list && std::cmp_equal(format.width, values.width)) return format.value_type;
  const ValueType integers = values.most >= 0x1p63 && format.value_type == ValueType::kUint64
                                 ? ValueType::kUint64
                                 : ValueType::kInt64;
  if (values.width == 1)
    return values.are_integers ? integers
           : values.are_floats ? ValueType::kFloat32
                               : ValueType::kFloat64;
  if (values.are_floats || std::max(-values.least, values.most) <= kExactInFloat)
    return ValueType::kFloat32;
  return values.are_whole && !values.has_null && std::max(-values.least, values.most) < 0x1p63
             ? integers
             : ValueType::kFloat64;
}

// Among labels, -1 says "none" already.
bool needs_lowest(const Column& column, const Values& values) {
  return values.least < (is_label_name(column.name) ? -1 : 0);
}

Column typed(Column column, const Values& values, const ColumnType& asked) {
  column.width = values.width;
  if (values.first == nullptr) return column;
  const Survey& first = *values.first;
  if (first.format.kind == CellKind::kTime) {
    column.time_digits = first.format.time_digits;
    return with_kind(column, ColumnKind::kTime);
  }
  if (first.format.is_text()) {
    const bool is_text = first.is_prose && !first.format.is_category;
    return with_kind(column, asked.text == TextKind::kWord ? asked.kind
                             : is_text                     ? ColumnKind::kText
                                                           : ColumnKind::kCategory);
  }
  const bool is_mask = is_mask_name(column.name) && values.width == 1 && values.are_whole &&
                       values.least >= 0 && values.most <= 1;
  column.is_boolean = !asked.value_type && asked.text != TextKind::kNumber &&
                      (is_mask || (first.format.kind == CellKind::kBoolean &&
                                   std::cmp_equal(first.format.width, values.width)));
  column.value_type =
      column.is_boolean ? ValueType::kUint8 : asked.value_type.value_or(number_type(values));
  // Labels need room for -1.
  if (column.is_boolean && is_label_name(column.name) && values.width == 1 &&
      asked.text != TextKind::kBoolean) {
    column.is_boolean = false;
    column.value_type = ValueType::kInt64;
  }
  if (first.format.is_list && values.width == 1) column.shape = {1};
  if (values.width == 1 && column.value_type < ValueType::kUint8) {
    column.missing = needs_lowest(column, values) ? Missing::kLowest : Missing::kMinusOne;
  } else if (values.width == 1 && !is_integer(column.value_type) && !asked.value_type) {
    column.missing = Missing::kNan;
  } else {
    column.missing = missing_of_array(column);
  }
  return column;
}

void notice_surprises(const FeatureSource& source, const Column& column, const Survey& seen) {
  constexpr std::size_t kMostListed = 8;
  if (column.is_boolean && seen.has_null && !is_mask_name(column.name)) {
    notify(
        source,
        diagnostic("the nulls of {} are delivered as false; with the type int8 in {} they are -1",
                   quote(column.name), option(&ImportOptions::column_types)));
  }
  if (column.of_edges && simplified(column.name) == "weight") {
    notify(source, diagnostic("{} is kept as a column, which ranks and samples ignore; {} makes it "
                              "the edges' weights",
                              quote(column.name), option(&ImportOptions::weight_column)));
  }
  if (!seen.gap_word.empty()) {
    notify(source,
           diagnostic("in {}, {} is taken for a missing value; {} can say that the column is text "
                      "or a category",
                      quote(column.name), seen.gap_word, option(&ImportOptions::column_types)));
  }
  if (!seen.words.empty() && std::ranges::all_of(seen.words, is_local_date)) {
    return notify(source, fmt::format("{} holds words, since a date such as {} could be read in "
                                      "two ways: write it as 2024-01-31",
                                      quote(column.name), quote(*seen.words.begin())));
  }
  // A typed table has said that these are words.
  if (column.kind != ColumnKind::kCategory || seen.is_prose ||
      !source.table.origin(source.table.chunks()[0]).has_lines)
    return;
  std::string list;
  std::size_t code = 0;
  for (auto word = seen.words.begin(); word != seen.words.end() && code < kMostListed;
       ++word, ++code)
    list += fmt::format("{} {} {}", code == 0 ? "" : ",", code, quote(*word));
  notify(source,
         fmt::format("in {}, the {} labels are numbered in sorted order:{}{}", quote(column.name),
                     seen.words.size(), list, code < seen.words.size() ? ", ..." : ""));
}

class Planner {
 public:
  Planner(const FeatureSource& source, const Column& owner, const Schema& schema)
      : source_(source), surveys_(source.table.surveys()), owner_(owner), schema_(schema) {}

  std::vector<Feature> plan() {
    for (Feature& group : group_fields()) {
      const Survey& seen = surveys_[group.fields[0]];
      const ColumnType asked = source_.typer.type_of(seen.name);
      constexpr std::size_t kMostSplits = 16;
      if (!owner_.of_edges && simplified(seen.name) == "split" &&
          asked.text == TextKind::kUnknown && seen.format.is_text() && !seen.is_prose &&
          seen.words.size() <= kMostSplits && !is_stored(seen.name)) {
        add_masks(group);
        continue;
      }
      const Values values(source_.table, group.fields);
      group.column.name = usable_name(group.column, seen.format.number);
      group.column = typed(group.column, values, asked);
      const bool is_new = column_like(schema_, group.column) == nullptr;
      if (is_new && values.first == nullptr) {
        notify(source_, fmt::format("the column {} is not imported{}, since it holds no value",
                                    quote(seen.name),
                                    owner_.of_edges && schema_.edge_types.size() > 1
                                        ? " for " + edge_type_name(schema_, owner_.type)
                                        : ""));
        continue;
      }
      if (is_new) notice_surprises(source_, group.column, seen);
      if (is_new && values.loses_digits && group.column.value_type == ValueType::kFloat32 &&
          !asked.value_type)
        notice_rounding(source_, group.column);
      features_.push_back(std::move(group));
    }
    return std::move(features_);
  }

 private:
  bool is_stored(const std::string& name) const {
    return column_like(schema_, {.name = name, .of_edges = owner_.of_edges, .type = owner_.type}) !=
           nullptr;
  }

  // A run such as f0, f1, f2 is one column, unless the user or the store names its members.
  std::vector<Feature> group_fields() const {
    std::vector<Feature> groups;
    std::map<std::pair<std::string, std::int64_t>, std::size_t> continued_by;
    for (std::size_t field = 0; field < surveys_.size(); ++field) {
      const Survey& seen = surveys_[field];
      const auto [stem, number] = stem_and_number(seen.name);
      const bool may_join = number && !seen.format.is_list &&
                            (seen.holds_numbers() || seen.format.kind == CellKind::kUntyped) &&
                            !source_.typer.names(seen.name) && !is_stored(seen.name);
      const auto run =
          may_join ? continued_by.extract({stem, *number}) : decltype(continued_by)::node_type();
      if (run) {
        groups[run.mapped()].fields.push_back(field);
        groups[run.mapped()].column.name = stem.empty() ? "x" : stem;
      } else {
        groups.push_back({owner_, {field}});
        // A part of a vector that the store has is refused later, for its width.
        const Column* whole =
            may_join ? column_like(schema_,
                                   {.name = stem, .of_edges = owner_.of_edges, .type = owner_.type})
                     : nullptr;
        groups.back().column.name = whole != nullptr && whole->width > 1 ? stem : seen.name;
      }
      if (may_join) continued_by[{stem, *number + 1}] = run ? run.mapped() : groups.size() - 1;
    }
    return groups;
  }

  // Lists of columns are separated by commas, and a header may repeat a name or lack one.
  std::string usable_name(Column column, std::size_t number) {
    std::string& name = column.name;
    std::ranges::replace(name, ',', '_');
    if (name.starts_with("__index_level_")) name = "index";
    if (!id_fault(name).empty()) name = fmt::format("column_{}", number);
    const auto clashes = [&](const Column& other) {
      return other.name == name && other.of_edges != column.of_edges &&
             column_type_name(schema_, other) == column_type_name(schema_, column);
    };
    if (value_shown_by(schema_, column) != EdgeValue::kNone ||
        std::ranges::any_of(schema_.columns, clashes))
      name.insert(0, clash_prefix(column.of_edges));
    while (!taken_.insert(name).second) name += fmt::format("_{}", number);
    return name;
  }

  // A vertex that moves to another split leaves its old one.
  void add_masks(Feature mask) {
    std::set<std::string, std::less<>> words = surveys_[mask.fields[0]].words;
    for (const char* usual : {"train", "valid", "val", "validation", "dev", "test"}) {
      if (is_stored(fmt::format("{}_mask", usual))) words.emplace(usual);
    }
    words.insert(source_.splits.begin(), source_.splits.end());
    mask.column.is_boolean = true;
    mask.column.value_type = ValueType::kUint8;
    for (const std::string& word : words) {
      mask.mask_of = word;
      mask.column.name = word + "_mask";
      mask.column.name = usable_name(mask.column, surveys_[mask.fields[0]].format.number);
      features_.push_back(mask);
    }
  }

  const FeatureSource& source_;
  const std::deque<Survey>& surveys_;
  const Column& owner_;
  const Schema& schema_;
  std::set<std::string> taken_;
  std::vector<Feature> features_;
};

}  // namespace

const Column* column_like(const Schema& schema, const Column& column) {
  const auto found = std::ranges::find_if(schema.columns, [&](const Column& other) {
    return other.name == column.name && other.of_edges == column.of_edges &&
           other.type == column.type;
  });
  return found != schema.columns.end() ? &*found : nullptr;
}

Missing missing_of_array(const Column& column) {
  if (!is_label_name(column.name) || column.stored_as) return Missing::kZero;
  return column.value_type < ValueType::kUint8 ? Missing::kMinusOne
         : is_integer(column.value_type)       ? Missing::kZero
                                               : Missing::kNan;
}

std::string describe_values(const Column& column) {
  if (column.kind != ColumnKind::kNumber) return std::string(choice_of(column.kind).names[0]);
  return fmt::format("{} {}{}", column.width,
                     column.is_boolean ? "boolean" : to_string(column.value_type),
                     column.stored_as ? " stored as " + to_string(*column.stored_as) : "");
}

std::vector<Feature> plan_features(const FeatureSource& source, const Column& owner,
                                   const Schema& schema) {
  return Planner(source, owner, schema).plan();
}

Feature plan_one_feature(const FeatureSource& source, const Column& named,
                         const ColumnType& asked) {
  const std::deque<Survey>& surveys = source.table.surveys();
  Feature feature;
  for (const Survey& seen : surveys) {
    feature.fields.push_back(feature.fields.size());
    if (surveys.size() == 1 || seen.holds_numbers() || seen.format.kind == CellKind::kUntyped)
      continue;
    fail(ErrorCode::kBadInput,
         "{}: its column {} holds no numbers, so it is no part of a vector: choose with {}",
         source.table.origin(source.table.chunks()[0]).name, seen.format.number,
         option(&ColumnOptions::value_columns));
  }
  const Values values(source.table, feature.fields);
  feature.column = typed(named, values, asked);
  if (values.first == nullptr)
    feature.column.value_type = asked.value_type.value_or(ValueType::kFloat32);
  if (values.loses_digits && feature.column.value_type == ValueType::kFloat32 &&
      !asked.value_type) {
    notify(
        source,
        diagnostic(
            "the values are rounded to float32, and have more digits than that; {} chooses a type",
            option(&ColumnOptions::value_type)));
  }
  if (values.first != nullptr) notice_surprises(source, feature.column, *values.first);
  return feature;
}

std::optional<SchemaChange> room_for(const FeatureSource& source, const Feature& feature,
                                     const Schema& schema) {
  const Column& wanted = feature.column;
  const Column* stored = column_like(schema, wanted);
  SchemaChange change = conversion_of(schema, wanted);
  if (stored == nullptr) {
    change.action = SchemaAction::kAdd;
    change.of_edges = wanted.of_edges;
    change.kind = wanted.kind;
    change.time_digits = wanted.time_digits;
    change.is_boolean = wanted.is_boolean;
    change.value_type = wanted.value_type;
    change.missing = wanted.missing;
    change.shape = wanted.width > 1 ? std::vector{wanted.width} : wanted.shape;
    return change;
  }
  const Values values(source.table, feature.fields);
  if (values.first == nullptr || feature.mask_of) return std::nullopt;
  if (stored->has_words() ? !wanted.has_words()
                          : stored->kind != wanted.kind || stored->width != wanted.width) {
    fail(ErrorCode::kBadInput,
         "{}: the column {} holds {}, and the store's holds {}; {} can skip it, or say how to read "
         "it",
         source.table.origin(source.table.chunks()[0]).name, quote(wanted.name),
         describe_values(wanted), describe_values(*stored), option(&ImportOptions::column_types));
  }
  const SchemaChange nothing = change;
  if (wanted.time_digits > stored->time_digits) {
    change.time_digits = wanted.time_digits;
    notify(source, fmt::format("the times of {} now have {} decimals, so the integers that a model "
                               "gets for them are scaled",
                               quote(wanted.name), wanted.time_digits));
  }
  const bool is_chosen = source.typer.type_of(values.first->name).value_type || stored->stored_as;
  const bool may_widen = stored->kind == ColumnKind::kNumber && stored->width == 1 &&
                         !stored->is_boolean && !is_chosen;
  if (may_widen && (is_integer(stored->value_type)
                        ? !values.are_whole
                        : stored->value_type == ValueType::kFloat32 && !values.are_floats)) {
    change.value_type = ValueType::kFloat64;
    notify(source, fmt::format("the column {} becomes float64, since {} cannot hold its new values",
                               quote(wanted.name), to_string(stored->value_type)));
  } else if (stored->kind == ColumnKind::kNumber && stored->missing == Missing::kMinusOne &&
             needs_lowest(*stored, values)) {
    change.missing = Missing::kLowest;
    notify(
        source,
        fmt::format(
            "{} now has negative values, so a missing one is the lowest integer, and no longer -1",
            quote(wanted.name)));
  } else if (stored->value_type == ValueType::kFloat32 && values.loses_digits && !is_chosen) {
    notice_rounding(source, *stored);
  }
  return change != nothing ? std::optional(change) : std::nullopt;
}

}  // namespace edgeloam::storage
