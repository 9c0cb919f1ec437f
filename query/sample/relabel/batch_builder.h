#pragma once

#include <edgeloam/sample.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <functional>
#include "query/sample/job/batch_limit.h"
#include "query/sample/job/batch_seeds.h"
#include "query/sample/job/negatives.h"
#include "query/sample/job/sample_job.h"
#include "query/sample/relabel/relabeler.h"
#include "storage/graph/flat_lists.h"
#include "storage/read/list_scanner.h"
#include "storage/runtime/call_context.h"
#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {

/// The lists of one edge type that a hop expands.
struct Expansion {
  const Route* route;
  std::size_t hop;
  Selection selection;
  StreamKey key;
  std::uint32_t first_list;
  std::uint32_t end_list;
  std::uint32_t edges = 0;  ///< Once the hop is absorbed.
  /// If set, it stands for the route's lists, and only their neighbors are read.
  const storage::FlatLists* flat = nullptr;
};

/// A frontier vertex's list, and where its draws belong.
struct FrontierList {
  storage::LiveList live;
  Vertex vertex;       ///< Within its type.
  std::uint32_t seed;  ///< Its seed's row where subgraphs are disjoint, and else 0.
  std::uint32_t first_draw;
};

/// The random numbers of a list's draws.
inline Draws draws_of(const Expansion& expansion, const FrontierList& list) {
  return {expansion.key, list.vertex, list.seed};
}

/// What a batch's draws along one route may take.
struct Admitted {
  /// Whether a list may draw fewer than it has places for. It leaves kNoVertex in the others.
  bool filters(const Route& route) const {
    return route.weighted || route.by_edge_time || route.neighbor_times != nullptr ||
           !route.excluded.empty() || !links_excluded.empty();
  }
  TimeWindow window(std::uint32_t seed) const {
    return seed_windows.empty() ? common_window : common_window.within(seed_windows[seed]);
  }

  TimeWindow common_window;
  std::span<const TimeWindow> seed_windows;
  std::span<const Exclusion> links_excluded;
  bool has_window_starts;
  bool only_latest;
};

/// The same with where they go, by place.
struct DrawTarget : Admitted {
  Vertex* drawn;
  EdgeId* ids;  ///< Null where they are not wanted.
};

/// A list as its owner on another shard is asked for it.
struct ListKey {
  Vertex vertex;  ///< Within its type, or kNoVertex for a seed that came before.
  std::uint32_t seed;
};

/// Grows one batch's subgraph, and is the same for every device that the host drives:
///
///   start(); for each hop { begin_hop(); size_lists(); make_room(); <fill>; absorb_hop(); }
///   finish_subgraph();
///
/// Devices differ only in how they fill each list's draws. A builder keeps its memory for the next.
class BatchBuilder {
 public:
  explicit BatchBuilder(std::pmr::memory_resource* memory = std::pmr::new_delete_resource());

  /// The job must outlive the batch. Loads the seeds into the relabeler.
  void start(const SampleJob& job, std::size_t batch, const BatchLimit& limit,
             storage::ListScanner& scanner, Relabeler& relabeler, const NonEdges& elsewhere = {});
  std::size_t hops_done() const { return hop_ends_.size() - 1; }

  /// Returns an expansion for each edge type that the hop draws from.
  std::span<const Expansion> begin_hop();
  std::span<const Expansion> expansions() const {
    return std::span(expansions_).subspan(hop_first_expansion_);
  }
  /// Finds the lists of the hop's next expansion, and sets places aside for the most that they can
  /// draw. It fills `block` with as many as fit at a time, and calls sized(those lists).
  template <class Sized>
  void size_lists(const Expansion& expansion, std::span<FrontierList> block, Sized sized) {
    for (std::size_t left = expansion.end_list - expansion.first_list; left > 0;) {
      check_cancelled();
      const std::span<FrontierList> lists = block.first(std::min(left, block.size()));
      size_next_lists(expansion, lists);
      sized(lists);
      left -= lists.size();
    }
  }
  /// Makes those places exist. If `tight`, it takes no more memory than they need.
  void make_room(bool tight = false);

