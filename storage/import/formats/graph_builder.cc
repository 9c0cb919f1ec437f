#include "storage/import/formats/graph_builder.h"

#include <algorithm>
#include <unordered_set>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kDirection = 2;

}  // namespace

std::optional<Attribute> take_attribute(Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  if (found == attributes.end()) return std::nullopt;
  Attribute taken = std::move(*found);
  attributes.erase(found);
  return taken;
}

void GraphBuilder::Rows::add(const Attributes& attributes, std::uint64_t line) {
  for (const auto& [name, value, is_string] : attributes) {
    const auto [known, is_new] = columns.try_emplace(name, batch.columns.size());
    if (is_new) batch.columns.push_back({{}, name});
    Cells& cells = batch.columns[known->second];
    if (cells.rows > batch.rows) {
      batch.faults[batch.rows] = fmt::format("{} is given twice", quote(name));
      continue;
    }
    while (cells.rows < batch.rows) cells.add_null();
    if (is_string && !value.empty() && known->second >= fixed) cells.kind = CellKind::kString;
    cells.add_cell(value, is_string);
    bytes += value.size();
  }
  batch.lines.push_back(line);
  ++batch.rows;
}

bool GraphBuilder::Rows::is_full() const {
  return bytes + batch.columns[0].owned.size() +
             batch.rows * batch.columns.size() * 2 * sizeof(double) >=
         kBlockBytes;
}

Batch GraphBuilder::Rows::take() {
  Batch full = std::exchange(batch, {});
  for (Cells& cells : full.columns) {
    while (cells.rows < full.rows) cells.add_null();
    if (batch.columns.size() < fixed) batch.columns.push_back(cells.emptied(cells.kind));
  }
  std::erase_if(columns, [&](const auto& one) { return one.second >= fixed; });
  bytes = 0;
  return full;
}

RowLayout GraphBuilder::layout_for(const EdgeFile& file, bool has_default_weight,
                                   const std::array<std::string, 2>& ends) {
  const ImportOptions& options = reading_.options;
  if (!options.source_column.empty() || !options.target_column.empty() ||
      !options.edge_id_column.empty())
    fail(ErrorCode::kInvalidArgument,
         "{} names its edges' ends itself, and gives them no ids to keep", reader_.name());
  const records::Recipe* stored = reading_.input.recipe_for(file);
  const records::Recipe before = stored != nullptr ? *stored : records::Recipe();
  RowLayout layout(file);
  layout.delimiter = ',';
  layout.names = {ends[0], ends[1], "direction"};
  layout.direction_column = kDirection;
  layout.has_default_weight = has_default_weight;
  const auto add = [&](std::string name, const std::string& remembered,
                       std::string& kept) -> std::optional<std::size_t> {
    if (name.empty()) name = remembered;
    if (name.empty()) return std::nullopt;
    kept = layout.names.emplace_back(name == "3" ? "weight" : name);
    edges_.columns[kept] = layout.names.size() - 1;
    return layout.names.size() - 1;
  };
  layout.weight_column = add(options.weight_column, before.weight, layout.recipe.weight);
  layout.time_column = add(options.time_column, before.time, layout.recipe.time);
  layout.type_column = add(options.type_column, file.relation.empty() ? before.relation : "",
                           layout.recipe.relation);
  layout.recipe.source = layout.names[0];
  layout.recipe.target = layout.names[1];
  layout.recipe.has_usual_ends = true;
  layout.recipe.column_types = before.column_types;
  edges_.fixed = layout.names.size();
  for (const std::string& name : layout.names)
    edges_.batch.columns.push_back({{.kind = CellKind::kString}, name});
  return layout;
}

GraphBuilder::GraphBuilder(const BlockReader& reader, const EdgeFile& file, const Reading& reading,
                           bool has_default_weight, const std::array<std::string, 2>& ends)
    : reader_(reader),
      reading_(reading),
      vertex_file_{.path = file.path, .type = file.source_type},
      vertices_{
          .batch = {.columns = {{{.kind = CellKind::kString}, "id"}}}, .columns = {}, .fixed = 1},
      edge_sink_(reading, layout_for(file, has_default_weight, ends), {reader.name()},
                 reading.options) {}

