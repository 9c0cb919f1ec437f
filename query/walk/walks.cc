#include "query/walk/walks.h"

#include <algorithm>
#include <array>

#include "query/walk/walk_rule.h"
#include "storage/base/arithmetic.h"
#include "storage/read/list_scanner.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

using storage::LiveList;
using storage::Vertex;

constexpr unsigned kNeighbors = storage::EdgeArrays::kNeighbors;
constexpr std::size_t kProposals = WalkRule::kProposals;

// Takes some walks forward together, so that their reads can be sorted or overlapped.
class Walkers {
 public:
  static constexpr std::uint64_t kBytesPerWalker = 144;

  /// A longer list costs more to read than to find in HubLists.
  static constexpr std::uint32_t kLongestRead = 128;
  static constexpr std::uint32_t kLongestReadFromDisk = 2048;

  Walkers(const storage::EdgeSet& edges, const WalkRule& rule, const WalkOptions& options,
          storage::ListScanner& scanner, HubLists* hubs)
      : lists_(edges.adjacency(options.direction)),
        by_time_(edges.columns.times),
        options_(options),
        rule_(rule),
        scanner_(scanner),
        hubs_(hubs) {}

  // Each walk has its start, and kNoStep after that.
  void run(std::span<Index> walks, std::uint32_t first_number) {
    const std::size_t length = options_.steps + 1;
    for (std::size_t step = 1; step < length; ++step) {
      const StreamKey key = rule_.key_of_step(step);
      walkers_.clear();
      for (std::uint32_t walk = 0; walk < walks.size() / length; ++walk) {
        Index* next = &walks[walk * length + step];
        if (next[-1] != kNoStep)
          walkers_.push_back(
              {.next = next,
               .draws = Draws(key, static_cast<Vertex>(next[-1]), first_number + walk)});
      }
      rule_.is_uniform(step) ? step_uniformly() : step_with_bias();
    }
  }

 private:
  struct Proposal {
    Vertex vertex;
    std::uint32_t luck;  // it is taken if this is below its chance
  };
  struct Walker {
    Index* next;
    Draws draws;
    std::array<Proposal, kProposals> proposals{};
    std::uint32_t degree = 0;
    SortedNeighbors before{};  // of the vertex that it came from, if those are at hand
  };

  template <class Visit, class Want>
  void scan(std::ptrdiff_t steps_back, Visit visit, Want want) {
    vertices_.clear();
    for (const Walker& walker : walkers_)
      vertices_.push_back(static_cast<Vertex>(walker.next[-steps_back]));
    scanner_.scan(
        lists_, kNeighbors, vertices_,
        [&](std::size_t i, const LiveList& list) { visit(walkers_[i], list); },
        [&](std::size_t i, const LiveList& list, storage::WindowBuffer& buffer) {
          want(walkers_[i], list, buffer);
        });
  }

  // Calls take(place) for each edge that the draws pick. A copy of them foresees what is to be
  // read.
  template <class Take>
  static void pick(Draws& draws, const LiveList& list, std::size_t count, Take take) {
    for (std::size_t i = 0; i < count && list.degree != 0; ++i) {
      const storage::Place place = list.locate(draws.below(list.degree));
      take(i, place, count > 1 ? draws.below(WalkRule::kCertain) : 0);
    }
  }

  void propose(std::size_t count) {
    scan(
        1,
        [count](Walker& walker, const LiveList& list) {
          walker.degree = list.degree;
          pick(walker.draws, list, count,
               [&](std::size_t i, storage::Place place, std::uint32_t luck) {
                 walker.proposals[i] = {.vertex = list.neighbor(place), .luck = luck};
               });
        },
        [count](const Walker& walker, const LiveList& list, storage::WindowBuffer& buffer) {
          Draws copy = walker.draws;
          pick(copy, list, count, [&](std::size_t, storage::Place place, std::uint32_t) {
            if (place.added == nullptr) buffer.want(place.edge, 1);
          });
        });
    std::erase_if(walkers_, [](const Walker& walker) { return walker.degree == 0; });
  }

