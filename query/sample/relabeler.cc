#include "query/sample/relabeler.h"

#include <algorithm>

namespace edgeloam::query {

void Relabeler::load(std::span<const Vertex> rows) {
  first_label_ += row_count_;
  if (first_label_ > kMaxRows) {
    std::ranges::fill(labels_.span(), 0);
    first_label_ = 1;
  }
  row_count_ = static_cast<std::uint32_t>(rows.size());
  for (std::uint32_t row = row_count_; row-- > 0;) labels_[rows[row]] = first_label_ + row;
}

void Relabeler::relabel(std::span<Vertex> drawn, ScratchVector<Vertex>& rows) {
  constexpr std::size_t kLookAhead = 32;
  rows.resize(row_count_ + drawn.size());
  Vertex* const row_vertices = rows.data();
  std::uint32_t* const labels = labels_.data();
  const std::uint32_t first_label = first_label_;
  std::uint32_t row_count = row_count_;

  for (std::size_t i = 0; i < drawn.size(); ++i) {
    __builtin_prefetch(labels + drawn[std::min(i + kLookAhead, drawn.size() - 1)], 1);
    const Vertex vertex = drawn[i];
    // A stale label wraps around to a large row, so the minimum is the next free one.
    const std::uint32_t row = std::min(labels[vertex] - first_label, row_count);
    labels[vertex] = first_label + row;
    row_vertices[row_count] = vertex;
    row_count += row == row_count ? 1 : 0;
    drawn[i] = row;
  }
  row_count_ = row_count;
  rows.resize(row_count);
}

}  // namespace edgeloam::query
