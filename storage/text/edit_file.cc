#include "storage/text/edit_file.h"

#include <algorithm>
#include <map>
#include <string>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/values.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// One line of the file. Its KEY=VALUE cells come last, and are not in quotes, unlike an id that
// looks like one; only a type's name may be, after the usual cells.
class EditLine {
 public:
  explicit EditLine(const RowScanner& row) : row_(row), cells_(row.cells()) {
    const std::size_t usual = cells_[0].size() == 1 ? 3 : 2;
    for (; cells_.size() > 1; cells_ = cells_.first(cells_.size() - 1)) {
      const std::string_view cell = cells_.back();
      const std::string_view key = cell.substr(0, cell.find('=') + 1);
      if (key != "weight=" && key != "time=" && key != "type=") break;
      if (cells_.size() <= usual &&
          row.row_text().find(fmt::format("\"{}", key)) != std::string::npos)
        break;
      if (!options_.emplace(key, cell.substr(key.size())).second)
        row.fail(fmt::format("{} is given twice", key));
    }
  }

  void add_to(EditRequest& request, std::uint64_t line) {
    const std::string_view sign = cells_[0];
    const std::string_view type = take("type=").value_or("");
    if (sign == "=" && cells_.size() > 3) {
      request.add(row(type, line));
    } else if ((sign == "+" || sign == "-") && cells_.size() == 3) {
      request.add(sign == "+" ? EditKind::kAddEdge : EditKind::kRemoveEdge, id(1), id(2), type);
      if (sign == "+") request.set_values_of_last({.weight = weight(), .time = time()});
    } else if ((sign == "+v" || sign == "-v") && cells_.size() == 2) {
      request.add(sign == "+v" ? EditKind::kAddVertex : EditKind::kRemoveVertex, id(1), type);
    } else {
      row_.fail(
          fmt::format("expected + SOURCE TARGET [weight=W] [time=T], - SOURCE TARGET, +v ID, -v ID "
                      "or = COLUMN ID VALUES, with quotes around an id that has a space; found {}",
                      quote(row_.row_text())));
    }
    if (!options_.empty()) row_.fail(fmt::format("only + takes {}", options_.begin()->first));
    request.lines.resize(request.edits.size(), line);
  }

 private:
  Id id(std::size_t cell) const { return canonical(std::string(cells_[cell])); }

  std::optional<std::string_view> take(std::string_view key) {
    const auto option = options_.extract(key);
    return option ? std::optional(option.mapped()) : std::nullopt;
  }

  std::optional<float> weight() {
    const auto text = take("weight=");
    if (!text) return std::nullopt;
    const auto cell =
        std::ranges::find_if(row_.cells(), [](auto one) { return one.starts_with("weight="); });
    return parse_weight(*text, row_, cell - row_.cells().begin(), /*decimal_comma=*/false);
  }

  std::optional<DecimalTime> time() {
    const auto text = take("time=");
    const auto value = text ? parse_time(*text) : std::nullopt;
    if (text && !value) row_.fail(fmt::format("the time {} {}", quote(*text), kTimeForms));
    return value;
  }

  // Whole numbers stay integers, which keeps those past 2^53 exact.
  EditRequest::Row row(std::string_view type, std::uint64_t line) const {
    const auto values = cells_.subspan(3);
    const bool whole =
        std::ranges::all_of(values, [](auto cell) { return plain_integer(cell).has_value(); });
    EditRequest::Row update{.column = std::string(cells_[1]),
                            .type = std::string(type),
                            .id = id(2),
                            .value_type = whole ? ValueType::kInt64 : ValueType::kFloat64,
                            .values = std::vector<std::byte>(values.size() * sizeof(double)),
                            .line = line};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::optional<Number> value = parse_number(values[i]);
      if (!value)
        row_.fail(fmt::format("{} is not a number; spaces separate values", quote(values[i])));
      store_value(*value, update.value_type, &update.values[i * sizeof(double)]);
    }
    return update;
  }

  const RowScanner& row_;
  std::span<const std::string_view> cells_;
  std::map<std::string_view, std::string_view> options_;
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