  void step_uniformly() {
    propose(1);
    for (const Walker& walker : walkers_) *walker.next = walker.proposals[0].vertex;
  }

  // By rejection, which needs no pass over a list, until such a pass would have cost less.
  void step_with_bias() {
    for (std::uint64_t refusals = kProposals; !walkers_.empty(); refusals += kProposals) {
      propose(kProposals);
      scan(
          2,
          [&](Walker& walker, const LiveList& before) {
            const auto taken = std::ranges::find_if(
                walker.proposals, [&](Proposal one) { return is_taken(walker, one, before); });
            if (taken != walker.proposals.end()) *walker.next = taken->vertex;
          },
          [&](Walker& walker, const LiveList& before, storage::WindowBuffer& buffer) {
            want_before(walker, before, buffer);
          });
      for (Walker& walker : walkers_) {
        if (*walker.next == kNoStep && WalkRule::steps_exactly(refusals, walker.degree))
          step_exactly(walker);
      }
      std::erase_if(walkers_, [](const Walker& walker) { return *walker.next != kNoStep; });
    }
  }

  bool is_hub(const LiveList& list) const {
    return hubs_ != nullptr && list.degree > (by_time_ ? kLongestRead : kLongestReadFromDisk);
  }

  void want_before(Walker& walker, const LiveList& before, storage::WindowBuffer& buffer) const {
    if (!walker.before && is_hub(before))
      walker.before = hubs_->find(static_cast<Vertex>(walker.next[-2]));
    if (!walker.before) buffer.want(before.begin, before.sealed_degree);
  }

  void find_hub(Walker& walker, const LiveList& before) const {
    if (walker.before || !is_hub(before)) return;
    const auto hub = static_cast<Vertex>(walker.next[-2]);
    walker.before = hubs_->find(hub);
    if (!walker.before) walker.before = hubs_->add(hub, before);
  }

  bool is_near(Walker& walker, Vertex vertex, const LiveList& before) const {
    find_hub(walker, before);
    return walker.before ? std::ranges::binary_search(*walker.before, vertex)
                         : before.contains(vertex, by_time_);
  }

  bool is_taken(Walker& walker, Proposal proposal, const LiveList& before) const {
    return rule_.takes(proposal.luck, proposal.vertex == walker.next[-2],
                       [&] { return is_near(walker, proposal.vertex, before); });
  }

  // The same distribution, for a walker whose every step is unlikely.
  void step_exactly(Walker& walker) {
    std::vector<Vertex> choices;
    scanner_.scan(lists_, kNeighbors, std::array{static_cast<Vertex>(walker.next[-1])},
                  [&](std::size_t /*place*/, const LiveList& list) {
                    list.for_each_neighbor([&](Vertex one) { choices.push_back(one); });
                  });
    std::vector<std::uint64_t> sums;
    const auto weigh = [&](std::size_t /*place*/, const LiveList& before) {
      find_hub(walker, before);
      if (by_time_ && !walker.before) walker.before = sort_neighbors(before);
      for (const Vertex vertex : choices) {
        sums.push_back((sums.empty() ? 0 : sums.back()) + (vertex == walker.next[-2] ? rule_.back
                                                           : is_near(walker, vertex, before)
                                                               ? rule_.near
                                                               : rule_.far));
      }
    };
    scanner_.scan(lists_, kNeighbors, std::array{static_cast<Vertex>(walker.next[-2])}, weigh,
                  [&](std::size_t /*place*/, const LiveList& before,
                      storage::WindowBuffer& buffer) { want_before(walker, before, buffer); });
    *walker.next = choices[std::ranges::upper_bound(sums, walker.draws.wide_below(sums.back())) -
                           sums.begin()];
  }

