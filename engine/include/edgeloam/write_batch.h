#pragma once

#include <edgeloam/schema.h>
#include <edgeloam/types.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace edgeloam {

namespace detail {
struct EditList;
}

/// A commit refuses a value that the edge's type has no column for.
struct EdgeValues {
  std::string type{};
  /// Finite and not negative; 1 if unset. It is kept as a float32.
  std::optional<double> weight{};
  /// Required where the edge type has times.
  std::optional<Time> time{};
};

/// Edits that Database::commit() applies in order, all or none. It holds up to 100,000,000. Text
/// that cannot be an id (empty, not UTF-8, or over 64 KiB) throws kInvalidArgument at once.
class EDGELOAM_API WriteBatch {
 public:
  WriteBatch();
  WriteBatch(const WriteBatch& other);
  WriteBatch& operator=(const WriteBatch& other);
  ~WriteBatch();

  /// Reads lines of "+ SOURCE TARGET [weight=W] [time=T]", "- SOURCE TARGET", "+v ID", "-v ID" and
  /// "= COLUMN ID VALUE...", each of which may end in "type=NAME". The file may be compressed, or
  /// "-" for standard input.
  static WriteBatch from_file(const std::filesystem::path& file);

  /// Also adds the two vertices if they are new. An edge that exists gains a parallel copy.
  WriteBatch& add_edge(Id source, Id target, const EdgeValues& values = {});
  /// Removes the edge and its parallel copies, if there are any. In a graph with one vertex type,
  /// an empty `type` means every edge type.
  WriteBatch& remove_edge(Id source, Id target, std::string_view type = {});
  /// Does nothing to a vertex that exists. A new id takes the next index.
  WriteBatch& add_vertex(Id id, std::string_view type = {});
  /// Removes its edges too. No other vertex takes its index: if the id is added again, it gets
  /// the index and its rows back.
  WriteBatch& remove_vertex(Id id, std::string_view type = {});

  /// Sets the row of a vertex's id, or of an EdgeId, after the batch's other edits. The values are
  /// converted to the column's type, and one that does not fit it fails the commit.
  template <std::ranges::contiguous_range Values>
  WriteBatch& set_row(std::string column, Id id, const Values& values, std::string type = {}) {
    return set_row(std::move(column), std::move(id),
                   value_type_of<std::ranges::range_value_t<Values>>(),
                   std::as_bytes(std::span(values)), std::move(type));
  }
  WriteBatch& set_row(std::string column, Id id, ValueType value_type,
                      std::span<const std::byte> values, std::string type = {});

  std::size_t size() const;
  void clear();

 private:
  friend struct detail::EditList;

  std::unique_ptr<detail::EditList> edits_;
};

}  // namespace edgeloam
