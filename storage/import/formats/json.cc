// Node-link JSON, an array of edges, and JSON Lines. Each is streamed, one element at a time.
#include <istream>
#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/import/formats/graph_builder.h"
#include "storage/import/formats/readers.h"
#include "storage/text/letter_stream.h"

namespace edgeloam::storage {
namespace {

enum class Part { kRecord, kNode, kLink };

// Flattens each element to its attributes: "a.b" for a key within a key, and "a_0" for an item.
class JsonElements : public nlohmann::json::json_sax_t {
 public:
  using Visit = std::function<void(Part, Attributes&, std::uint64_t line)>;

  JsonElements(BlockReader& reader, Visit visit)
      : reader_(reader), letters_(reader), visit_(std::move(visit)) {}

  void parse() {
    std::istream stream(&letters_);
    while (letters_.peek_past_spaces() != EOF)
      nlohmann::json::sax_parse(stream, this, nlohmann::json::input_format_t::json, false);
    if (is_document_ && !has_links_) refuse("it has nodes, and no links or edges");
  }
  std::optional<bool> is_directed() const { return is_directed_; }

  bool null() override { return value(""); }
  bool boolean(bool truth) override {
    if (path_.size() == 1 && path_[0].key == "directed") is_directed_ = truth;
    return value(truth ? "true" : "false");
  }
  bool number_integer(std::int64_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return value(text); }
  // JSON has no dates, so a string that is one stands for one.
  bool string(std::string& text) override {
    const bool is_date = text.size() >= 10 && text[4] == '-' && parse_time(text);
    return value(std::move(text), !is_date);
  }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return start(false); }
  bool start_array(std::size_t /*size*/) override { return start(true); }
  bool end_object() override { return end(); }
  bool end_array() override { return end(); }
  bool key(std::string& name) override { return path_.back().key = std::move(name), true; }
  bool parse_error(std::size_t /*place*/, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    refuse(letters_.sgetc() == EOF ? "the JSON is truncated or malformed at its end"
                                   : fmt::format("the JSON is malformed at {}", quote(token)));
  }

 private:
  struct Level {
    bool is_array;
    std::string key{};
    std::size_t items = 0;
  };

  [[noreturn]] void refuse(const Diagnostic& cause) { reader_.fail_at(letters_.line(), cause); }

  bool start(bool is_array) {
    constexpr std::size_t kDeepest = 64;
    if (path_.size() == kDeepest) refuse("the JSON is nested too deeply");
    const bool in_top_array = path_.size() == 1 && path_[0].is_array && attributes_.empty();
    const std::string top_key = path_.size() == 1 ? path_[0].key : "";
    if (is_array && (top_key == "nodes" || top_key == "links" || top_key == "edges")) {
      is_document_ = true;
      has_links_ |= top_key != "nodes";
      part_ = top_key == "nodes" ? Part::kNode : Part::kLink;
      element_depth_ = 3;
    } else if (in_top_array) {
      element_depth_ = 2;
    } else if (path_.empty()) {
      element_depth_ = 1;
    }
    path_.push_back({is_array});
    if (path_.size() == element_depth_) {
      attributes_.clear();
      line_ = letters_.line();
    }
    return true;
  }

  bool end() {
    if (path_.size() == element_depth_ && (element_depth_ > 1 || !attributes_.empty()))
      visit_(part_, attributes_, line_);
    if (path_.size() == element_depth_) attributes_.clear();
    if (path_.size() == 2 && element_depth_ == 3) element_depth_ = 0;
    path_.pop_back();
    if (!path_.empty()) ++path_.back().items;
    return true;
  }

  bool value(std::string text, bool is_string = false) {
    constexpr std::size_t kMostValues = 1 << 16;
    if (element_depth_ > 1 && path_.size() + 1 == element_depth_ && part_ == Part::kNode) {
      Attributes id{{"id", std::move(text), is_string}};
      visit_(part_, id, letters_.line());
    } else if (path_.size() < element_depth_ || path_.empty()) {
      refuse("expected an object for each edge");
    } else if (element_depth_ != 0) {
      if (attributes_.size() == kMostValues)
        refuse("expected nodes and links, or an object for each edge");
      std::string name;
      for (const Level& level : std::span(path_).subspan(element_depth_ - 1))
        name += level.is_array ? fmt::format("_{}", level.items)
                               : (name.empty() ? "" : ".") + level.key;
      if (name == "_0" || name == "_1") name = name == "_0" ? "source" : "target";
      attributes_.push_back(
          {name.starts_with("data.") ? name.substr(5) : name, std::move(text), is_string});
    }
    ++path_.back().items;
    return true;
  }

