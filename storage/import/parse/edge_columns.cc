// Gives each column of an edge table its role. What the options say always wins over a guess. Where
// the first row could be a header or an edge, a notice says which it was taken for.
#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/parse/annotated_header.h"
#include "storage/import/parse/evident_ends.h"
#include "storage/import/parse/folder_keys.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {
namespace {

using Row = TableHead::Row;

class ColumnChooser {
 public:
  ColumnChooser(TableHead head, const EdgeFile& file, const ImportOptions& options,
                const ParsedInput& input, RowLayout& layout)
      : head_(std::move(head)),
        first_(head_.first),
        file_(file),
        told_(options),
        input_(input),
        layout_(layout) {
    if (!head_.origin.has_lines) told_.header = true;
  }

  bool choose() {
    refuse_other_files();
    if (told_.header != false) annotations_ = take_annotations(head_.first);
    if (annotations_ && annotations_->has_end()) take_roles(*annotations_);
    if (const records::Recipe* recipe = input_.recipe_for(file_)) follow(*recipe);
    choose_data_columns();
    const std::vector<std::size_t> free = free_columns();
    const auto named = told_.header != false ? named_ends(free) : std::nullopt;
    choose_ends(named, free);
    const bool is_numbered = told_.header != false && first_.size() > 2 && head_.is_index(0);
    const bool header = has_header(named || (is_numbered && told_.source_column.empty()));
    if (!named) require_evident(header, free);
    if (header) choose_other_columns();
    choose_id_rules(header);
    notice_packed_dates();
    write_recipe(header, named.has_value());
    return header;
  }

 private:
  std::string name_of(std::size_t column) const {
    return column < first_.size() ? simplified(first_[column]) : "";
  }
  void notify(const Diagnostic& text) const { head_.notify(told_.on_notice, text); }

  void refuse_other_files() const {
    if (!told_.source_column.empty()) return;
    if (first_.size() == 3 && (first_[0] == "+" || first_[0] == "-"))
      head_.refuse(diagnostic("{} is an edit, which is for apply; or give {}", head_.first_text,
                              end_options()));
    if (name_of(0) == "head" && name_of(1) == "relation" && name_of(2) == "tail" &&
        told_.type_column.empty() && input_.recipe_for(file_) == nullptr) {
      head_.refuse(diagnostic("{} heads triples: pass {}, or {}", head_.first_text,
                              option(&ImportOptions::format, FileFormat::kTriples), end_options()));
    }
  }

  void take_roles(const Annotations& roles) {
    const auto give = [](std::string& choice, std::size_t column) {
      if (choice.empty()) choice = std::to_string(column + 1);
    };
    told_.header = true;
    if (!roles.source || !roles.target) {
      if (!told_.source_column.empty() && !told_.target_column.empty()) return;
      head_.refuse(diagnostic("{} marks only one end of the edges: give {}", head_.first_text,
                              end_options()));
    }
    give(told_.source_column, roles.source->column);
    give(told_.target_column, roles.target->column);
    if (roles.relation && file_.relation.empty()) give(told_.type_column, *roles.relation);
    layout_.declared_kinds = roles.kinds;
    const auto space_of = [&](const std::string& choice) {
      return named_column(choice) == roles.source->column ? roles.source->space
                                                          : roles.target->space;
    };
    if (!file_.relation.empty() || (roles.source->space.empty() && roles.target->space.empty()))
      return;
    layout_.source_type = space_of(told_.source_column);
    layout_.target_type = space_of(told_.target_column);
    if (told_.type_column.empty()) layout_.relation = "to";
  }

  bool has_name(const std::string& choice) const {
    return is_column_name(choice) && chosen_column(choice, first_);
  }