  storage::LiveAdjacency lists_;
  bool by_time_;
  const WalkOptions& options_;
  const WalkRule& rule_;
  storage::ListScanner& scanner_;
  HubLists* hubs_;  // null where lists are searched where they lie, or there is no room
  std::vector<Walker> walkers_;
  std::vector<Vertex> vertices_;
};

}  // namespace

std::vector<Index> random_walks(const storage::Graph& graph, std::span<const Index> starts,
                                const WalkOptions& options, const Runtime& runtime,
                                HubListShelf& shelf) {
  const WalkRule rule(graph, options, starts.size());
  const int type = rule.edge_type();
  const storage::EdgeSet& edges = graph.edges(type);
  const storage::Adjacency& lists = edges.adjacency(options.direction).sealed;
  const std::size_t length = options.steps + 1;
  // From disk, the more walkers share a read the better.
  constexpr std::size_t kMappedGroup = 2048;
  MemoryPool& memory = runtime.memory();
  const std::uint64_t result = starts.size() * length * sizeof(Index);
  const std::uint64_t walkers = starts.size() * Walkers::kBytesPerWalker;
  const auto hubs = shelf.of(graph, type, options.direction,
                             std::min(memory.limit() / 8, 2 * lists.array_bytes(kNeighbors)));
  const bool searches = options.q != 1 && options.steps > 1;
  std::vector<Demand> plans;
  std::vector<HubLists*> hubs_by_plan;
  const auto offer = [&](const Demand& plan, bool wants_hubs) {
    if (wants_hubs) {
      plans.emplace_back(plan).caches.push_back(hubs->cache());
      hubs_by_plan.push_back(hubs.get());
    }
    plans.push_back(plan);
    hubs_by_plan.push_back(nullptr);
  };
  offer({.least = result,
         .wish = result +
                 std::min(walkers, runtime.threads() * kMappedGroup * Walkers::kBytesPerWalker),
         .caches = lists.pages(kNeighbors | storage::EdgeArrays::kOffsets)},
        searches && edges.columns.times);
  const std::size_t mapped_plans = plans.size();
  const std::uint64_t window = storage::window_bytes_within(memory.limit());
  std::uint64_t buffer = 0;
  if (!memory.has_room_for(plans.back())) {
    buffer = 3 * storage::buffer_bytes(lists, kNeighbors, window);
    offer({.least = result + buffer,
           .wish = result + 2 * (runtime.threads() * buffer + walkers),
           .caches = lists.pages(storage::EdgeArrays::kOffsets)},
          searches);
  }
  const Reservation granted = memory.reserve("these walks", plans);
  const bool mapped = granted.plan() < mapped_plans;
  const std::uint64_t window_bytes = mapped ? 0 : window;
  const std::uint64_t room = (granted.bytes() - result) / 2;
  const Workers workers = mapped ? runtime.workers() : runtime.workers().at_most(room / buffer);
  const std::size_t group = std::max<std::size_t>(
      1, std::min(
             divide_up<std::size_t>(starts.size(), workers.count),
             mapped ? kMappedGroup
                    : std::max<std::size_t>(room / workers.count / Walkers::kBytesPerWalker, 256)));
  std::vector<Index> walks(starts.size() * length, kNoStep);
  for (std::size_t i = 0; i < starts.size(); ++i)
    walks[i * length] = graph.vertices(edges.source_type).checked(starts[i]);
  workers.for_each(divide_up(starts.size(), group), [&](std::size_t task, unsigned /*worker*/) {
    storage::ListScanner scanner(window_bytes);
    const std::size_t first = task * group;
    Walkers(edges, rule, options, scanner, hubs_by_plan[granted.plan()])
        .run(std::span(walks).subspan(first * length,
                                      std::min(group, starts.size() - first) * length),
             static_cast<std::uint32_t>(options.first_walk + first));
  });
  return walks;
}

}  // namespace edgeloam::query
