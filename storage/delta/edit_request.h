#pragma once

#include <edgeloam/history.h>
#include <edgeloam/schema_change.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/format/commit.h"
#include "storage/graph/time_text.h"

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
    /// The edit whose vertex or edge it belongs to. The type and the id are then unused.
    std::optional<std::size_t> edit{};
    std::size_t edits_before = SIZE_MAX;  ///< A later removal of its vertex drops it.
    ValueForm form = ValueForm::kNumbers;

    std::string_view text() const {
      return {reinterpret_cast<const char*>(values.data()), values.size()};
    }
    /// What a row of the form kInstant or kCell says as a time.
    std::optional<DecimalTime> time() const;
  };
  struct Condition {
    std::string since;  ///< The key of the snapshot that was read, or only its commit's number.
    Read read;
    Id id;
    std::string type;
    std::uint64_t line = 0;
  };
  struct Alteration {
    SchemaChange change;
    std::uint64_t line = 0;
  };

  /// Each throws kInvalidArgument for what no store would take.
  void add(EditKind kind, Id source, Id target, std::string_view type);
  void add(EditKind kind, Id id, std::string_view type);
  void add(Row row);
  void add(Condition condition);
  void remove_edges_older_than(DecimalTime time, std::string_view type);
  void set_values_of_last(const Values& its_values);
  std::uint16_t type_number(std::string_view name);

  std::size_t size() const { return edits.size() + rows.size() + alterations.size(); }
  /// Whether resolving it may read through all edges of a type.
  bool may_scan() const;
  /// Tells it from a request with other edits.
  std::uint64_t digest() const;
  /// Between the ids of its added edges and the form in which a Request has them.
  std::vector<std::int64_t> pack_edge_ids(std::span<const EdgeId> edge_ids) const;
  std::vector<EdgeId> unpack_edge_ids(std::span<const std::int64_t> runs) const;
  /// Throws the error again, as one of that line if the edits were read from a file.
  [[noreturn]] void fail_at(std::uint64_t line, const Error& error) const;

  std::vector<Id> ids;
  /// Their ends are positions in `ids`, and their types values of `type_numbers`, or 0 for none.
  std::vector<Edit> edits;
  std::map<std::string, std::uint16_t, std::less<>> type_numbers;
  std::vector<Values> values;  ///< By edit; those at the end may be left out.
  std::vector<Row> rows;
  std::vector<Condition> conditions;
  std::vector<Alteration> alterations;  ///< They come before the edits.
  /// Where the edits were read, for errors; empty if they were not.
  std::string file;
  std::vector<std::uint64_t> lines;
};

/// Throws kInvalidArgument unless it is finite and not negative.
float checked_weight(double weight);

}  // namespace edgeloam::storage