  // By name where the file has the names, and else by place where it is as wide.
  void follow(const records::Recipe& recipe) {
    const bool by_name =
        told_.header != false && has_name(recipe.source) && has_name(recipe.target);
    const bool is_named = by_name || (told_.header != false && named_ends(free_columns()));
    const bool had_names = is_column_name(recipe.source);
    const bool is_values =
        told_.header == false ||
        (!told_.header && std::ranges::any_of(first_, [&](const std::string& cell) {
          return is_number(cell) || input_.is_known_id(cell);
        }));
    const bool is_as_wide = recipe.width == 0 || std::cmp_equal(recipe.width, first_.size());
    const bool by_place = is_as_wide && (had_names ? is_values && !is_named : true);
    const auto remembered = [&](const std::string& choice, std::size_t role) -> std::string {
      if (told_.header != false && has_name(choice)) return choice;
      const int place = role < recipe.places.size() ? recipe.places[role] : 0;
      return by_place && place != 0 && std::cmp_less_equal(place, first_.size())
                 ? std::to_string(place)
                 : "";
    };
    const auto is_header = [&] {
      return told_.header || is_text_above_values() ||
             std::ranges::any_of(first_, [&](const std::string& cell) {
               return simplified(cell).find(simplified(recipe.source)) != std::string::npos;
             });
    };
    if (told_.source_column.empty() && told_.target_column.empty()) {
      if (by_name || (by_place && !is_named && !recipe.source.empty())) {
        told_.source_column = remembered(recipe.source, 0);
        told_.target_column = remembered(recipe.target, 1);
      } else if (!is_named &&
                 (!recipe.has_usual_ends || (had_names && !is_values && is_header()))) {
        head_.refuse(diagnostic(
            "the store's edges run from the column {} to {}, which {} lacks: give {}",
            quote(recipe.source), quote(recipe.target), head_.first_text, end_options()));
      }
    }
    const auto follow_role = [&](std::string ImportOptions::* role, const std::string& choice,
                                 std::size_t number) {
      if (!(told_.*role).empty() || choice.empty()) return;
      told_.*role = remembered(choice, number);
      if (!(told_.*role).empty()) return;
      const Diagnostic cause = diagnostic("the import had the column {} as {}, and {} lacks it",
                                          quote(choice), option(role), head_.first_text);
      const bool is_weight = role == &ImportOptions::weight_column;
      if (first_.size() > 2 || !is_weight)
        head_.refuse(diagnostic("{}: say which takes its place", cause));
      notify(diagnostic("{}, so these edges weigh 1", cause));
    };
    follow_role(&ImportOptions::weight_column, recipe.weight, 2);
    follow_role(&ImportOptions::time_column, recipe.time, 3);
    if (file_.relation.empty()) follow_role(&ImportOptions::type_column, recipe.relation, 4);
    told_.column_types.insert(recipe.column_types.begin(), recipe.column_types.end());
  }

  std::size_t named_column(const std::string& choice) const {
    if (told_.header == false && is_column_name(choice))
      fail(ErrorCode::kInvalidArgument, "with no header, give column {} by its number",
           quote(choice));
    const std::optional<std::size_t> found = chosen_column(choice, first_);
    if (!found)
      head_.refuse(fmt::format("the header {} has no column {}{}", head_.first_text, quote(choice),
                               folder_key_hint(file_.path, choice)));
    return *found;
  }

  // Edges with no time are admitted at any time, which would leak the future into training.
  void refuse_other_time() const {
    for (const std::string& name : first_) {
      const std::string word = simplified(name);
      if ((word == "ts" || word.ends_with("time") || word.ends_with("timestamp") ||
           word.ends_with("date") || name.ends_with("_at")) &&
          !told_.column_types.contains(name)) {
        head_.refuse(
            diagnostic("there is no column {}, but there is {}: name that in {} for this "
                       "relation, or give it a type in {}",
                       quote(told_.time_column), quote(name), option(&ImportOptions::time_column),
                       option(&ImportOptions::column_types)));
      }
    }
  }

  void choose_data_columns() {
    const auto choose = [&](const std::string& choice) -> std::optional<std::size_t> {
      if (!file_.relation.empty() && is_column_name(choice) && !chosen_column(choice, first_)) {
        notify(fmt::format("there is no column {}, so this relation goes without", quote(choice)));
        return std::nullopt;
      }
      return choice.empty() ? std::nullopt : std::optional(named_column(choice));
    };
    layout_.weight_column = choose(told_.weight_column);
    layout_.time_column = choose(told_.time_column);
    if (!layout_.time_column && !told_.time_column.empty()) refuse_other_time();
    layout_.type_column = choose(told_.type_column);
    layout_.id_column = choose(told_.edge_id_column);
    if (told_.header == false) return;
    const std::size_t gephi = std::ranges::find(first_, "type", simplified) - first_.begin();
    const std::vector<std::string_view> directions = head_.values(gephi);
    if (gephi < first_.size() && !layout_.holds_data(gephi) && !directions.empty() &&
        std::ranges::all_of(
            directions, [](auto cell) { return says_undirected(cell).has_value(); }))
      layout_.direction_column = gephi;
    const auto exported = std::ranges::find(first_, simplified(kEdgeIdHeader), simplified);
    if (layout_.id_column || exported == first_.end()) return;
    if (input_.store) {
      notify(
          fmt::format("appended edges get new ids, and not those of the column {}", kEdgeIdHeader));
    } else {
      layout_.id_column = exported - first_.begin();
    }
  }