  /// Each is for a list that has been sized.
  Vertex vertex_of(const Expansion& expansion, std::uint32_t list) const {
    return rows_.vertices[row_of(list)] - job_->rule().type_starts[expansion.route->own_type];
  }
  std::uint32_t most_draws(std::uint32_t list) const {
    return first_draws_[list + 1] - first_draws_[list];
  }
  void find_lists(const Expansion& expansion, std::span<const std::uint32_t> numbers,
                  std::span<FrontierList> lists) const;

  /// In place of size_lists(), where others have drawn: the next list has that many.
  ListKey key_of(const Expansion& expansion, std::uint32_t list) const {
    const std::uint32_t row = row_of(list);
    return {
        expansion.hop == 0 && repeated_seed_[row] ? storage::kNoVertex : vertex_of(expansion, list),
        rows_.seeds.empty() ? 0 : rows_.seeds[row]};
  }
  void size_next_list(std::uint32_t draws) { first_draws_.push_back(first_draws_.back() + draws); }

  Admitted admitted(const Route& route) const;
  bool is_filtered(const Route& route) const { return admitted(route).filters(route); }
  /// Valid until it makes room again.
  DrawTarget target(const Route& route) {
    return {admitted(route), drawn(), job_->options().edge_ids ? drawn_ids() : nullptr};
  }

  /// By place: neighbors, within their type, and edge ids if the job wants them.
  Vertex* drawn() { return edges_.data(); }
  EdgeId* drawn_ids() { return edge_ids_.data(); }
  std::span<Vertex> places_of(const Expansion& expansion) {
    return {drawn() + first_draws_[expansion.first_list],
            drawn() + first_draws_[expansion.end_list]};
  }

  /// Calls put(bytes) with all that it holds once a hop is sized, but for that hop's places.
  void save(const std::function<void(std::span<const std::byte>)>& put) const;
  /// Becomes such a batch again, and makes room. get(bytes) fills them with the next that were put.
  void restore(const SampleJob& job, const BatchLimit& limit,
               const std::function<void(std::span<std::byte>)>& get);

  /// `loaded` says that the relabeler still holds this batch.
  void absorb_hop(Relabeler& relabeler, bool loaded);
  /// Writes out the edges that were drawn.
  void finish(Batch& subgraph) const;

  const SampleJob& job() const { return *job_; }
  const BatchLimit& limit() const { return *limit_; }
  BatchSize size() const;
  /// What it holds once it has made room tightly.
  std::uint64_t memory_bytes() const;
  /// What absorbing this hop can add to that.
  std::uint64_t most_bytes_absorbed() const {
    return std::uint64_t{first_draws_.back() - first_draws_[hop_first_list_]} *
           (rows_.seeds.empty() ? 4 : 8);
  }
  void shrink();

 private:
  std::uint32_t row_of(std::uint32_t list) const { return typed_ ? list_rows_[list] : list; }
  void turn_to(const SampleJob& job, std::size_t batch, const BatchLimit& limit);
  template <class NumberAt>
  void look_up(const Expansion& expansion, NumberAt number_at, std::span<FrontierList> lists) const;
  void size_next_lists(const Expansion& expansion, std::span<FrontierList> lists);
  template <class Self, class Visit>
  static void for_each_array(Self& self, Visit visit);
  void close_gaps();
  void write_edges(const Expansion& expansion, std::size_t at, Subgraph& subgraph) const;
  void pack_edges(PackedEdges& packed) const;
  std::vector<std::uint32_t> write_vertices(Subgraph& subgraph) const;

  const SampleJob* job_ = nullptr;
  const BatchLimit* limit_ = nullptr;
  std::size_t batch_ = 0;
  bool typed_ = false;  // if not, each row has one list, of the same number
  BatchSeeds seeds_;
  std::vector<bool> repeated_seed_;
  BatchRows rows_;
  std::vector<std::uint32_t> hop_ends_;  // of the rows
  std::vector<Expansion> expansions_;
  std::size_t hop_first_expansion_ = 0;
  std::uint32_t hop_first_list_ = 0;
  ScratchVector<std::uint32_t> list_rows_;
  ScratchVector<std::uint32_t> first_draws_;  // of each list that is sized, then the end
  ScratchVector<Vertex> edges_;               // each edge's neighbor: its row, once absorbed
  ScratchVector<EdgeId> edge_ids_;
};

}  // namespace edgeloam::query
