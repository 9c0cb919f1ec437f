#pragma once

#include <edgeloam/types.h>

#include <cstddef>
#include <filesystem>
#include <memory>

namespace edgeloam {

/// Edits that Database::commit() applies in order, all or none. It holds up to 100,000,000. Text
/// that cannot be an id (empty, not UTF-8, or over 64 KiB) throws kInvalidArgument at once.
class EDGELOAM_API WriteBatch {
 public:
  WriteBatch();
  WriteBatch(const WriteBatch& other);
  WriteBatch& operator=(const WriteBatch& other);
  ~WriteBatch();

  /// Reads lines of "+ SOURCE TARGET", "- SOURCE TARGET", "+v ID" and "-v ID". The file may be
  /// compressed, or "-" for standard input.
  static WriteBatch from_file(const std::filesystem::path& file);

  /// Also adds its ends. An edge that exists gains a parallel copy.
  WriteBatch& add_edge(Id source, Id target);
  /// Removes every copy, if there is any.
  WriteBatch& remove_edge(Id source, Id target);
  /// Does nothing to a vertex that exists. A new id takes the next index.
  WriteBatch& add_vertex(Id vertex);
  /// Removes its edges too. No other vertex takes its index, and it gets it back if it returns.
  WriteBatch& remove_vertex(Id vertex);

  std::size_t size() const;
  void clear();

 private:
  friend class Database;
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace edgeloam
