#pragma once

#include <deque>

#include "query/shard/draw_request.h"

namespace edgeloam::query {

/// The draws of some lists, which their owners make. What it is given must outlive it.
class ShardDraws {
 public:
  /// Sends the requests. A key with no vertex draws nothing.
  ShardDraws(const Owners& owners, HotCopies& hot, const DrawOrder& order, std::size_t lists,
             const std::function<ListKey(std::size_t)>& key_of);

  /// Draws what this rank has itself.
  void draw_own();
  void hold(const Wake& wake);
  /// Waits for the others, and returns how many draws there are in all.
  std::uint64_t wait();

  /// Calls visit(count, neighbors, edge ids or null) for each list in order.
  template <class Visit>
  void for_each(Visit visit) const {
    std::vector<Cursor> cursors = cursors_;
    for (const std::uint16_t group : groups_) {
      Cursor& own = cursors[group];
      const std::uint32_t count = *own.counts;
      visit(count, own.neighbors, own.ids);
      own.counts += own.step;
      own.neighbors += count;
      own.ids += own.ids != nullptr ? count : 0;
    }
  }

 private:
  struct Cursor {
    const std::uint32_t* counts = &kNone;
    const Vertex* neighbors = nullptr;
    const EdgeId* ids = nullptr;
    std::size_t step = 0;
  };
  static constexpr std::uint32_t kNone = 0;

  const Owners& owners_;
  HotCopies& hot_;
  const Route& route_;
  const Direction direction_;
  std::shared_ptr<const HotListCopies> copies_;
  // A list's group is its owner, or after those the one for copies, or the one that draws nothing.
  std::vector<std::uint16_t> groups_;
  std::vector<std::optional<Peers::Reply>> replies_;
  Message request_for_copies_;
  std::vector<Message> answers_;
  std::vector<Cursor> cursors_;
};

}  // namespace edgeloam::query
