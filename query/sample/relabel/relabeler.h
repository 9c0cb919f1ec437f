#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "query/sample/job/batch_limit.h"
#include "storage/format/page.h"
#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {

using storage::Vertex;

/// A batch's vertices so far.
struct BatchRows {
  ScratchVector<Vertex> vertices;
  /// Where subgraphs are disjoint, the row of each one's seed; else empty.
  ScratchVector<std::uint32_t> seeds;
};

/// Maps vertices to their rows in one batch.
class Relabeler {
 public:
  static constexpr std::uint32_t kNoRow = UINT32_MAX;

  virtual ~Relabeler() = default;

  /// Turns to a batch, with room for `more` rows. A repeated vertex keeps its first row.
  virtual void load(const BatchRows& rows, std::size_t more) = 0;
  /// The same, where it holds these rows already.
  virtual void reserve(const BatchRows& rows, std::size_t more) = 0;
  virtual std::uint32_t find(const BatchRows& rows, Vertex vertex, std::uint32_t seed) const = 0;
  /// Replaces each vertex by its row, adding rows for the new ones. `seeds` is parallel, or empty.
  virtual void relabel(std::span<Vertex> drawn, std::span<const std::uint32_t> seeds,
                       BatchRows& rows) = 0;
};

/// An array with 4 bytes for each index of the graph: one prefetchable access and no branch. It
/// cannot keep subgraphs disjoint.
std::unique_ptr<Relabeler> array_relabeler(Vertex index_count);
/// A hash table with 14 to 18 bytes for each row that it has room for.
std::unique_ptr<Relabeler> hash_relabeler();

}  // namespace edgeloam::query
