#include "query/sample/relabel/relabeler.h"

#include <algorithm>
#include <array>

#include "storage/base/mapping.h"

namespace edgeloam::query {
namespace {

struct Cursor {
  std::uint32_t* labels;
  std::uint32_t first_label;
  Vertex* rows;
};

// Returns the new number of rows. Stores to addresses that depend on a label come last, because
// where speculative store bypass is off, as in many virtual machines, later loads wait for them.
template <std::size_t kCount>
std::uint32_t relabel_group(Vertex* drawn, Cursor cursor, std::uint32_t row_count) {
  std::array<Vertex, kCount> vertices{};
  std::array<std::uint32_t, kCount> free_rows{};
  std::copy_n(drawn, kCount, vertices.begin());
  for (std::size_t i = 0; i < kCount; ++i) {
    // A stale label wraps around to a large row, so the minimum is the next free one.
    const std::uint32_t row = std::min(cursor.labels[vertices[i]] - cursor.first_label, row_count);
    cursor.labels[vertices[i]] = cursor.first_label + row;
    drawn[i] = row;
    free_rows[i] = row_count;
    row_count += row == row_count ? 1 : 0;
  }
  for (std::size_t i = 0; i < kCount; ++i) cursor.rows[free_rows[i]] = vertices[i];
  return row_count;
}

class ArrayRelabeler : public Relabeler {
 public:
  explicit ArrayRelabeler(Vertex index_count) : labels_(index_count) {}

  void load(const BatchRows& rows, std::size_t /*more*/) override {
    first_label_ += row_count_;
    if (first_label_ > kMaxRows) {
      std::ranges::fill(labels_.span(), 0);
      first_label_ = 1;
    }
    row_count_ = static_cast<std::uint32_t>(rows.vertices.size());
    for (std::uint32_t row = row_count_; row-- > 0;)
      labels_[rows.vertices[row]] = first_label_ + row;
  }

  void reserve(const BatchRows& /*rows*/, std::size_t /*more*/) override {}

  std::uint32_t find(const BatchRows& /*rows*/, Vertex vertex,
                     std::uint32_t /*seed*/) const override {
    const std::uint32_t row = labels_[vertex] - first_label_;
    return row < row_count_ ? row : kNoRow;
  }

  void relabel(std::span<Vertex> drawn, std::span<const std::uint32_t> /*seeds*/,
               BatchRows& batch) override {
    ScratchVector<Vertex>& rows = batch.vertices;
    constexpr std::size_t kGroup = 8;
    constexpr std::size_t kLookAhead = 48;
    rows.resize(row_count_ + drawn.size());
    const Cursor cursor{.labels = labels_.data(), .first_label = first_label_, .rows = rows.data()};
    std::uint32_t row_count = row_count_;
    std::size_t i = 0;
    for (; i + kLookAhead + kGroup <= drawn.size(); i += kGroup) {
      for (std::size_t j = 0; j < kGroup; ++j)
        __builtin_prefetch(&labels_[drawn[i + kLookAhead + j]], 1);
      row_count = relabel_group<kGroup>(&drawn[i], cursor, row_count);
    }
    for (; i < drawn.size(); ++i) row_count = relabel_group<1>(&drawn[i], cursor, row_count);
    row_count_ = row_count;
    rows.resize(row_count);
  }

 private:
  // A label is a row plus first_label_, which rises from batch to batch, so lower ones are stale
  // and nothing has to be erased.
  LargeArray<std::uint32_t> labels_;
  std::uint32_t first_label_ = 1;
  std::uint32_t row_count_ = 0;
};

}  // namespace

std::unique_ptr<Relabeler> array_relabeler(Vertex index_count) {
  return std::make_unique<ArrayRelabeler>(index_count);
}

}  // namespace edgeloam::query
