#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/time_text.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

inline constexpr std::size_t kMaxCommitEdits = 100'000'000;

/// Edits as a user gives them, with names that only a store can look up.
struct EditRequest {
  struct Values {
    std::optional<float> weight{};
    std::optional<DecimalTime> time{};
    bool mirrors = false;  ///< It is the reverse of the edge before it, and shares its id.
  };
  struct Row {
    std::string column;
    std::string type;
    Id id;
    ValueType value_type;
    std::vector<std::byte> values;
    std::uint64_t line = 0;
  };

  /// Each throws kInvalidArgument for what no store would take.
  void add(EditKind kind, Id source, Id target, std::string_view type);
  void add(EditKind kind, Id vertex, std::string_view type);
  void add(Row row);
  void set_values_of_last(const Values& its_values);
  std::uint16_t type_number(std::string_view name);

  std::size_t size() const { return edits.size() + rows.size(); }
  /// Tells it from a request with other edits.
  std::uint64_t digest() const;

  std::vector<Id> ids;
  /// Their ends are positions in `ids`, and their types values of `type_numbers`, or 0 for none.
  std::vector<Edit> edits;
  std::map<std::string, std::uint16_t, std::less<>> type_numbers;
  std::vector<Values> values;  ///< By edit; those at the end may be left out.
  std::vector<Row> rows;
  /// Where the edits were read, for errors; empty if they were not.
  std::string file;
  std::vector<std::uint64_t> lines;
};

/// Throws kInvalidArgument unless it is finite and not negative.
float checked_weight(double weight);

class Graph;

/// Looks up names, and gives an index to each new id that is added. Removing what was never there
/// is no edit. `graph` is of the latest generation, and `last` the latest commit after it, or null.
Commit resolve(const EditRequest& request, const Graph& graph, const Commit* last,
               MemoryPool& memory);

}  // namespace edgeloam::storage