void GraphBuilder::add_vertex(std::string_view id, const Attributes& attributes,
                              std::uint64_t line) {
  if (edge_sink_.type().source_type != edge_sink_.type().target_type)
    fail(ErrorCode::kInvalidArgument, "{} has one type of vertex", reader_.name());
  vertices_.batch.columns[0].add_text(id);
  vertices_.add(attributes, line);
  if (vertices_.is_full()) flush_vertices();
}

void GraphBuilder::declare_numbers(std::int64_t count, std::uint64_t line) {
  if (count > kMostDeclared)
    reader_.fail_at(line,
                    fmt::format("it declares more vertices than the limit of {}", kMostDeclared));
  for (const int type : {edge_sink_.type().source_type, edge_sink_.type().target_type})
    reading_.input.declare_range(type, 1, count + 1);
}

void GraphBuilder::add_edge(std::string_view source, std::string_view target, bool is_undirected,
                            const Attributes& attributes, std::uint64_t line) {
  std::vector<Cells>& columns = edges_.batch.columns;
  columns[0].add_text(source);
  columns[1].add_text(target);
  columns[kDirection].add_text(is_undirected ? "mutual" : "");
  edges_.add(attributes, line);
  if (edges_.is_full()) flush_edges();
}

void GraphBuilder::flush_edges() {
  if (const auto weight = edge_sink_.layout().weight_column)
    has_weight_ |= edges_.batch.columns[*weight].rows != 0;
  if (Batch batch = edges_.take(); batch.rows != 0) edge_sink_.add(batch);
  reading_.progress.advance(reader_.position() - std::exchange(position_, reader_.position()));
}

void GraphBuilder::flush_vertices() {
  Batch batch = vertices_.take();
  if (batch.rows == 0) return;
  if (!vertex_sink_)
    vertex_sink_.emplace(reading_, vertex_file_, VertexLayout{.names = {"id"}},
                         Origin{reader_.name()});
  vertex_sink_->add(batch);
}

void GraphBuilder::finish() {
  flush_vertices();
  flush_edges();
  edge_sink_.finish();
  if (const auto weight = edge_sink_.layout().weight_column;
      weight && !has_weight_ && edge_sink_.rows() != 0)
    fail(ErrorCode::kBadInput, "{}: no edge has the attribute {}", reader_.name(),
         quote(edge_sink_.layout().names[*weight]));
}

bool LabeledVertices::add(const std::string& number, Attributes attributes, std::uint64_t line) {
  constexpr std::size_t kBytesPerVertex = 256;
  bytes_ += kBytesPerVertex + 2 * number.size();
  for (const Attribute& one : attributes)
    bytes_ += sizeof one + one.name.size() + 2 * one.value.size();
  if (held_.size() % 1024 == 0)
    reading_.memory.grow("the vertices of this file", reading_.input.memory_bytes() + bytes_);
  if (!places_.try_emplace(number, held_.size()).second) return false;
  held_.push_back({number, std::move(attributes), line});
  return true;
}

void LabeledVertices::give_to(GraphBuilder& builder, std::size_t count) {
  std::unordered_set<std::string_view> labels;
  for (const Held& vertex : held_) {
    const auto label = std::ranges::find(vertex.attributes, "label", &Attribute::name);
    if (label != vertex.attributes.end() && id_fault(label->value).empty())
      labels.insert(label->value);
  }
  are_labels_ids_ = labels.size() == count && count != 0;
  for (Held& vertex : held_) {
    if (are_labels_ids_) vertex.id = take_attribute(vertex.attributes, "label")->value;
    builder.add_vertex(vertex.id, std::exchange(vertex.attributes, {}), vertex.line);
  }
}

std::string_view LabeledVertices::id_of(const std::string& number) const {
  return are_labels_ids_ ? std::string_view(held_[places_.at(number)].id)
                         : std::string_view(number);
}

}  // namespace edgeloam::storage
