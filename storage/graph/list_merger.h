#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "storage/graph/adjacency.h"
#include "storage/graph/edited_list.h"

namespace edgeloam::storage {

/// An edge that some commits added, or their removal of older copies of one.
struct ListChange {
  enum class Kind { kRemoveAll, kAdd, kRemoveCopy };

  Vertex vertex;
  Vertex neighbor;
  const EdgeData* data;  ///< Of the edge that is added, or the copy that is removed.
  Kind kind;
};

/// Works out a vertex's edits from its old ones and its changes.
class ListMerger {
 public:
  /// It is then given these changes, list by list.
  ListMerger(const Adjacency& sealed, EdgeColumns columns, std::span<const ListChange> changes);

  /// Appends the edits to `out`, and describes them in `list`, but for its stretches. Requires the
  /// changes of one vertex, by neighbor and then by arrival. Returns how many edges the list gains.
  std::int64_t merge(const EditedList& old, std::span<const ListChange> changes, EditedList& list,
                     EditArrays& out);
  /// The same where the changes only add edges at the list's end. It then appends just their edits,
  /// and costs nothing for the old ones. Otherwise it returns false.
  bool extend(const EditedList& old, std::span<const ListChange> changes, EditArrays& out);

 private:
  struct Entry {
    auto order() const {
      return std::tuple(edit.position, !edit.added, data.time, edit.neighbor, data.id);
    }

    ListEdit edit;
    EdgeData data;
  };

  using Copy = std::tuple<Vertex, Time, std::uint64_t>;

  void turn_to(Vertex vertex);
  void append_added(std::span<const ListChange> changes);
  std::uint32_t count_up_to(Time time, std::int64_t neighbor) const;
  std::uint32_t position_for(const ListChange& added) const;
  bool is_removed(Vertex neighbor, const EdgeData& edge) const;
  void remove_sealed_copies();
  void remove_sealed(std::uint32_t position);
  void set_weight_scale(Vertex vertex, EditedList& list) const;
  void write(EditedList& list, EditArrays& out, std::int64_t surplus = 0,
             std::uint64_t surplus_units = 0) const;

  const Adjacency& sealed_;
  EdgeColumns columns_;
  const ListChange* first_change_;
  std::vector<std::uint32_t> counts_;  // for each change that adds, its count_up_to()
  const Partition* partition_ = nullptr;
  ListExtent extent_{};
  std::vector<Vertex> removed_neighbors_;
  std::vector<Copy> removed_copies_;
  std::vector<Entry> entries_;
};

}  // namespace edgeloam::storage
