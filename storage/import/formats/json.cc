// Node-link JSON, an array of edges, and JSON Lines. Each is streamed, one element at a time.

#include <fmt/ranges.h>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/time_text.h"
#include "storage/import/formats/json_elements.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

using Part = JsonPart;

// What a document of nodes and links says, in any order, that its links depend on. In D3's and
// NetworkX 1's, a link has the positions of its nodes, even where those have ids.
class Outline {
 public:
  Outline(const BlockReader& reader, const EdgeFile& file, const Reading& reading,
          const std::array<std::string, 2>& ends) {
    if (file.path == "-" || !std::filesystem::is_regular_file(file.path))
      fail(ErrorCode::kBadInput,
           "{} has nodes and links, which are read from a file of their own: save it first",
           reader.name());
    BlockReader again = reading.open(file.path);
    std::uint64_t bytes = 0;
    JsonElements all(again, [&](Part part, Attributes& attributes, std::uint64_t /*line*/) {
      check_cancelled();
      if (part != Part::kNode) {
        for (const std::string& end : ends) see_end(take_attribute(attributes, end));
        return;
      }
      const std::optional<Attribute> id = take_attribute(attributes, "id");
      has_ids_ |= id.has_value();
      ids_.push_back(id ? id->value : std::to_string(ids_.size()));
      bytes += 2 * sizeof(std::string) + ids_.back().size();
      if (ids_.size() % 4096 == 0)
        reading.memory.grow("the nodes of this file", reading.input.memory_bytes() + bytes);
    });
    all.parse();
    is_undirected_ = all.is_directed() == false;
    has_positions_ &= is_end_.size() <= ids_.size();
    for (const std::string& id : ids_) {
      if (const auto number = static_cast<std::uint64_t>(plain_integer(id).value_or(-1));
          number < is_end_.size())
        is_end_[number] = false;
    }
    has_positions_ &= all.has_graph_as_list() || std::ranges::count(is_end_, true) != 0;
  }

  bool is_undirected() const { return is_undirected_; }
  bool has_only_nameless_nodes() const { return !has_ids_ && !ids_.empty(); }
  std::string id_of(const std::string& end) const {
    return has_positions_ ? ids_.at(*plain_integer(end)) : end;
  }

 private:
  void see_end(const std::optional<Attribute>& end) {
    const std::int64_t number =
        end && !end->is_string ? plain_integer(end->value).value_or(-1) : -1;
    has_positions_ &= number >= 0 && number < kMostDeclared;
    if (!has_positions_) return;
    if (number >= std::ssize(is_end_)) is_end_.resize(number + 1);
    is_end_[number] = true;
  }

  std::vector<std::string> ids_;
  std::vector<bool> is_end_;  // by number
  bool has_ids_ = false;
  bool has_positions_ = true;
  bool is_undirected_ = false;
};

class JsonReader {
 public:
  JsonReader(BlockReader& reader, const EdgeFile& file, const Reading& reading)
      : reader_(reader),
        file_(file),
        told_(reading.options),
        reading_{told_, reading.memory, reading.progress, reading.input, reading.folder_keys},
        elements_(reader, [this](Part part, Attributes& attributes, std::uint64_t line) {
          part == Part::kNode ? add_node(attributes, line) : add_edge(part, attributes, line);
        }) {}

  void read() {
    elements_.parse();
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

  void add_edge(Part part, Attributes& attributes, std::uint64_t line) {
    if (!std::exchange(has_edges_, true)) {
      const bool is_usual =
          part == Part::kLink && std::ranges::count(attributes, "source", &Attribute::name) != 0;
      if (!is_usual) choose_keys(part, attributes);
      if (part == Part::kLink) outline_.emplace(reader_, file_, reading_, ends_);
    }
    std::array<std::string, 2> ends;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const std::optional<Attribute> end = take_attribute(attributes, ends_.at(i));
      if (!end) reader_.fail_at(line, fmt::format("the edge has no {}", quote(ends_.at(i))));
      if (outline_ && end->is_string && outline_->has_only_nameless_nodes())
        reader_.fail_at(
            line, fmt::format("no node has the id {}: give the nodes the ids that the links use",
                              quote(end->value)));
      const std::optional<std::int64_t> whole =
          end->is_string ? std::nullopt : whole_decimal(end->value);
      ends.at(i) = whole      ? std::to_string(*whole)
                   : outline_ ? outline_->id_of(end->value)
                              : end->value;
    }
    builder(part == Part::kLink)
        .add_edge(ends[0], ends[1], outline_ && outline_->is_undirected(), attributes, line);
  }

  BlockReader& reader_;
  const EdgeFile& file_;
  ImportOptions told_;
  Reading reading_;
  JsonElements elements_;
  std::optional<GraphBuilder> builder_;
  std::array<std::string, 2> ends_{"source", "target"};
  std::optional<Outline> outline_;  // from the first link on
  std::uint64_t nodes_ = 0;
  bool has_edges_ = false;
};

}  // namespace

void read_json(BlockReader& reader, const EdgeFile& file, const Reading& reading) {
  JsonReader(reader, file, reading).read();
}

}  // namespace edgeloam::storage