  // One that the user has given a type is not meant as an end, unless too few are left.
  std::vector<std::size_t> free_columns() const {
    std::vector<std::size_t> free;
    const bool may_be_header =
        told_.header != false && (first_.size() > 2 || !head_.origin.has_lines);
    for (std::size_t column = 0; column < first_.size(); ++column) {
      if (!layout_.holds_data(column) && !(may_be_header && head_.is_index(column)))
        free.push_back(column);
    }
    std::vector<std::size_t> untyped = free;
    std::erase_if(untyped,
                  [&](std::size_t column) { return told_.column_types.contains(first_[column]); });
    return untyped.size() >= 2 ? untyped : free;
  }

  // Those that are named after the file's two vertex types, or else have the usual names.
  std::optional<Columns> named_ends(std::span<const std::size_t> free) const {
    const auto column_of = [&](const std::string& type) -> std::size_t {
      return std::ranges::find_if(first_,
                                  [&](const std::string& cell) {
                                    return simplified(cell) == simplified(type) ||
                                           simplified(cell) == simplified(type).append("id");
                                  }) -
             first_.begin();
    };
    const Columns typed(column_of(file_.source_type), column_of(file_.target_type));
    if (!file_.source_type.empty() && typed.first != typed.second &&
        std::max(typed.first, typed.second) < first_.size())
      return typed;
    const auto usual = usual_columns(first_, free.empty() || !head_.is_index(0) ? 0 : free[0]);
    // In a table of payments, "source" may be a channel and "target" a label.
    if (usual && (first_.size() == 2 ||
                  (head_.may_hold_ids(usual->first) && head_.may_hold_ids(usual->second))))
      return usual;
    return paired_columns(head_, free);
  }

  void choose_ends(std::optional<Columns> named, std::span<const std::size_t> free) {
    const std::string& source = told_.source_column;
    const std::string& target = told_.target_column;
    std::vector<std::size_t> first_two(free.begin(), free.end());
    for (std::size_t more = first_.size(); first_two.size() < 2; ++more) {
      if (!layout_.holds_data(more)) first_two.push_back(more);
    }
    const Columns defaults = named.value_or(Columns(first_two[0], first_two[1]));
    layout_.source_column = source.empty() ? defaults.first : named_column(source);
    layout_.target_column = target.empty() ? defaults.second : named_column(target);
    const std::string& name = head_.origin.name;
    if (layout_.source_column == layout_.target_column) {
      fail(ErrorCode::kInvalidArgument,
           "column {} of {} would be both the source and the target: give {} two columns",
           layout_.source_column + 1, name, end_options());
    }
    if (layout_.holds_data(layout_.source_column) || layout_.holds_data(layout_.target_column)) {
      fail(ErrorCode::kInvalidArgument,
           "columns {} and {} of {} are the source and the target, so neither can be the weight, "
           "the time, the type or the edge id",
           layout_.source_column + 1, layout_.target_column + 1, name);
    }
    std::vector<std::size_t> plain;
    for (std::size_t column = 0; plain.size() < 2; ++column) {
      if (!layout_.holds_data(column)) plain.push_back(column);
    }
    are_first_two_ = layout_.source_column == plain[0] && layout_.target_column == plain[1];
    if ((source.empty() && defaults.first != plain[0]) ||
        (target.empty() && defaults.second != plain[1])) {
      notify(diagnostic("edges run from column {} to column {}; {} choose others",
                        layout_.source_column + 1, layout_.target_column + 1, end_options()));
    }
  }

  void require_evident(bool header, std::span<const std::size_t> free) const {
    if (told_.format == FileFormat::kEdgeList ||
        !(told_.source_column.empty() || told_.target_column.empty()))
      return;
    header ? require_evident_names(head_, free)
           : require_evident_rows(head_, free, layout_.delimiter);
  }

  bool has_header(bool usual_names) const {
    if (told_.header) return *told_.header;
    const std::array choices{told_.source_column, told_.target_column,
                             layout_.weight_column ? told_.weight_column : "",
                             layout_.time_column ? told_.time_column : "", told_.type_column};
    if (usual_names || layout_.direction_column || std::ranges::any_of(choices, is_column_name) ||
        (layout_.id_column &&
         (told_.edge_id_column.empty() || is_column_name(told_.edge_id_column))))
      return true;
    if (const auto time = layout_.time_column; time && *time < first_.size()) {
      if (parse_time(first_[*time], has_decimal_commas(layout_.delimiter))) return false;
      if (!head_.sample.empty() && first_[*time].find_first_of("0123456789") != 0 &&
          std::ranges::none_of(first_, is_number))
        return true;
    }
    if (std::max(layout_.source_column, layout_.target_column) >= first_.size() ||
        std::ranges::any_of(first_, is_number) ||
        (recurs(head_, layout_.source_column) && recurs(head_, layout_.target_column)) ||
        input_.is_known_id(first_[layout_.source_column]) ||
        input_.is_known_id(first_[layout_.target_column]))
      return false;
    const bool header = is_text_above_values();
    notify(guessed_header(head_, header));
    return header;
  }

