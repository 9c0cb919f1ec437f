#include "storage/text/edit_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/cell_text.h"
#include "storage/graph/values.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kForms =
    "expected + SOURCE TARGET [weight=W] [time=T] [COLUMN=VALUES], - SOURCE TARGET, +v ID "
    "[COLUMN=VALUES], -v ID, = COLUMN ID VALUES, += SOURCE TARGET, -e EDGE_ID, -older-than TIME, "
    "require or alter, with quotes around an id that has a space";

// One line of the file. Its KEY=VALUE cells come after the usual ones, so an id may look like one.
// Of a row's cells, only the last may be type=NAME.
class EditLine {
 public:
  explicit EditLine(const RowScanner& row) : row_(row), cells_(row.cells()) {}

  void add_to(EditRequest& request, std::uint64_t line) {
    const std::string_view sign = cells_[0];
    if (sign == "alter") {
      request.alterations.push_back({parse_schema_change(cells_.subspan(1)), line});
    } else if (sign == "require") {
      add_condition(request, line);
    } else if (sign == "=") {
      take_options_after(cells_.size() - (cells_.back().starts_with("type=") ? 1 : 0));
      if (cells_.size() < 4) fail_form();
      for (const std::string_view value : cells_.subspan(3)) {
        // With a comma, it could be a decimal as well as two values.
        const bool has_comma = value.find(',') != value.npos && parse_number(value, true);
        if (has_comma || (cells_.size() > 4 && !parse_number(value) && !parse_boolean(value))) {
          row_.fail(fmt::format(
              "{} is not a number; spaces separate values, and text with one needs quotes",
              quote(value)));
        }
      }
      EditRequest::Row update =
          row(cells_[1], fmt::to_string(fmt::join(cells_.subspan(3), ",")), line);
      update.id = id(2);
      update.type = type_;
      request.add(std::move(update));
    } else if (sign == "+" || sign == "+=" || sign == "-") {
      take_options_after(3);
      const EditKind kind = sign == "+"   ? EditKind::kAddEdge
                            : sign == "-" ? EditKind::kRemoveEdge
                                          : EditKind::kUpsertEdge;
      request.add(kind, id(1), id(2), type_);
      if (sign != "-") request.set_values_of_last({.weight = weight(), .time = time(take("time"))});
    } else if (sign == "-older-than") {
      take_options_after(2);
      request.remove_edges_older_than(time(cells_[1]).value(), type_);
    } else if (sign == "+v" || sign == "-v" || sign == "-e") {
      take_options_after(2);
      request.add(sign == "+v"   ? EditKind::kAddVertex
                  : sign == "-v" ? EditKind::kRemoveVertex
                                 : EditKind::kRemoveEdgeById,
                  id(1), type_);
    } else {
      fail_form();
    }
    if (!options_.empty() && sign[0] != '+')
      row_.fail(fmt::format("only + takes {}=", options_.begin()->first));
    for (const auto& [column, text] : options_) {
      EditRequest::Row update = row(column, text, line);
      update.edit = request.edits.size() - 1;
      request.add(std::move(update));
    }
    request.lines.resize(request.edits.size(), line);
  }

 private:
  [[noreturn]] void fail_form() const {
    row_.fail(fmt::format("{}; found {}", kForms, quote(row_.row_text())));
  }

  void take_options_after(std::size_t usual) {
    if (cells_.size() < usual) fail_form();
    // Then it is far more likely that an id is missing.
    for (const std::string_view cell : cells_.first(usual).last(1)) {
      for (const std::string_view key : {"weight=", "time=", "type="}) {
        if (cell.starts_with(key) &&
            row_.row_text().find(fmt::format("\"{}", key)) == std::string::npos)
          fail_form();
      }
    }
    for (const std::string_view cell : cells_.subspan(usual)) {
      const std::size_t equals = cell.find('=');
      if (equals == 0 || equals == cell.npos) fail_form();
      if (!options_.emplace(cell.substr(0, equals), cell.substr(equals + 1)).second)
        row_.fail(fmt::format("{} is given twice", cell.substr(0, equals + 1)));
    }
    cells_ = cells_.first(usual);
    type_ = take("type").value_or("");
  }

  void add_condition(EditRequest& request, std::uint64_t line) {
    if (cells_.size() == 1 || cells_.size() == 3)
      row_.fail(
          "expected require KEY, perhaps with vertex ID, out-edges ID, in-edges ID or edge "
          "EDGE_ID");
    const bool is_whole = cells_.size() == 2;
    take_options_after(is_whole ? 2 : 4);
    request.add({.since = std::string(cells_[1]),
                 .read = is_whole
                             ? Read::kEverything
                             : detail::parse_choice<Read>(std::string(cells_[2]), "what was read"),
                 .id = is_whole ? Id() : id(3),
                 .type = std::string(type_),
                 .line = line});
  }

  Id id(std::size_t cell) const { return canonical(std::string(cells_[cell])); }

  std::optional<std::string_view> take(std::string_view key) {
    const auto option = options_.extract(key);
    return option ? std::optional(option.mapped()) : std::nullopt;
  }

  std::optional<float> weight() {
    const auto text = take("weight");
    if (!text) return std::nullopt;
    const auto cell =
        std::ranges::find_if(row_.cells(), [](auto one) { return one.starts_with("weight="); });
    return parse_weight(*text, row_, cell - row_.cells().begin(), /*decimal_comma=*/false);
  }

  std::optional<DecimalTime> time(std::optional<std::string_view> text) const {
    const auto value = text ? parse_time(*text) : std::nullopt;
    if (text && !value) row_.fail(fmt::format("the time {} {}", quote(*text), kTimeForms));
    return value;
  }

  // Only the store can tell what the text stands for.
  static EditRequest::Row row(std::string_view column, std::string_view text, std::uint64_t line) {
    const auto bytes = std::as_bytes(std::span(text));
    return {.column = std::string(column),
            .type = {},
            .id = {},
            .value_type = ValueType::kUint8,
            .values = {bytes.begin(), bytes.end()},
            .line = line,
            .form = ValueForm::kCell};
  }

  const RowScanner& row_;
  std::span<const std::string_view> cells_;
  std::map<std::string_view, std::string_view> options_;
  std::string_view type_;
};

}  // namespace

EditRequest read_edit_file(const Path& file) {
  EditRequest request;
  BlockReader reader(file);
  request.file = reader.name();
  reader.for_each_row(kBlanks, RowScanner::Comments::kSkip,
                      [&](const RowScanner& row, std::uint64_t line) {
                        try {
                          EditLine(row).add_to(request, line);
                        } catch (const Error& error) {
                          row.fail(error.message());
                        }
                      });
  return request;
}

}  // namespace edgeloam::storage
