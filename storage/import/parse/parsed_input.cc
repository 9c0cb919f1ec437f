#include "storage/import/parse/parsed_input.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

namespace {

// A store that was made empty, or by release 0.1, has only the names of its weights and times.
records::Recipe stored_recipe(const records::Manifest& manifest, const records::EdgeType& type) {
  if (!type.recipe.source.empty()) return type.recipe;
  records::Recipe recipe;
  recipe.has_usual_ends = true;
  if (type.has_weights) recipe.weight = manifest.weight_name;
  if (type.has_times) recipe.time = manifest.time_name;
  for (const std::string& choice : {recipe.source, recipe.target, recipe.weight, recipe.time})
    recipe.places.push_back(static_cast<int>(plain_integer(choice).value_or(0)));
  return recipe;
}

}  // namespace

ParsedInput::ParsedInput(Location scratch_folder, const ImportLimits& limits,
                         std::optional<Destination> destination)
    : store(std::move(destination)),
      scratch_folder_(std::move(scratch_folder)),
      limits_(limits),
      block_file_(std::in_place, scratch_folder_),
      id_file_(scratch_folder_),
      table_file_(std::make_shared<ScratchFile>(scratch_folder_)) {
  for (int type = 0; store && type < std::ssize(store->manifest.edge_types); ++type) {
    const records::EdgeType& record = store->manifest.edge_types[type];
    if (!record.__isset.reverse_of) stored_recipes_[type] = stored_recipe(store->manifest, record);
  }
}

const records::Recipe* ParsedInput::recipe_for(const EdgeFile& file) const {
  const records::Recipe* found = nullptr;
  for (const auto& [number, recipe] : stored_recipes_) {
    const Schema& stored = store->graph->schema();
    const EdgeType& type = stored.edge_types[number];
    if (!file.source_type.empty() && (stored.vertex_types[type.source_type] != file.source_type ||
                                      stored.vertex_types[type.target_type] != file.target_type))
      continue;
    if (type.relation == file.relation || (file.relation.empty() && !recipe.relation.empty()))
      return &recipe;
    if (stored_recipes_.size() == 1) found = &recipe;
  }
  return found;
}

bool ParsedInput::is_known_id(const std::string& id) const {
  return store && std::ranges::any_of(store->graph->vertex_sets(), [&](const VertexSet& set) {
           return set.find(id).has_value();
         });
}

Typer& ParsedInput::typer(bool of_edges, const std::string& owner,
                          const std::map<std::string, std::string>& column_types) {
  const auto [known, is_new] = typers_.try_emplace({of_edges, owner}, column_types);
  if (!is_new || !store) return known->second;
  const Schema& stored = store->graph->schema();
  for (const Column& column : stored.columns) {
    const std::string& its_owner = column.of_edges ? stored.edge_types[column.type].relation
                                                   : stored.vertex_types[column.type];
    if (column.of_edges != of_edges || !(owner.empty() || owner == its_owner)) continue;
    known->second.expect(column);
    Column unprefixed = column;
    if (column.name.starts_with(clash_prefix(of_edges)))
      unprefixed.name.erase(0, clash_prefix(of_edges).size());
    known->second.expect(unprefixed);
  }
  return known->second;
}

InputTable& ParsedInput::table(bool of_edges, int type, const Typer& its_typer) {
  return tables
      .try_emplace({of_edges, type},
                   InputTable{{table_file_, digest ? &*digest : nullptr}, &its_typer})
      .first->second;
}

int ParsedInput::vertex_type(std::string name) {
  if (store) {
    const Schema& stored = store->graph->schema();
    if (name.empty() && stored.vertex_types.size() > 1)
      fail(ErrorCode::kInvalidArgument,
           "the store has several vertex types, so give each file of edges its source type, "
           "relation and target type; a command takes --edges "
           "SOURCE_TYPE:RELATION:TARGET_TYPE=FILE");
    name = stored.vertex_types[find_vertex_type(stored, name)];
  }
  const auto number = std::ranges::find(schema.vertex_types, name) - schema.vertex_types.begin();
  if (number == std::ssize(vertices)) {
    schema.vertex_types.push_back(name);
    constexpr std::uint64_t kRoomForEachType = 256 << 20;
    const bool huge_pages = number < 4 && limits_.id_bytes / (number + 1) >= kRoomForEachType;
    vertices.emplace_back(huge_pages).generations.resize(generation_);
  }
  return static_cast<int>(number);
}

