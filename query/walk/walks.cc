#include "query/walk/walks.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "query/common/draw.h"
#include "storage/base/arithmetic.h"
#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/read/list_scanner.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::query {
namespace {

using storage::LiveList;
using storage::Vertex;

constexpr unsigned kNeighbors = storage::EdgeArrays::kNeighbors;
constexpr std::uint32_t kCertain = 1U << 31;
constexpr double kMostBias = 1e4;

// The chance, of kCertain, that a proposed step is taken.
struct Chances {
  explicit Chances(const WalkOptions& options) {
    const double least = std::min({options.p, 1.0, options.q});
    const auto chance = [&](double divisor) {
      return static_cast<std::uint32_t>(std::ceil(least / divisor * kCertain));
    };
    back = chance(options.p);
    near = chance(1);
    far = chance(options.q);
  }

  std::uint32_t back;
  std::uint32_t near;
  std::uint32_t far;
};

// Takes some walks forward together, so that their reads can be sorted or overlapped.
class Walkers {
 public:
  static constexpr std::size_t kProposals = 4;
  static constexpr std::uint64_t kBytesPerWalker = 128;

  Walkers(const storage::EdgeSet& edges, int type, const WalkOptions& options,
          storage::ListScanner& scanner)
      : lists_(edges.adjacency(options.direction)),
        by_time_(edges.columns.times),
        type_(type),
        options_(options),
        chances_(options),
        scanner_(scanner) {}

