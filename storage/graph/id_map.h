#pragma once

#include <edgeloam/types.h>

#include <deque>
#include <memory>
#include <shared_mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "storage/base/sorted_runs.h"
#include "storage/graph/id_run.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::storage {

/// The indices that are vertices in one snapshot.
struct LiveIndices {
  Vertex count;
  const IndexSet& removed;
};

/// Every id that has an index: the sealed runs, then those added since. All snapshots of one
/// generation share it, and each ignores the indices past its own. An id that was removed and came
/// back is there twice. Safe from many threads.
class IdMap : public std::enable_shared_from_this<IdMap> {
 public:
  explicit IdMap(std::vector<std::shared_ptr<const IdRun>> runs);

  std::span<const std::shared_ptr<const IdRun>> runs() const { return runs_; }
  Vertex sealed_size() const { return sealed_size_; }

  /// Gives canonical ids the indices from `first` on, unless that has been done.
  void append(Vertex first, std::span<const Id> ids);
  /// Forgets the indices from `count` on, which a commit that failed had taken.
  void truncate(Vertex count);

  /// kNoVertex for an id that is no vertex.
  std::vector<Vertex> find_all(std::span<const Id> ids, LiveIndices live,
                               Lookup purpose = Lookup::kToRead) const;
  /// The same, with no more of the ids resident than the pool has room for.
  std::vector<Vertex> find_all(std::span<const Id> ids, LiveIndices live, Lookup purpose,
                               MemoryPool& memory) const;
  Id at(Vertex vertex) const;
  /// Calls visit(i) for each of the vertices, for it to call at() within that room.
  void visit_all(std::span<const Index> vertices, MemoryPool& memory,
                 const std::function<void(std::size_t)>& visit) const;

  Cache pages() const { return {shared_from_this(), sealed_bytes_}; }
  void release(unsigned part = 0) const;

 private:
  template <class Less, class LookUp>
  void look_up_in_order(std::size_t count, Less less, MemoryPool& memory, LookUp look_up) const;

  std::vector<std::shared_ptr<const IdRun>> runs_;
  Vertex sealed_size_ = 0;
  std::uint64_t sealed_bytes_ = 0;

  mutable std::shared_mutex mutex_;
  struct Added {
    Id id;
    Vertex earlier;  // the added index that the id had before, or kNoVertex
  };
  std::deque<Added> added_;
  std::unordered_map<Id, Vertex> latest_indices_;
};

}  // namespace edgeloam::storage
