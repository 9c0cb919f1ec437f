#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/graph/adjacency.h"
#include "storage/graph/edited_list.h"

namespace edgeloam::storage {

/// An edge that some commits added, or their removal of every older copy of one.
struct Change {
  Vertex vertex;
  Vertex neighbor;
  const EdgeData* added;  ///< Null for a removal.
};

/// Works out a vertex's edits from its old ones and its changes.
class ListMerger {
 public:
  ListMerger(const Adjacency& sealed, EdgeColumns columns) : sealed_(sealed), columns_(columns) {}

  /// Appends the edits to `out`, and describes them in `list`, but for its stretches. Requires the
  /// changes of one vertex, by neighbor and then by arrival. Returns how many edges the list gains.
  std::int64_t merge(const EditedList& old, std::span<const Change> changes, EditedList& list,
                     EditArrays& out);

 private:
  struct Entry {
    ListEdit edit;
    EdgeData data;
  };

  std::uint32_t count_up_to(Time time, std::int64_t neighbor) const;
  void remove_sealed_copies();
  void remove_sealed(std::uint32_t position);
  void set_weight_scale(Vertex vertex, EditedList& list) const;
  void write(EditedList& list, EditArrays& out) const;

  const Adjacency& sealed_;
  EdgeColumns columns_;
  const Partition* partition_ = nullptr;
  ListExtent extent_{};
  std::vector<Vertex> removed_neighbors_;
  std::vector<Entry> entries_;
};

}  // namespace edgeloam::storage
