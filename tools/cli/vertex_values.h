#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <variant>
#include <vector>

#include "tools/cli/flags.h"
#include "tools/cli/table_output.h"

namespace edgeloam::cli {

/// What an algorithm found, by index in the range of all types.
struct VertexValues {
  std::string name;
  /// Numbers, of which infinity is no value, or labels that are vertices.
  std::variant<RawVector<double>, RawVector<Index>> values;
  bool is_whole = false;  ///< Whether the numbers are written as integers.
};

/// Where a whole-graph algorithm's result goes: --output, --column, and a summary.
struct ResultFlags {
  using Compute = std::function<VertexValues(const Snapshot&, nlohmann::ordered_json& summary)>;

  void add_to(CLI::App& command);
  void run(StoreArguments& store, ValueType value_type, const Compute& compute) const;

  OutputFlags rows;
  std::string column;
};

}  // namespace edgeloam::cli