  // Each walk has its start, and kNoStep after that.
  void run(std::span<Index> walks, std::uint32_t first_number) {
    const std::size_t length = options_.steps + 1;
    for (std::size_t step = 1; step < length; ++step) {
      const StreamKey key = key_of({.random_seed = options_.random_seed,
                                    .epoch = options_.epoch,
                                    .purpose = Purpose::kWalks,
                                    .batch = step,
                                    .edge_type = static_cast<std::uint16_t>(type_)});
      walkers_.clear();
      for (std::uint32_t walk = 0; walk < walks.size() / length; ++walk) {
        Index* next = &walks[walk * length + step];
        if (next[-1] != kNoStep)
          walkers_.push_back(
              {.next = next,
               .draws = Draws(key, static_cast<Vertex>(next[-1]), first_number + walk)});
      }
      step == 1 || (options_.p == 1 && options_.q == 1) ? step_uniformly() : step_with_bias();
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
    bool stuck = false;
  };

  template <class Visit>
  void scan(std::ptrdiff_t steps_back, Visit visit) {
    vertices_.clear();
    for (const Walker& walker : walkers_)
      vertices_.push_back(static_cast<Vertex>(walker.next[-steps_back]));
    scanner_.scan(lists_, kNeighbors, vertices_,
                  [&](std::size_t i, const LiveList& list) { visit(walkers_[i], list); });
  }

  static Vertex propose(Walker& walker, const LiveList& list) {
    return list.neighbor(list.locate(walker.draws.below(list.degree)));
  }

  void step_uniformly() {
    scan(1, [](Walker& walker, const LiveList& list) {
      if (list.degree != 0) *walker.next = propose(walker, list);
    });
  }

  // By rejection, which needs no pass over a list.
  void step_with_bias() {
    constexpr int kMostRounds = 8;
    for (int round = 0; round < kMostRounds && !walkers_.empty(); ++round) {
      scan(1, [](Walker& walker, const LiveList& list) {
        walker.stuck = list.degree == 0;
        for (std::size_t i = 0; i < kProposals && !walker.stuck; ++i)
          walker.proposals[i] = {.vertex = propose(walker, list),
                                 .luck = walker.draws.below(kCertain)};
      });
      std::erase_if(walkers_, [](const Walker& walker) { return walker.stuck; });
      scan(2, [&](Walker& walker, const LiveList& before) {
        const auto taken = std::ranges::find_if(
            walker.proposals, [&](Proposal one) { return is_taken(walker, one, before); });
        if (taken != walker.proposals.end()) *walker.next = taken->vertex;
      });
      std::erase_if(walkers_, [](const Walker& walker) { return *walker.next != kNoStep; });
    }
    for (Walker& walker : walkers_) step_exactly(walker);
  }

  bool is_taken(const Walker& walker, Proposal proposal, const LiveList& before) const {
    if (proposal.vertex == walker.next[-2]) return proposal.luck < chances_.back;
    const bool if_near = proposal.luck < chances_.near;
    const bool if_far = proposal.luck < chances_.far;
    return if_near == if_far || before.contains(proposal.vertex, by_time_) ? if_near : if_far;
  }

  std::vector<Vertex> neighbors_of(Index index) {
    std::vector<Vertex> neighbors;
    scanner_.scan(lists_, kNeighbors, std::array{static_cast<Vertex>(index)},
                  [&](std::size_t /*place*/, const LiveList& list) {
                    list.for_each_neighbor([&](Vertex one) { neighbors.push_back(one); });
                  });
    return neighbors;
  }

  // The same distribution, for a walker whose every step is unlikely.
  void step_exactly(Walker& walker) {
    std::vector<Vertex> near = neighbors_of(walker.next[-2]);
    std::ranges::sort(near);
    const std::vector<Vertex> choices = neighbors_of(walker.next[-1]);
    const auto chance = [&](Vertex vertex) -> std::uint64_t {
      return vertex == walker.next[-2]                  ? chances_.back
             : std::ranges::binary_search(near, vertex) ? chances_.near
                                                        : chances_.far;
    };
    std::uint64_t total = 0;
    for (const Vertex vertex : choices) total += chance(vertex);
    std::uint64_t unit = walker.draws.wide_below(total);
    auto chosen = choices.begin();
    for (; unit >= chance(*chosen); ++chosen) unit -= chance(*chosen);
    *walker.next = *chosen;
  }

  storage::LiveAdjacency lists_;
  bool by_time_;
  int type_;
  const WalkOptions& options_;
  Chances chances_;
  storage::ListScanner& scanner_;
  std::vector<Walker> walkers_;
  std::vector<Vertex> vertices_;
};

void check_options(const WalkOptions& options, std::size_t walks) {
  if (options.steps < 0 || options.steps > INT32_MAX)
    fail(ErrorCode::kInvalidArgument, "a walk takes 0 to {} steps, not {}", INT32_MAX,
         options.steps);
  for (const double bias : {options.p, options.q}) {
    if (!(bias >= 1 / kMostBias && bias <= kMostBias))
      fail(ErrorCode::kInvalidArgument, "p and q must be from {} to {}, not {}", 1 / kMostBias,
           kMostBias, bias);
  }
  if (options.first_walk < 0 || options.first_walk + walks > UINT32_MAX)
    fail(ErrorCode::kInvalidArgument, "an epoch's walks are numbered from 0 to {}", UINT32_MAX - 1);
}

}  // namespace

std::vector<Index> random_walks(const storage::Graph& graph, std::span<const Index> starts,
                                const WalkOptions& options, const Runtime& runtime) {
  check_options(options, starts.size());
  const int type = find_edge_type(graph.schema(), options.type);
  const storage::EdgeSet& edges = graph.edges(type);
  if (edges.source_type != edges.target_type) {
    fail(ErrorCode::kInvalidArgument, "a walk stays within one type of vertex, and {} joins two",
         storage::describe_edge_type(graph.schema(), type));
  }
  const storage::Adjacency& lists = edges.adjacency(options.direction).sealed;
  const std::size_t length = options.steps + 1;
  // From disk, the more walkers share a read the better.
  constexpr std::size_t kMappedGroup = 2048;
  MemoryPool& memory = runtime.memory();
  const std::uint64_t result = starts.size() * length * sizeof(Index);
  const std::uint64_t walkers = starts.size() * Walkers::kBytesPerWalker;
  std::vector plans{Demand{.least = result,
                           .wish = result + std::min(walkers, runtime.threads() * kMappedGroup *
                                                                  Walkers::kBytesPerWalker),
                           .caches = lists.pages(kNeighbors | storage::EdgeArrays::kOffsets)}};
  const std::uint64_t window = storage::window_bytes_within(memory.limit());
  std::uint64_t buffer = 0;
  if (!memory.has_room_for(plans[0])) {
    buffer = 3 * storage::buffer_bytes(lists, kNeighbors, window);
    plans.push_back({.least = result + buffer,
                     .wish = result + 2 * (runtime.threads() * buffer + walkers),
                     .caches = lists.pages(storage::EdgeArrays::kOffsets)});
  }
  const Reservation granted = memory.reserve("these walks", plans);
  const bool mapped = granted.plan() == 0;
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
    Walkers(edges, type, options, scanner)
        .run(std::span(walks).subspan(first * length,
                                      std::min(group, starts.size() - first) * length),
             static_cast<std::uint32_t>(options.first_walk + first));
  });
  return walks;
}

}  // namespace edgeloam::query
