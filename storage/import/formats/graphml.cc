#include "storage/base/fail.h"
#include "storage/import/formats/declared_attributes.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

class GraphMlReader {
 public:
  GraphMlReader(const BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : builder_(reader, file, reading) {}

  // Inside a value there may be any elements, such as yEd's shapes.
  void start(const XmlElement& element) {
    if (depth_in_value_ > 0 || element.name == "data" || element.name == "port") {
      if (depth_in_value_++ == 0) start_value(element);
    } else if (element.name == "key") {
      declare(element);
    } else if (element.name == "graph") {
      if (are_undirected_.empty() && std::exchange(has_graph_, true))
        element.refuse("it has several graphs, and a store holds one");
      are_undirected_.push_back(element.find("edgedefault") == "undirected");
    } else if (element.name == "node") {
      open_.push_back({false, element.at("id"), "", false, element.line});
    } else if (element.name == "edge") {
      if (are_undirected_.empty()) element.refuse("the edge is in no graph");
      const std::optional<std::string> directed = element.find("directed");
      open_.push_back({true, element.at("source"), element.at("target"),
                       directed ? directed == "false" || directed == "0" : are_undirected_.back(),
                       element.line});
    } else if (element.name == "hyperedge") {
      element.refuse("a hyperedge is no edge between two vertices");
    }
  }

  void end(std::string_view name, std::string_view text) {
    if (depth_in_value_ > 0) {
      if (--depth_in_value_ == 0 && value_ != nullptr)
        open_.back().attributes.push_back(DeclaredAttributes::with_value(*value_, text));
    } else if (name == "default") {
      declared_.set_default(text);
    } else if (name == "key") {
      declared_.end_declaration();
    } else if (name == "graph") {
      are_undirected_.pop_back();
    } else if (name == "node" || name == "edge") {
      declared_.give(std::move(open_.back()), builder_);
      open_.pop_back();
    }
  }

  void finish(const BlockReader& reader) {
    if (!has_graph_) fail(ErrorCode::kBadInput, "{} has no graph of GraphML's", reader.name());
    builder_.finish();
  }

 private:
  // yEd's keys have no names, and hold drawings.
  void declare(const XmlElement& key) {
    const std::string domain = key.find("for").value_or("all");
    const std::string name =
        key.find("yfiles.type") ? "" : key.find("attr.name").value_or(key.at("id"));
    for (const bool of_edges : {false, true}) {
      if (domain == "all" || domain == (of_edges ? "edge" : "node"))
        declared_.declare(of_edges, key.at("id"), name, key.find("attr.type").value_or("string"));
    }
  }

  void start_value(const XmlElement& data) {
    value_ = nullptr;
    if (data.name == "port") return;
    if (open_.size() < are_undirected_.size() || open_.empty()) return;  // the graph's own
    const std::string key = data.at("key");
    if (declared_.find(open_.back().is_edge, key) == nullptr) {
      declared_.declare(open_.back().is_edge, key, key, "int");  // whose values will show its type
      declared_.end_declaration();
    }
    value_ = declared_.find(open_.back().is_edge, key);
    if (value_->name.empty()) value_ = nullptr;
  }

  GraphBuilder builder_;
  DeclaredAttributes declared_;
  std::vector<OpenElement> open_;  // a vertex may have a graph in it
  std::vector<bool> are_undirected_;
  const Attribute* value_ = nullptr;
  std::size_t depth_in_value_ = 0;
  bool has_graph_ = false;
};

}  // namespace

void read_graphml(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  GraphMlReader graph(reader, file, reading);
  parse_xml(
      reader, [&](const XmlElement& element) { graph.start(element); },
      [&](std::string_view name, std::string_view text) { graph.end(name, text); });
  graph.finish(reader);
}

}  // namespace edgeloam::storage
