#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "query/traverse/routes.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {

/// How lists are read: a block at a time, which is longer only for a single long list.
struct ReadingPlan {
  std::size_t planned_edges() const { return std::max(block_edges, longest_list); }

  std::uint64_t window_bytes = 0;  ///< 0 where the lists are mapped.
  std::size_t block_edges = 1 << 16;
  std::size_t block_lists = 1024;
  std::size_t longest_list = 0;
  /// Called before a reader takes that many more bytes, for a list that is longer still.
  std::function<void(std::uint64_t)> reserve{};
};

/// One thread's view of lists as plain arrays. They are shown in place where they can be, and are
/// else copied together from their types, their edits and the disk.
class alignas(64) ListReader {
 public:
  using Visit = std::function<void(std::span<const NeighborList>)>;
  static constexpr std::uint64_t kBytesPerList = 80;

  /// The routes and the plan must outlive it.
  ListReader(const ListRoutes& routes, const ReadingPlan& plan, unsigned thread)
      : routes_(routes), plan_(plan), thread_(thread), scanner_(plan.window_bytes) {}

  /// Requires at most the plan's block of vertices.
  void read(std::span<const storage::Vertex> vertices, Follow follow, const Visit& visit);
  storage::WindowBuffer& buffer() { return scanner_.buffer(); }

 private:
  bool is_weighted() const { return (routes_.arrays & storage::EdgeArrays::kWeights) != 0; }
  void read_in_place(std::span<const storage::Vertex> vertices, const ListRoute& route,
                     const Visit& visit);
  bool show_run(std::span<const storage::Vertex> vertices, const ListRoute& route,
                const Visit& visit);
  bool join_runs(std::span<const storage::Vertex> vertices, const ListRoute& one,
                 const ListRoute& other, const Visit& visit);
  void read_copies(std::span<const storage::Vertex> vertices, Follow follow, const Visit& visit);
  void fill_lists(Follow follow);
  bool has_room(std::uint64_t degree) const {
    return lists_.empty() || edges_ + degree <= plan_.block_edges;
  }
  std::size_t add_copy(storage::Vertex vertex, std::uint64_t degree);
  void copy(const storage::LiveList& list, const ListRoute& route, std::size_t to);
  void deliver(const Visit& visit);

  const ListRoutes& routes_;
  const ReadingPlan& plan_;
  unsigned thread_;
  storage::ListScanner scanner_;
  std::vector<NeighborList> lists_;
  std::uint64_t edges_ = 0;  // of those lists
  std::vector<NeighborList> run_;
  std::vector<storage::Vertex> neighbors_;
  std::vector<float> weights_;
  std::vector<std::size_t> cursors_;  // where each list's next piece goes
  std::vector<storage::Vertex> own_vertices_;
  std::vector<std::uint32_t> own_places_;
};

}  // namespace edgeloam::query
