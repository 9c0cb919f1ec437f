#include "storage/import/edge_blocks.h"

#include <algorithm>
#include <utility>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

bool EdgeBlock::add_time(DecimalTime time) {
  if (time.digits > time_digits && !raise_time_digits(time.digits <= 6 ? 6 : 9)) return false;
  const std::optional<Time> scaled = time.with_digits(time_digits);
  times.push_back(scaled.value_or(0));
  return scaled.has_value();
}

bool EdgeBlock::raise_time_digits(int digits) {
  for (Time& time : times) {
    const auto scaled = DecimalTime{.value = time, .digits = time_digits}.with_digits(digits);
    if (!scaled) return false;
    time = *scaled;
  }
  time_digits = digits;
  return true;
}

int ParsedInput::vertex_type(const std::string& name) {
  const auto number = std::ranges::find(schema.vertex_types, name) - schema.vertex_types.begin();
  if (number == std::ssize(vertices)) {
    schema.vertex_types.push_back(name);
    vertices.emplace_back();
  }
  return static_cast<int>(number);
}

int ParsedInput::edge_type(const EdgeType& type) {
  const auto number = std::ranges::find(schema.edge_types, type) - schema.edge_types.begin();
  if (number == std::ssize(rows)) {
    if (number == kMaxTypes)
      fail(ErrorCode::kBadInput, "the input has more edge types than the limit of {}", kMaxTypes);
    schema.edge_types.push_back(type);
    rows.push_back(0);
  }
  return static_cast<int>(number);
}

void ParsedInput::add(EdgeBlock block) {
  block.first_id = rows[block.type];
  rows[block.type] += block.edges.size();
  block_bytes += block.memory_bytes();
  schema.time_digits = std::max(schema.time_digits, block.time_digits);
  blocks.push_back(std::move(block));
}

std::uint64_t ParsedInput::edge_count(int type) const {
  std::uint64_t edges = rows[type];
  for (const EdgeBlock& block : blocks) {
    if (!block.mirrored || block.type != type) continue;
    edges += std::ranges::count_if(block.edges, [](InputEdge e) { return e.source != e.target; });
  }
  return edges;
}

std::uint64_t ParsedInput::memory_bytes() const {
  std::uint64_t bytes = block_bytes;
  for (const InputVertices& type : vertices) bytes += type.keys.memory_bytes();
  return bytes;
}

}  // namespace edgeloam::storage
