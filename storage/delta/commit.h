#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/format/page.h"

namespace edgeloam::storage {

/// These numbers are stored.
enum class EditKind : std::uint32_t {
  kAddEdge = 0,
  kRemoveEdge = 1,
  kAddVertex = 2,
  kRemoveVertex = 3
};

/// An edit of a vertex has it as both ends.
struct Edit {
  EditKind kind;
  Vertex source;
  Vertex target;
};

inline constexpr std::size_t kMaxCommitEdits = 100'000'000;

/// Edits as a user gives them: their ends are positions in `ids`.
struct EditRequest {
  void add(EditKind kind, Id source, Id target);
  void add(EditKind kind, Id vertex);

  std::vector<Id> ids;
  std::vector<Edit> edits;
};

/// Edits as they are logged, in order: their ends are vertex indices.
struct Commit {
  std::uint64_t number = 0;  ///< From 1, with no gaps.
  std::vector<Id> new_ids;   ///< They take the next indices.
  std::vector<Edit> edits;
};

using Commits = std::vector<std::shared_ptr<const Commit>>;

class IdMap;

/// Gives an index to each new id that is added. Removing what was never there is no edit.
Commit resolve(const EditRequest& request, const IdMap& ids, std::uint64_t number);

}  // namespace edgeloam::storage
