// A request for the draws of some lists, of one batch, hop and edge type. It says all that they
// depend on, so an owner keeps nothing of the jobs that it serves.
#pragma once

#include "query/sample/relabel/batch_builder.h"
#include "query/shard/hot_copies.h"

namespace edgeloam::query {

struct DrawOrder {
  const SampleJob& job;
  const Route& route;
  Admitted admitted;
  Selection selection;
  StreamKey key;
  /// If given, the lists are taken whole, and only these neighbors are kept. They rise.
  std::optional<std::span<const Vertex>> among{};
};

/// The lists' seeds are empty unless they have any.
void pack_draw_request(const DrawOrder& order, std::span<const Vertex> vertices,
                       std::span<const std::uint32_t> seeds, Packer& into);

/// The answer has each list's number of draws, then all their neighbors, then their edge ids. With
/// `copies` it draws from those, and not from the shard's own lists.
Message answer_draws(const storage::Graph& graph, Unpacker request, const Runtime& runtime,
                     const Peers& peers, const HotListCopies* copies = nullptr);

/// Room to read those arrays of some lists: through the mapping if the window is 0, and else from
/// disk.
struct ListRoom {
  ListRoom(const storage::Adjacency& lists, unsigned arrays, MemoryPool& memory);

  Reservation room;
  std::uint64_t window_bytes = 0;
};

}  // namespace edgeloam::query
