#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "storage/base/mapping.h"
#include "storage/base/scratch_vector.h"
#include "storage/format/page.h"

namespace edgeloam::query {

using storage::Vertex;

/// Maps vertices to their rows in one batch, through an array with 4 bytes for each vertex of the
/// graph: one prefetchable access and no branch, where a hash table would probe.
class Relabeler {
 public:
  static constexpr std::uint64_t kBytesPerVertex = sizeof(std::uint32_t);
  /// The most rows that a batch may have.
  static constexpr std::uint64_t kMaxRows = (std::uint64_t{1} << 31) - 1;

  explicit Relabeler(Vertex vertex_count) : labels_(vertex_count) {}

  std::size_t vertex_count() const { return labels_.size(); }

  /// Turns to a batch that has these rows so far. A repeated vertex keeps its first row.
  void load(std::span<const Vertex> rows);
  /// Requires a vertex of the batch.
  std::uint32_t row_of(Vertex vertex) const { return labels_[vertex] - first_label_; }
  /// Replaces each vertex by its row, adding rows for the new ones.
  void relabel(std::span<Vertex> drawn, ScratchVector<Vertex>& rows);

 private:
  // A label is a row plus first_label_, which rises from batch to batch, so lower ones are stale
  // and nothing has to be erased.
  LargeArray<std::uint32_t> labels_;
  std::uint32_t first_label_ = 1;
  std::uint32_t row_count_ = 0;
};

}  // namespace edgeloam::query
