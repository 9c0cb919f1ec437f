// What making a commit reads of the latest graph's edges.
//
// On shards every rank makes the same commit, and most lists are another's. A read that has no
// answer yet finds no edge, and is noted. Then the owners answer all such reads in one exchange,
// and the work begins again. That takes a few passes, however many reads there are.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "storage/delta/edge_finder.h"
#include "storage/runtime/collective.h"

namespace edgeloam::storage {

/// Gives the graph just before the commit. It costs a fold.
using LatestGraph = std::function<const Graph&()>;

class EdgeReads {
 public:
  using Visit = std::function<void(const StoredEdge&)>;

  /// `ranks` is null for a whole store.
  EdgeReads(LatestGraph latest, EdgeFinder& finder, MemoryPool& memory, Collective* ranks)
      : latest_(std::move(latest)), finder_(finder), memory_(memory), ranks_(ranks) {}

  /// Calls `pass` until all that it reads is known. It must start afresh each time.
  void settle(const std::function<void()>& pass);
  /// Whether this pass has read what is not known yet, and so will not count.
  bool is_guessing() const { return !open_.empty(); }
  const Graph& graph() const { return latest_(); }

  std::vector<StoredEdge> between(int type, Vertex source, Vertex target);
  /// Whether that very copy is there. Requires a type with ids.
  bool has(int type, const StoredEdge& edge);
  void for_each_of(int type, Direction direction, Vertex vertex, const Visit& visit);
  void for_each_before(int type, Time time, const Visit& visit);
  /// As EdgeFinder::find().
  std::vector<StoredEdge> with_ids(int type, std::vector<std::uint64_t> ids);

 private:
  enum class Kind { kWithId, kBetween, kOut, kIn, kBefore };
  struct Question {
    Kind kind;
    int type;
    std::uint64_t first;
    std::uint64_t second = 0;

    auto operator<=>(const Question&) const = default;
  };

  void read(const Question& question, const Visit& visit);
  void read_here(const Question& question, const Visit& visit) const;
  void read_between(const EdgeSet& edges, Vertex source, Vertex target, const Visit& visit) const;
  Message own_answers();
  void exchange_answers();

  LatestGraph latest_;
  EdgeFinder& finder_;
  MemoryPool& memory_;
  Collective* ranks_;
  std::set<Question> open_;
  std::map<Question, std::vector<StoredEdge>> answers_;
};

}  // namespace edgeloam::storage