int ParsedInput::find_stored(const EdgeType& type, bool may_be_new) const {
  const Schema& stored = store->graph->schema();
  const std::string name = fmt::format("{}:{}:{}", schema.vertex_types[type.source_type],
                                       type.relation, schema.vertex_types[type.target_type]);
  int number = -1;
  try {
    number = find_edge_type(stored,
                            schema.vertex_types[type.source_type].empty() || type.relation.empty()
                                ? type.relation
                                : name);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    if (may_be_new) return -1;
    fail(ErrorCode::kNotFound, "{}; alter can add a relation, and its reverse, before the append",
         error.message());
  }
  if (stored_type(stored, number) == number) return number;
  fail(ErrorCode::kInvalidArgument, "{} is a reverse, so append its edges to {}",
       describe_edge_type(stored, number), describe_edge_type(stored, stored_type(stored, number)));
}

int ParsedInput::edge_type(EdgeType type, bool may_be_new) {
  if (store && type.relation.empty() && stored_recipes_.size() == 1)
    type.relation = store->graph->schema().edge_types[stored_recipes_.begin()->first].relation;
  const int number = edge_type_numbers_
                         .try_emplace({type.relation, type.source_type, type.target_type,
                                       type.has_weights, type.has_times},
                                      id_counts_.size())
                         .first->second;
  if (number == std::ssize(id_counts_)) {
    if (number == kMaxTypes)
      fail(ErrorCode::kBadInput, "the input has more edge types than the limit of {}", kMaxTypes);
    schema.edge_types.push_back(type);
    id_counts_.push_back(0);
    has_given_ids_.push_back(false);
    edge_counts_.push_back(0);
    block_numbers_.emplace_back();
    stored_types_.push_back(store ? find_stored(type, may_be_new) : -1);
  }
  schema.edge_types[number].has_ids |= type.has_ids;
  return number;
}

void ParsedInput::add(EdgeBlock block) {
  const std::size_t rows = block.edges.size();
  block.generation = generation_;
  if (const int stored = stored_types_[block.type]; stored >= 0)
    block.mirrored |= store->graph->schema().edge_types[stored].undirected;
  times_seen.add(block.times_seen);
  std::uint64_t& id_count = id_counts_[block.type];
  block.first_id = id_count;
  id_count =
      block.ids.empty() ? id_count + rows : std::max(id_count, std::ranges::max(block.ids) + 1);
  if (!block.ids.empty()) has_given_ids_[block.type] = true;
  // A type is undirected if all that it gets is.
  bool& undirected = schema.edge_types[block.type].undirected;
  if (edge_counts_[block.type] == 0 || rows != 0)
    undirected = block.mirrored && (undirected || edge_counts_[block.type] == 0);
  edge_counts_[block.type] += rows;
  if (block.mirrored) {
    edge_counts_[block.type] += std::ranges::count_if(
        block.edges, [](InputEdge edge) { return edge.source != edge.target; });
  }
  schema.time_digits = std::max(schema.time_digits, block.time_digits);
  stripes.is_whole() ? hold(std::move(block)) : hold_own_stripes(block);
}

void ParsedInput::hold(EdgeBlock block) {
  block_numbers_[block.type].push_back(blocks_.size());
  HeldBlock& held = blocks_.emplace_back(HeldBlock{.block = std::move(block)});
  held.has_ids = !held.block.ids.empty();
  const std::uint64_t bytes = held.block.memory_bytes();
  if (block_bytes_ + bytes <= limits_.block_bytes) {
    block_bytes_ += bytes;
    return;
  }
  if (stripes.is_whole()) mark_small_ids(held.block);  // now, which saves reading it back for that
  held.offset = block_file_->reserve(bytes);
  held.rows_on_disk = held.block.edges.size();
  save(held.block, held.offset);
  held.block.drop_rows();
}

void ParsedInput::mark_small_ids(const EdgeBlock& block) {
  const EdgeType& type = schema.edge_types[block.type];
  vertices[type.source_type].mark_small(block.edges, &InputEdge::source);
  vertices[type.target_type].mark_small(block.edges, &InputEdge::target);
}

void ParsedInput::end_reading() {
  end_generation();
  limits_.workers.for_each(blocks_.size(), [&](std::size_t number, unsigned /*worker*/) {
    if (between_blocks) between_blocks();
    mark_small_ids(blocks_[number].block);
  });
}

void ParsedInput::drop_edges() {
  blocks_.clear();
  block_bytes_ = 0;
  block_file_.reset();
}

void ParsedInput::add_rows(EdgeBlock block, std::span<const std::int64_t> sources,
                           std::span<const std::int64_t> targets) {
  const EdgeType& type = schema.edge_types[block.type];
  block.edges.reserve(sources.size());
  for (std::size_t row = 0; row < sources.size(); ++row)
    block.edges.push_back(
        {key_of(type.source_type, sources[row]), key_of(type.target_type, targets[row])});
  add(std::move(block));
  if (ids_need_room()) end_generation();
}

