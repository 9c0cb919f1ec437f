#pragma once

#include <map>
#include <set>

#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/xml.h"

namespace edgeloam::storage {

/// A vertex or an edge of an XML file, until its end tag.
struct OpenElement {
  bool is_edge;
  std::string source;  ///< Or the vertex's id.
  std::string target;
  bool is_undirected;
  std::uint64_t line;
  Attributes attributes{};
};

/// The attributes that GraphML and GEXF declare ahead, each with a key, a type and perhaps a
/// default.
class DeclaredAttributes {
 public:
  void declare(bool of_edges, const std::string& key, const std::string& name,
               std::string_view type) {
    const std::set<std::string_view> numbers{"boolean", "byte", "short", "int",
                                             "integer", "long", "float", "double"};
    last_.push_back(
        &(declared_[{of_edges, key}] = {name, "", !numbers.contains(type) && type != "date"}));
  }
  /// Of those that were declared since the last call of end_declaration().
  void set_default(std::string_view value) {
    for (Attribute* one : last_) one->value = value;
  }
  void end_declaration() { last_.clear(); }

  /// Null for a key that was not declared.
  const Attribute* find(bool of_edges, const std::string& key) const {
    const auto found = declared_.find({of_edges, key});
    return found != declared_.end() ? &found->second : nullptr;
  }

  /// With the defaults of what it lacks.
  void give(OpenElement element, GraphBuilder& builder) const {
    for (const auto& [key, one] : declared_) {
      if (key.first == element.is_edge && !one.value.empty() &&
          std::ranges::count(element.attributes, one.name, &Attribute::name) == 0)
        element.attributes.push_back(one);
    }
    element.is_edge ? builder.add_edge(element.source, element.target, element.is_undirected,
                                       element.attributes, element.line)
                    : builder.add_vertex(element.source, element.attributes, element.line);
  }

  static Attribute with_value(Attribute declared, std::string_view value) {
    const std::size_t start = value.find_first_not_of(" \t\r\n");
    if (!declared.is_string)
      value = start == value.npos
                  ? ""
                  : value.substr(start, value.find_last_not_of(" \t\r\n") + 1 - start);
    declared.value = value;
    return declared;
  }

 private:
  std::map<std::pair<bool, std::string>, Attribute> declared_;
  std::vector<Attribute*> last_;
};

}  // namespace edgeloam::storage
