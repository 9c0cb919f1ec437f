#include <set>

#include "storage/base/fail.h"
#include "storage/import/formats/declared_attributes.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

class GexfReader {
 public:
  GexfReader(const BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : builder_(reader, file, reading) {}

  void start(const XmlElement& element) {
    if (element.name == "graph") {
      has_graph_ = true;
      default_type_ = element.find("defaultedgetype").value_or("undirected");
    } else if (element.name == "attributes") {
      declares_for_edges_ = element.find("class") == "edge";
    } else if (element.name == "attribute") {
      // Gephi's title for a weight that changes over time is in the user's language.
      const std::string key = element.at("id");
      declared_.declare(declares_for_edges_, key,
                        key == "weight" ? key : element.find("title").value_or(key),
                        element.find("type").value_or("string"));
    } else if (element.name == "node") {
      open(element, {false, element.at("id"), "", false, element.line});
    } else if (element.name == "edge") {
      const std::optional<bool> is_undirected =
          says_undirected(element.find("type").value_or(default_type_));
      if (!is_undirected) element.refuse("the edge's type is not directed, undirected or mutual");
      open(element,
           {true, element.at("source"), element.at("target"), *is_undirected, element.line});
    } else if (element.name == "attvalue" && !open_.empty()) {
      add_value(element);
    } else if (element.name == "spells" || element.name == "position" || element.name == "color" ||
               element.name == "size") {
      left_out_.insert(fmt::format("each {}", element.name == "spells" ? "spell" : element.name));
    }
  }

  void end(std::string_view name, std::string_view text) {
    if (name == "default") declared_.set_default(text);
    if (name == "attribute") declared_.end_declaration();
    if (name != "node" && name != "edge") return;
    declared_.give(std::move(open_.back()), builder_);
    open_.pop_back();
  }

  void finish(const BlockReader& reader, const ImportOptions& options) {
    if (!has_graph_) fail(ErrorCode::kBadInput, "{} has no graph of GEXF's", reader.name());
    builder_.finish();
    notify_left_out(options, reader.name(), std::vector(left_out_.begin(), left_out_.end()));
  }

 private:
  // A label that only repeats the id says nothing.
  void open(const XmlElement& element, OpenElement opened) {
    for (const std::string name : {"label", "kind", "pid", "weight", "start", "end", "timestamp"}) {
      const std::optional<std::string> value = element.find(name);
      if (value && !(name == "label" && !opened.is_edge && value == opened.source))
        opened.attributes.push_back(
            {name, *value, name == "label" || name == "kind" || name == "pid"});
    }
    open_.push_back(std::move(opened));
  }

  // Of values that change over time, the last is kept.
  void add_value(const XmlElement& element) {
    const std::string key = element.find("for") ? element.at("for") : element.at("id");
    const Attribute* declared = declared_.find(open_.back().is_edge, key);
    const Attribute value = DeclaredAttributes::with_value(
        declared != nullptr ? *declared : Attribute{key, ""}, element.at("value"));
    if (take_attribute(open_.back().attributes, value.name))
      left_out_.insert(fmt::format("the earlier values of {}", quote(value.name)));
    open_.back().attributes.push_back(value);
  }

  GraphBuilder builder_;
  DeclaredAttributes declared_;
  std::vector<OpenElement> open_;  // a vertex may have others in it
  std::string default_type_ = "undirected";
  std::set<std::string> left_out_;
  bool declares_for_edges_ = false;
  bool has_graph_ = false;
};

}  // namespace

void read_gexf(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  GexfReader graph(reader, file, reading);
  parse_xml(
      reader, [&](const XmlElement& element) { graph.start(element); },
      [&](std::string_view name, std::string_view text) { graph.end(name, text); });
  graph.finish(reader, reading.options);
}

}  // namespace edgeloam::storage
