#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"
#include "storage/format/segment.h"

namespace edgeloam::storage {

namespace records {
class Partition;
}

/// Where a vertex's neighbors lie among its partition's edges.
struct ListExtent {
  std::uint32_t begin;
  std::uint32_t degree;
};

struct Chunk {
  std::uint64_t first_page;  ///< In the segment.
  std::uint32_t first_edge;  ///< In the partition.
  std::uint32_t edges;
};

/// Pages of a segment that hold neighbors as plain 32-bit words, for a device that reads the file.
struct RawPages {
  std::uint64_t first_page;
  std::size_t count;
  std::uint32_t first_edge;  ///< In the partition: the one that the first page starts with.
};

/// The arrays that have a value for each edge of a partition, as plain values however the chunks
/// hold them. Those that its type lacks are empty.
struct EdgeArrays {
  /// Bits, in the order of all(), with which a query names those that it reads.
  enum Name : unsigned { kNeighbors = 1, kWeights = 2, kWeightSums = 4, kTimes = 8, kIds = 16 };
  /// The same for a partition's arrays by vertex, and for all that it has.
  static constexpr unsigned kOffsets = 32;
  static constexpr unsigned kAll = 63;

  std::array<CheckedBytes*, 5> all() { return {&neighbors, &weights, &weight_sums, &times, &ids}; }
  std::array<const CheckedBytes*, 5> all() const {
    return {&neighbors, &weights, &weight_sums, &times, &ids};
  }
  /// Calls visit(number, array) for each that is named and not empty.
  template <class Visit>
  void for_each(unsigned names, Visit visit) const {
    for (unsigned i = 0; i < all().size(); ++i) {
      if ((names >> i & 1) != 0 && all()[i]->bytes() != 0) visit(i, *all()[i]);
    }
  }

  std::uint64_t id(std::uint64_t edge) const {
    if (ids.size() == neighbors.size()) return ids[edge];
    return ids[2 * edge] | std::uint64_t{ids[2 * edge + 1]} << 32;
  }
  EdgeData data(std::uint32_t edge) const {
    return {.time = times.size() != 0 ? times[edge] : 0,
            .id = ids.size() != 0 ? id(edge) : 0,
            .weight = weights.size() != 0 ? weights[edge] : 1};
  }
  void release(unsigned names = kAll) const {
    for_each(names, [](unsigned /*number*/, const CheckedBytes& array) { array.release_pages(); });
  }

  CheckedArray<Vertex> neighbors;
  CheckedArray<float> weights;
  /// The weight_units() of a list's edges, up to and including each.
  CheckedArray<std::uint64_t> weight_sums;
  CheckedArray<Time> times;
  /// One word for an edge, or two.
  CheckedArray<std::uint32_t> ids;
};

/// The sealed lists of a range of vertices, in one direction. Safe from many threads.
class Partition {
 public:
  Partition(const Location& file, const records::Partition& record);

  Vertex first_vertex() const { return first_vertex_; }
  Vertex end_vertex() const { return end_vertex_; }
  std::uint32_t vertex_count() const { return end_vertex_ - first_vertex_; }
  std::uint32_t edge_count() const { return static_cast<std::uint32_t>(edges_.neighbors.size()); }

  /// Requires a vertex of this partition, as do the next two.
  const std::uint32_t* list_bounds(Vertex vertex) const {
    const std::uint32_t* bounds = offsets_.from_if_checked(vertex - first_vertex_);
    return bounds != nullptr ? bounds : offsets_.slice(vertex - first_vertex_, 2).data();
  }
  ListExtent list(Vertex vertex) const {
    const std::uint32_t* bounds = list_bounds(vertex);
    return {.begin = bounds[0], .degree = bounds[1] - bounds[0]};
  }
  std::uint8_t weight_scale(Vertex vertex) const { return weight_scales_[vertex - first_vertex_]; }

  const CheckedArray<std::uint32_t>& offsets() const { return offsets_; }
  const CheckedArray<Vertex>& neighbors() const { return edges_.neighbors; }
  const EdgeArrays& edges() const { return edges_; }
  /// Those that hold a range of its edges.
  RawPages raw_pages(std::uint32_t first_edge, std::uint32_t end_edge) const {
    const std::uint32_t page = first_edge / kEdgesPerPage;
    return {.first_page = edges_.neighbors.first_page() + page,
            .count = (end_edge + kEdgesPerPage - 1) / kEdgesPerPage - page,
            .first_edge = static_cast<std::uint32_t>(page * kEdgesPerPage)};
  }
  /// Whether every page has been checked.
  bool is_checked() const;
  /// Takes the arrays that are named out of resident memory.
  void release(unsigned names = EdgeArrays::kAll) const;

  const Segment& segment() const { return segment_; }
  /// Its position among the folders that the user gave; 0 where the store has none.
  unsigned drive() const { return drive_; }
  std::span<const Chunk> chunks() const { return chunks_; }

 private:
  Vertex first_vertex_;
  Vertex end_vertex_;
  unsigned drive_;
  CheckedArray<std::uint32_t> offsets_;
  EdgeArrays edges_;
  CheckedArray<std::uint8_t> weight_scales_;
  Segment segment_;
  std::vector<Chunk> chunks_;
};

}  // namespace edgeloam::storage
