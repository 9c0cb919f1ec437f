#include "storage/import/parse/annotated_header.h"

#include <algorithm>
#include <array>

#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// The parts of "name:type(detail){options}". Neptune's "~from" is a type with no name.
struct Annotated {
  explicit Annotated(const std::string& cell) {
    const std::size_t end = cell.find_first_of("({");
    const std::size_t colon = cell.starts_with('~') ? 0 : cell.rfind(':', end);
    name = cell.substr(0, colon);
    if (colon == std::string::npos) return;
    type = (cell[colon] == '~' ? "~" : "") + simplified(cell.substr(colon, end - colon));
    is_array = cell.find("[]", colon) != std::string::npos;
    if (end != std::string::npos && cell[end] == '(')
      detail = cell.substr(end + 1, cell.find(')', end) - end - 1);
  }

  std::string name;
  std::string type;
  std::string detail;
  bool is_array = false;
};

TextKind declared_kind(const Annotated& cell) {
  const auto is = [&](std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, cell.type) != 0;
  };
  if (cell.type.empty()) return TextKind::kUnknown;
  if (cell.is_array) return TextKind::kWord;
  if (is({"byte", "short", "int", "long", "float", "double"})) return TextKind::kNumber;
  if (is({"bool", "boolean"})) return TextKind::kBoolean;
  if (is({"date", "datetime", "localdatetime"})) return TextKind::kTime;
  return is({"~id", "id"}) ? TextKind::kUnknown : TextKind::kWord;
}

}  // namespace

std::optional<Annotations> take_annotations(std::vector<std::string>& header) {
  Annotations found;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < header.size(); ++column) {
    const Annotated cell(header[column]);
    if (cell.type == "startid" || cell.type == "~from") found.source = {column, cell.detail};
    if (cell.type == "endid" || cell.type == "~to") found.target = {column, cell.detail};
    if (cell.type == "id" || cell.type == "~id") found.id = {column, cell.detail};
    if (cell.type == "type" || cell.type == "~label") found.relation = column;
    if (cell.type == "ignore") found.ignored.push_back(column);
    names.push_back(cell.name.empty() ? simplified(cell.type) : cell.name);
    found.kinds[names.back()] = declared_kind(cell);
  }
  if (!found.id && !(found.source && found.target)) return std::nullopt;
  header = std::move(names);
  return found;
}

}  // namespace edgeloam::storage