  BlockReader& reader_;
  LetterStream letters_;
  Visit visit_;
  std::vector<Level> path_;
  std::size_t element_depth_ = 0;  // 0 among a document's own values
  Part part_ = Part::kRecord;
  Attributes attributes_;
  std::uint64_t line_ = 0;
  std::optional<bool> is_directed_;
  bool is_document_ = false;
  bool has_links_ = false;
};

class JsonReader {
 public:
  JsonReader(BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : reader_(reader),
        file_(file),
        told_(reading.options),
        reading_{told_, reading.memory, reading.progress, reading.input},
        elements_(reader, [this](Part part, Attributes& attributes, std::uint64_t line) {
          part == Part::kNode ? add_node(attributes, line) : add_edge(part, attributes, line);
        }) {}

  void read() {
    elements_.parse();
    if (is_undirected_ == false && elements_.is_directed() == false && !told_.directed &&
        !told_.undirected)
      fail(ErrorCode::kBadInput, "{} says only after its links that it is undirected: pass {}",
           reader_.name(), option(&ImportOptions::undirected, true));
    builder(true).finish();
  }

 private:
  GraphBuilder& builder(bool has_default_weight) {
    if (!builder_) builder_.emplace(reader_, file_, reading_, has_default_weight, ends_);
    return *builder_;
  }

  // D3's nodes may have no ids, and its links then count them.
  void add_node(Attributes& attributes, std::uint64_t line) {
    const std::optional<Attribute> id = take_attribute(attributes, "id");
    has_numbered_nodes_ |= !id || !id->is_string || plain_integer(id->value);
    has_named_nodes_ |= id.has_value();
    builder(true).add_vertex(id ? id->value : std::to_string(nodes_), attributes, line);
    ++nodes_;
  }

  // The first edge's keys are as a table's header.
  void choose_keys(Part part, const Attributes& attributes) {
    TableHead head;
    head.origin = {reader_.name(), /*has_lines=*/false};
    head.sample.emplace_back();
    for (const Attribute& one : attributes) {
      head.first.push_back(one.name);
      head.sample[0].push_back(one.value);
    }
    head.first_text = quote(fmt::to_string(fmt::join(head.first, ",")));
    ImportOptions ends{.source_column = told_.source_column, .target_column = told_.target_column};
    if (part == Part::kRecord) ends = told_;
    RowLayout layout(file_);
    choose_edge_columns(head, file_, ends, reading_.input, layout);
    if (std::max(layout.source_column, layout.target_column) >= head.first.size())
      head.refuse("an edge needs a source and a target");
    ends_ = {head.first[layout.source_column], head.first[layout.target_column]};
    told_.source_column = told_.target_column = "";
    if (part != Part::kRecord) return;
    told_.weight_column = layout.recipe.weight;
    told_.time_column = layout.recipe.time;
    told_.type_column = layout.recipe.relation;
  }

  bool finds_undirected() const {
    if (elements_.is_directed() || file_.path == "-" ||
        !std::filesystem::is_regular_file(file_.path))
      return elements_.is_directed() == false;
    BlockReader again = reading_.open(file_.path);
    JsonElements all(again, [](Part /*part*/, Attributes& /*attributes*/, std::uint64_t /*line*/) {
      check_cancelled();
    });
    all.parse();
    return all.is_directed() == false;
  }

  void add_edge(Part part, Attributes& attributes, std::uint64_t line) {
    if (!is_undirected_) {
      const bool is_usual =
          part == Part::kLink && std::ranges::count(attributes, "source", &Attribute::name) != 0;
      if (!is_usual) choose_keys(part, attributes);
      is_undirected_ = part == Part::kLink && finds_undirected();
    }
    std::array<std::string, 2> ends;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const std::optional<Attribute> end = take_attribute(attributes, ends_.at(i));
      if (!end) reader_.fail_at(line, fmt::format("the edge has no {}", quote(ends_.at(i))));
      if (nodes_ != 0 &&
          (end->is_string ? !has_named_nodes_ : !has_numbered_nodes_ && plain_integer(end->value)))
        reader_.fail_at(
            line, fmt::format("no node has the id {}: give the nodes the ids that the links use",
                              quote(end->value)));
      const std::optional<std::int64_t> whole =
          end->is_string ? std::nullopt : whole_decimal(end->value);
      ends.at(i) = whole ? std::to_string(*whole) : end->value;
    }
    builder(part == Part::kLink).add_edge(ends[0], ends[1], *is_undirected_, attributes, line);
  }

  BlockReader& reader_;
  const EdgeFile& file_;
  ImportOptions told_;
  Reading reading_;
  JsonElements elements_;
  std::optional<GraphBuilder> builder_;
  std::array<std::string, 2> ends_{"source", "target"};
  std::optional<bool> is_undirected_;  // from the first edge on
  std::uint64_t nodes_ = 0;
  bool has_numbered_nodes_ = false;
  bool has_named_nodes_ = false;
};

}  // namespace

void read_json(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  JsonReader(reader, file, reading).read();
}

}  // namespace edgeloam::storage
