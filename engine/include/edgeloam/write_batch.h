#pragma once

#include <edgeloam/history.h>
#include <edgeloam/schema.h>
#include <edgeloam/schema_change.h>
#include <edgeloam/types.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace edgeloam {

namespace detail {
struct EditList;
}

class Snapshot;

/// A row of one column, as in `{"amount", 250}`, `{"x", floats}`, `{"status", "paid"}`, `{"at",
/// now}` or `{"y", std::nullopt}`. A commit converts the values to the column's type, and fails if
/// one does not fit it.
struct RowValues {
  RowValues(std::string its_column, ValueType its_type, std::span<const std::byte> its_bytes)
      : column(std::move(its_column)),
        value_type(its_type),
        bytes(its_bytes.begin(), its_bytes.end()) {}
  template <std::ranges::contiguous_range Values>
    requires(!std::convertible_to<Values, std::string_view>)
  RowValues(std::string its_column, const Values& values)
      : RowValues(std::move(its_column), value_type_of<std::ranges::range_value_t<Values>>(),
                  std::as_bytes(std::span(values))) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  RowValues(std::string its_column, Number value)
      : RowValues(std::move(its_column), std::span(&value, 1)) {}
  RowValues(std::string its_column, std::string_view word)
      : RowValues(std::move(its_column), ValueType::kUint8, std::as_bytes(std::span(word))) {
    form = ValueForm::kWord;
  }
  RowValues(std::string its_column, Instant instant)
      : RowValues(std::move(its_column),
                  std::array<std::int64_t, 2>{instant.ticks, instant.digits}) {
    form = ValueForm::kInstant;
  }
  RowValues(std::string its_column, std::nullopt_t /*no_value*/)
      : RowValues(std::move(its_column), ValueType::kUint8, {}) {
    form = ValueForm::kNull;
  }

  std::string column;
  ValueType value_type;
  std::vector<std::byte> bytes;
  ValueForm form = ValueForm::kNumbers;
};

/// A commit refuses a value that the edge's type has no column for.
struct EdgeValues {
  std::string type{};
  /// Finite and not negative; 1 if unset. It is kept as a float32.
  std::optional<double> weight{};
  /// Required where the edge type has times.
  std::optional<Time> time{};
  std::vector<RowValues> rows{};
  /// In place of `time`. One with more decimals than the store has makes the commit raise those.
  std::optional<Instant> instant{};
};

/// Edits that Database::commit() applies in order, all or none. It holds up to 100,000,000. Text
/// that cannot be an id (empty, not UTF-8, or over 64 KiB) throws kInvalidArgument at once.
class EDGELOAM_API WriteBatch {
 public:
  WriteBatch();
  WriteBatch(const WriteBatch& other);
  WriteBatch& operator=(const WriteBatch& other);
  ~WriteBatch();

  /// Reads an edit file, which has a line for each of the calls below. It may be compressed, or "-"
  /// for standard input.
  static WriteBatch from_file(const std::filesystem::path& file);

  // In an undirected type, each edit of an edge acts on both directions.

  /// Also adds the two vertices if they are new. An edge that exists gains a parallel copy.
  WriteBatch& add_edge(Id source, Id target, const EdgeValues& values = {});
  /// The same, but an edge that exists keeps its id, and takes the values that are given. The
  /// commit fails if that edge has parallel copies.
  WriteBatch& upsert_edge(Id source, Id target, const EdgeValues& values = {});
  /// Removes the edge and its parallel copies, if there are any. In a graph with one vertex type,
  /// an empty `type` means every edge type.
  WriteBatch& remove_edge(Id source, Id target, std::string_view type = {});
  /// Removes that one edge, if it is still there. A writer's first such commit reads all edges.
  WriteBatch& remove_edge_by_id(EdgeId id, std::string_view type = {});
  /// Removes each edge with an earlier time. An empty `type` means every type that has times.
  WriteBatch& remove_edges_older_than(Time time, std::string_view type = {});
  WriteBatch& remove_edges_older_than(Instant instant, std::string_view type = {});
  /// A new id takes the next index, and one that exists only takes the rows. A type whose ids are
  /// integers refuses one that is text.
  WriteBatch& add_vertex(Id id, std::string_view type = {},
                         const std::vector<RowValues>& rows = {});
  /// Removes its edges and all their rows too. If the id is added again, it is a new vertex.
  WriteBatch& remove_vertex(Id id, std::string_view type = {});

  /// Sets the row of a vertex's id, or of an EdgeId, after the batch's other edits, unless a later
  /// one removes that. The values are converted to the column's type, and one that does not fit it
  /// fails the commit.
  template <std::ranges::contiguous_range Values>
  WriteBatch& set_row(std::string column, Id id, const Values& values, std::string type = {}) {
    return set_row(std::move(column), std::move(id),
                   value_type_of<std::ranges::range_value_t<Values>>(),
                   std::as_bytes(std::span(values)), std::move(type));
  }
  WriteBatch& set_row(std::string column, Id id, ValueType value_type,
                      std::span<const std::byte> values, std::string type = {});
  WriteBatch& set_row(Id id, RowValues values, std::string type = {});

  /// A batch's changes of the schema come before its other edits, and take a commit number of their
  /// own. They compact the store on the way.
  WriteBatch& alter(SchemaChange change);

  /// Makes the commit throw kConflict if what was read has changed since the snapshot. `id` is that
  /// of a vertex, or an EdgeId, and `type` is an edge type unless a vertex was read.
  WriteBatch& require_unchanged(const Snapshot& snapshot, Read read, Id id, std::string type = {});
  /// The same if anything has changed.
  WriteBatch& require_unchanged(const Snapshot& snapshot) {
    return require_unchanged(snapshot, Read::kEverything, {});
  }

  std::size_t size() const;
  void clear();

 private:
  friend struct detail::EditList;

  std::unique_ptr<detail::EditList> edits_;
};

}  // namespace edgeloam
