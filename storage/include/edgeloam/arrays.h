// A graph in the caller's memory. Nothing is copied whole, so the arrays may be mapped files.
#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace edgeloam {

/// A row for each vertex or edge, back to back.
struct ArrayColumn {
  std::string name{};
  ValueType value_type = ValueType::kFloat32;
  std::span<const std::byte> bytes{};
  std::vector<std::int64_t> shape{};  ///< Of a row. Empty for one number.
  bool is_boolean = false;
};

/// Makes the ids from 0 to count - 1, and no others, the vertices of a type. Each is its own index.
struct ArrayVertices {
  std::string type{};
  std::int64_t count = 0;
  std::vector<ArrayColumn> columns{};
};

/// All the edges of one type. If it has columns, the edges' ids are stored too.
struct ArrayEdges {
  std::string source_type{};
  std::string relation{};
  std::string target_type{};
  std::span<const std::int64_t> sources{};  ///< Sources and targets are ids, not indices.
  std::span<const std::int64_t> targets{};
  std::span<const float> weights{};  ///< Weights and times: none, or one for each edge.
  std::span<const Time> times{};
  std::vector<ArrayColumn> columns{};
  /// If set, the times are the ticks of Instants with these digits.
  std::optional<int> instant_digits{};
};

struct ArrayGraph {
  std::vector<ArrayEdges> edges{};
  /// A type that is not here has the ids that appear in its edges.
  std::vector<ArrayVertices> vertices{};
};

}  // namespace edgeloam