  bool is_text_above_values() const {
    const auto is_value = [](std::string_view cell) { return is_number(cell) || parse_time(cell); };
    for (std::size_t column = 0; column < first_.size() && !head_.sample.empty(); ++column) {
      const std::vector<std::string_view> cells = head_.values(column);
      if (!is_gap(first_[column]) && !is_value(first_[column]) && head_.sample[0] != first_ &&
          !cells.empty() && std::ranges::all_of(cells, is_value))
        return true;
    }
    return false;
  }

  void choose_other_columns() {
    layout_.names = first_;
    layout_.end_names = {name_of(layout_.source_column), name_of(layout_.target_column)};
    for (std::size_t column = 0; column < first_.size(); ++column) {
      const bool is_ignored =
          annotations_ && std::ranges::count(annotations_->ignored, column) != 0;
      if (column != layout_.source_column && column != layout_.target_column &&
          !layout_.holds_data(column) && !is_ignored && !head_.has_row_numbers(column) &&
          first_[column] != kEdgeIdHeader)
        layout_.other_columns.push_back(column);
    }
  }

  void choose_id_rules(bool header) {
    const auto rule_of = [&](std::size_t column) {
      std::vector<std::string_view> cells = head_.values(column);
      if (!header && column < first_.size()) cells.emplace_back(first_[column]);
      const auto said = told_.column_types.find(
          header && column < first_.size() ? first_[column] : std::to_string(column + 1));
      const bool is_text = said != told_.column_types.end() && said->second == "text";
      return IdRule::of(cells, is_text || (column < head_.formats.size() &&
                                           head_.formats[column].kind != CellKind::kUntyped));
    };
    layout_.source_rule = rule_of(layout_.source_column);
    layout_.target_rule = rule_of(layout_.target_column);
  }

  // Such times keep their order, but no date can be compared with them.
  void notice_packed_dates() const {
    for (const std::string_view time : head_.values(layout_.time_column.value_or(SIZE_MAX))) {
      if (time.size() == 8 && (time.starts_with("19") || time.starts_with("20")) &&
          parse_time(fmt::format("{}-{}-{}", time.substr(0, 4), time.substr(4, 2), time.substr(6))))
        return notify(fmt::format(
            "a time such as {} is read as a number; a date is written 2024-01-31", time));
    }
  }

  void write_recipe(bool header, bool has_named_ends) {
    records::Recipe& recipe = layout_.recipe;
    const auto choice = [&](std::optional<std::size_t> column) {
      recipe.places.push_back(column ? static_cast<int>(*column) + 1 : 0);
      if (!column) return std::string();
      return header && *column < first_.size() && is_column_name(first_[*column])
                 ? first_[*column]
                 : std::to_string(*column + 1);
    };
    recipe.source = choice(layout_.source_column);
    recipe.target = choice(layout_.target_column);
    recipe.weight = choice(layout_.weight_column);
    recipe.time = choice(layout_.time_column);
    recipe.relation = choice(layout_.type_column);
    recipe.has_usual_ends = are_first_two_ || (has_named_ends && told_.source_column.empty() &&
                                               layout_.source_column < layout_.target_column);
    recipe.width = static_cast<int>(first_.size());
    recipe.column_types = told_.column_types;
  }

  TableHead head_;
  const Row& first_;
  const EdgeFile& file_;
  ImportOptions told_;
  const ParsedInput& input_;
  RowLayout& layout_;
  std::optional<Annotations> annotations_;
  bool are_first_two_ = false;
};

}  // namespace

bool choose_edge_columns(TableHead head, const EdgeFile& file, const ImportOptions& options,
                         const ParsedInput& input, RowLayout& layout) {
  return ColumnChooser(std::move(head), file, options, input, layout).choose();
}

bool recurs(const TableHead& head, std::size_t column) {
  return column < head.first.size() &&
         std::ranges::any_of(
             head.sample,
             [&](const Row& row) {
               return row != head.first && std::ranges::find(row, head.first[column]) != row.end();
             });
}

Diagnostic guessed_header(const TableHead& head, bool is_header) {
  return diagnostic("took {} for {}, pass {}", head.first_text,
                    is_header ? "a header; if it is an edge" : "an edge; if it is a header",
                    option(&ImportOptions::header, !is_header));
}

std::optional<bool> says_undirected(std::string_view direction) {
  const std::string word = simplified(direction);
  if (word == "directed") return false;
  return word == "undirected" || word == "mutual" ? std::optional(true) : std::nullopt;
}

Diagnostic end_options() {
  return diagnostic("{} and {}", option(&ImportOptions::source_column),
                    option(&ImportOptions::target_column));
}

}  // namespace edgeloam::storage