IdKey ParsedInput::key_of(int vertex_type, const Cells& ids, std::size_t row) {
  if (!ids.is_text()) return key_of(vertex_type, ids.get<std::int64_t>(row));
  const std::int64_t value = plain_integer(ids.text(row)).value_or(-1);
  return IdKeys::is_small(value) ? static_cast<IdKey>(value)
                                 : vertices[vertex_type].keys->intern(ids.text(row));
}

void ParsedInput::declare_range(int vertex_type, std::int64_t first, std::int64_t end) {
  InputVertices& own = vertices[vertex_type];
  for (std::int64_t id = first; id < end;) {
    const std::int64_t count = std::min(64 - id % 64, end - id);
    own.small_ids[id / 64] |= UINT64_MAX >> (64 - count) << id % 64;
    id += count;
    own.raise_small_end(static_cast<IdKey>(id));
  }
}

void ParsedInput::declare_ids(int vertex_type, const Cells& ids) {
  for (std::size_t row = 0; row < ids.rows; ++row) {
    const IdKey key = key_of(vertex_type, ids, row);
    if (key < IdKeys::kFirstInterned) declare_range(vertex_type, key, key + 1);
    if (row % 1024 == 0 && ids_need_room()) end_generation();
  }
}

void ParsedInput::expect_edges(std::uint64_t count) const {
  if (on_expected_edges) on_expected_edges(count);
}

std::uint64_t ParsedInput::id_bytes() const {
  std::uint64_t bytes = 0;
  for (const InputVertices& type : vertices) bytes += type.keys->memory_bytes();
  return bytes;
}

bool ParsedInput::ids_need_room() const { return id_bytes() > limits_.id_bytes; }

void ParsedInput::end_generation() {
  if (between_blocks) between_blocks();
  for (InputVertices& type : vertices) type.end_generation(id_file_);
  ++generation_;
}

void ParsedInput::save(const EdgeBlock& block, std::uint64_t offset) {
  block_file_->write(offset, std::span(block.edges));
  block_file_->write(offset += block.edges.size() * sizeof(InputEdge), std::span(block.weights));
  block_file_->write(offset += block.weights.size() * sizeof(float), std::span(block.times));
  block_file_->write(offset + block.times.size() * sizeof(Time), std::span(block.ids));
}

void ParsedInput::load(const HeldBlock& held, EdgeBlock& into) const {
  into.type = held.block.type;
  into.time_digits = held.block.time_digits;
  into.first_id = held.block.first_id;
  into.mirrored = held.block.mirrored;
  const EdgeType& type = schema.edge_types[into.type];
  std::uint64_t offset = held.offset;
  const auto read = [&](auto& values, bool has) {
    values.resize(has ? held.rows_on_disk : 0);
    block_file_->read(offset, std::span(values));
    offset += std::span(values).size_bytes();
  };
  read(into.edges, true);
  read(into.weights, type.has_weights);
  read(into.times, type.has_times);
  read(into.ids, held.has_ids);
}

void ParsedInput::read_blocks(int edge_type,
                              const std::function<void(const EdgeBlock&, unsigned)>& visit) const {
  std::vector<EdgeBlock> loaded(limits_.workers.count);
  const std::vector<std::size_t>& numbers = block_numbers_[edge_type];
  limits_.workers.for_each(numbers.size(), [&](std::size_t i, unsigned worker) {
    const HeldBlock& held = blocks_[numbers[i]];
    if (between_blocks) between_blocks();
    if (held.rows_on_disk != 0) load(held, loaded[worker]);
    visit(held.rows_on_disk != 0 ? loaded[worker] : held.block, worker);
  });
}

void ParsedInput::read_blocks_in_order(const std::function<void(const EdgeBlock&)>& visit) const {
  EdgeBlock loaded;
  for (const HeldBlock& held : blocks_) {
    if (held.rows_on_disk != 0) load(held, loaded);
    visit(held.rows_on_disk != 0 ? loaded : held.block);
  }
}

void ParsedInput::update_blocks(const BlockFilter& wanted,
                                const std::function<void(EdgeBlock&)>& visit) {
  std::vector<EdgeBlock> loaded(limits_.workers.count);
  limits_.workers.for_each(blocks_.size(), [&](std::size_t number, unsigned worker) {
    HeldBlock& held = blocks_[number];
    if (!wanted(held.block)) return;
    if (between_blocks) between_blocks();
    if (held.rows_on_disk == 0) return visit(held.block);
    load(held, loaded[worker]);
    visit(loaded[worker]);
    save(loaded[worker], held.offset);
    held.block.time_digits = loaded[worker].time_digits;
  });
}

}  // namespace edgeloam::storage
