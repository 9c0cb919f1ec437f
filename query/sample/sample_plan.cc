#include "query/sample/sample_plan.h"

#include <algorithm>
#include <vector>

#include "query/common/card_buffers.h"
#include "query/read/row_cache.h"
#include "query/sample/drawer.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// The rest is for the allocator's waste.
constexpr double kUsableShare = 0.94;
// A thread's stack, its drawer and its ring.
constexpr std::uint64_t kThreadBytes = 192 << 10;

BatchSize scaled(BatchSize size, double factor) {
  return {.rows = size.rows * factor, .edges = size.edges * factor};
}

class Planner {
 public:
  Planner(const SampleJob& job, const Budget& budget, unsigned cards)
      : job_(job),
        options_(job.options()),
        budget_(budget),
        cards_(cards),
        window_bytes_(window_bytes_within(budget.memory_bytes)) {
    const storage::Graph& graph = job.graph();
    for (const Route& route : job.rule().routes) {
      if (!route.draws() && options_.subgraph != SubgraphKind::kInduced) continue;
      lists_.emplace_back(&route.lists.sealed, route.arrays);
      if (Chooser::may_read_through(route)) {
        const std::uint64_t longest =
            buffer_bytes(route.lists.sealed, storage::EdgeArrays::kNeighbors,
                         std::min<std::uint64_t>(window_bytes_, 256 << 10)) /
            sizeof(Vertex);
        scratch_bytes_ = std::max(scratch_bytes_, longest * Chooser::kBytesPerEdgeRead);
      }
      if (route.neighbor_times != nullptr) always_mapped_ += route.neighbor_times->sealed_bytes();
    }
    if (job.links() && job.links()->reads_lists())
      lists_.emplace_back(graph.edges(job.links()->edge_type).out.get(),
                          storage::EdgeArrays::kNeighbors);
    for (const auto& [lists, arrays] : lists_) {
      always_mapped_ += lists->offset_bytes();
      edge_bytes_ += lists->array_bytes(arrays);
    }
    for (const Attachment& attached : job.rule().attachments)
      table_bytes_ += graph.table(attached.column).sealed_bytes();
    always_mapped_ += (edge_bytes_ + table_bytes_) / 1024;  // the checksums
    if (options_.vertex_ids) always_mapped_ += graph.id_bytes();
  }

  // If `greedy`, one batch may take the room of all caches.
  std::optional<SamplePlan> fastest_for(BatchSize size, bool greedy) {
    const auto most_threads =
        static_cast<unsigned>(std::min<std::size_t>(budget_.threads, job_.batch_count()));
    for (const EdgePath edges :
         {EdgePath::kMapped, cards_ != 0 ? EdgePath::kOnCards : EdgePath::kSwept}) {
      if (cards_ != 0 && edges == EdgePath::kMapped) continue;
      for (const bool columns_mapped : {true, false}) {
        SamplePlan plan{
            .edges = edges,
            .columns_mapped = columns_mapped,
            .threads = job_.batch_count() > 1 || edges != EdgePath::kMapped ? most_threads : 0,
            .batches_ahead = columns_mapped || job_.batch_count() == 1 ? 0U : 16U};
        while (!fits(plan, size, greedy)) {
          if (plan.threads == 0 && plan.batches_ahead == 0) break;
          plan.batches_ahead > 0 ? plan.batches_ahead /= 2 : plan.threads /= 2;
        }
        if (plan.limit.bytes > 0) return plan;
      }
    }
    return std::nullopt;
  }

  // A budget under which some plan fits. A larger one has larger windows.
  std::uint64_t budget_for(BatchSize size) const {
    for (Budget more = budget_;; more.memory_bytes += more.memory_bytes / 32 + 4096) {
      if (Planner(job_, more, cards_).fastest_for(size, /*greedy=*/true)) return more.memory_bytes;
    }
  }

 private:
  bool fits(SamplePlan& plan, BatchSize size, bool greedy) {
    plan.window_bytes = window_bytes_;
    plan.mapped_bytes = always_mapped_ + (plan.edges == EdgePath::kMapped ? edge_bytes_ : 0) +
                        (plan.edges == EdgePath::kOnCards ? host_array_bytes() : 0) +
                        (plan.columns_mapped ? table_bytes_ : 0);
    double room =
        static_cast<double>(budget_.memory_bytes) * kUsableShare -
        static_cast<double>(plan.mapped_bytes + job_.graph().pending_bytes() + job_.memory_bytes());
    // The seeds came as 64-bit indices, which were there beside the job for a moment.
    if (room <= 0 || 3 * job_.seeds().size() * sizeof(Vertex) > budget_.memory_bytes) return false;
    room -= static_cast<double>(buffers_of(plan));
    const double labels = 4.0 * job_.rule().type_starts.back() * plan.workers();
    plan.array_labels =
        !options_.disjoint && labels <= room / (plan.edges == EdgePath::kMapped ? 3 : 8);
    room -= plan.array_labels ? labels : 0;

    plan.limit = costs_of(plan);
    const double need = plan.limit.cost(size);
    const int caches = (plan.edges != EdgePath::kMapped ? 1 : 0) + (plan.columns_mapped ? 0 : 1);
    if (need * (plan.batches_ahead > 0 || (caches > 0 && plan.threads > 1) ? 1.5 : 1) >= room)
      return false;
    const double most = plan.limit.cost(job_.largest_batch(job_.rule().hops)) *
                        (options_.subgraph == SubgraphKind::kDirected ? 1.01 : 4);
    plan.limit.bytes =
        caches == 0 || greedy ? room : std::max({need, std::min(most, room / 8), 1.0});
    const auto share = static_cast<std::uint64_t>((room - plan.limit.bytes) / std::max(caches, 1));
    if (plan.edges == EdgePath::kSwept)
      plan.hot_page_bytes = std::bit_floor(budget_.memory_bytes / 32);
    if (plan.hot_page_bytes > share / 4) plan.hot_page_bytes = 0;
    if (plan.edges != EdgePath::kMapped) plan.wave_bytes = share - plan.hot_page_bytes;
    if (!plan.columns_mapped) plan.row_cache_bytes = share;
    return true;
  }

  // With a card, the host reads all but the neighbors, and those too where it filters by them.
  std::uint64_t host_array_bytes() const {
    std::uint64_t bytes = 0;
    for (const Route& route : job_.rule().routes) {
      const bool filters =
          !route.excluded.empty() || route.neighbor_times != nullptr || job_.excludes_link_edges();
      bytes += route.lists.sealed.array_bytes(
          filters ? route.arrays : route.arrays & ~storage::EdgeArrays::kNeighbors);
    }
    return bytes;
  }

  std::uint64_t buffers_of(const SamplePlan& plan) {
    const bool scans = options_.subgraph == SubgraphKind::kInduced ||
                       (job_.links() && job_.links()->reads_lists());
    const unsigned readers = plan.edges == EdgePath::kSwept ? plan.sweepers() : 0;
    const unsigned windows =
        readers + (scans && plan.edges != EdgePath::kMapped ? plan.workers() + 1 : 0);
    for (std::size_t i = 0; windows > 0 && !buffer_bytes_known_ && i < lists_.size(); ++i)
      buffer_bytes_ =
          std::max(buffer_bytes_, buffer_bytes(*lists_[i].first, lists_[i].second, window_bytes_));
    buffer_bytes_known_ |= windows > 0;
    return (cards_ != 0 ? cards_ * CardBuffers::within(budget_.memory_bytes, cards_).host_bytes()
                        : 0) +
           windows * buffer_bytes_ +
           std::max(readers, plan.workers()) * (kThreadBytes + scratch_bytes_) +
           (plan.columns_mapped ? 0 : 2 * window_bytes_);
  }

  // In bytes for each row and edge of a batch, with the room that vectors keep to spare.
  BatchLimit costs_of(const SamplePlan& plan) const {
    const auto only_if = [](bool holds, double bytes) { return holds ? bytes : 0; };
    const bool closed = options_.subgraph != SubgraphKind::kDirected;
    const bool chooses_many = std::ranges::any_of(job_.rule().routes, [](const Route& route) {
      return std::ranges::any_of(route.selections,
                                 [](Selection one) { return one.fanout > LaneDraws::kMaxFanout; });
    });
    const BatchSize builder{.rows = 12 + only_if(job_.rule().routes.size() > 1, 8) +
                                    only_if(closed, 16) +
                                    only_if(plan.edges == EdgePath::kOnCards, 96),
                            .edges = 8 + only_if(options_.edge_ids, 12) + only_if(closed, 40)};
    const BatchSize worker{.rows = 4 + only_if(options_.disjoint, 12),
                           .edges = only_if(!plan.array_labels, 11) +
                                    only_if(options_.disjoint, 4) +
                                    only_if(chooses_many, sizeof(Choice))};
    const BatchSize result{.rows = options_.disjoint ? 20.0 : 10.0,
                           .edges = options_.edge_ids ? 30.0 : 20.0};
    BatchSize attached{.rows = only_if(options_.vertex_ids, 2 * sizeof(Id))};
    for (const auto [number, seeds_only] : job_.rule().attachments) {
      const Column& column = job_.graph().schema().columns[number];
      const double cache =
          only_if(!plan.columns_mapped, 8 + RowCache::kBytesPerKey * plan.batches_ahead / 2.0);
      (column.of_edges ? attached.edges : attached.rows) +=
          only_if(!seeds_only, static_cast<double>(column.row_bytes()) + cache);
    }

    // A ThreadedSource has two results for each thread, and the reader has one.
    const bool mapped = plan.edges == EdgePath::kMapped;
    const bool staged = (attached.rows + attached.edges > 0 || !job_.rule().attachments.empty()) &&
                        !(mapped && plan.columns_mapped);
    const unsigned sampled = mapped ? 2 * plan.threads + 1 : 1;
    const unsigned filled = !staged ? sampled : plan.threads > 0 ? 3 : 1;
    const unsigned results = staged && plan.threads > 0 ? sampled + plan.batches_ahead + filled
                                                        : sampled + plan.batches_ahead;
    const unsigned builders = mapped ? plan.workers() : 1;
    const unsigned workers = plan.workers() + (closed && !mapped ? 1 : 0);
    return {.row_bytes = builders * builder.rows + workers * worker.rows + results * result.rows +
                         filled * attached.rows,
            .edge_bytes = builders * builder.edges + workers * worker.edges +
                          results * result.edges + filled * attached.edges,
            .max_edges = options_.max_edges};
  }

  const SampleJob& job_;
  const SampleOptions& options_;
  Budget budget_;
  unsigned cards_;
  std::uint64_t window_bytes_;
  std::vector<std::pair<const storage::Adjacency*, unsigned>>
      lists_;  // with the arrays that are read
  std::uint64_t always_mapped_ = 0;
  std::uint64_t edge_bytes_ = 0;
  std::uint64_t table_bytes_ = 0;
  std::uint64_t buffer_bytes_ = 0;
  std::uint64_t scratch_bytes_ = 0;  // of each chooser
  bool buffer_bytes_known_ = false;
};

}  // namespace

SamplePlan plan_sampling(const SampleJob& job, const Budget& budget, unsigned cards,
                         std::optional<BatchSize> outgrown) {
  constexpr double kUsualEdgesPerSeed = 256;
  constexpr double kGrowth = 1.4;
  Planner planner(job, budget, cards);
  const BatchSize least = outgrown.value_or(job.largest_batch(0));
  const BatchSize most = job.largest_batch(job.rule().hops);
  const double share = std::min(0.3, kUsualEdgesPerSeed * least.rows / std::max(most.edges, 1.0));
  const BatchSize usual = outgrown ? scaled(least, kGrowth)
                                   : BatchSize{.rows = std::max(least.rows, most.rows * share),
                                               .edges = most.edges * share};
  if (const auto plan = planner.fastest_for(usual, /*greedy=*/false)) return *plan;
  if (auto plan = planner.fastest_for(least, /*greedy=*/true)) return *plan;

  std::string enough;
  if (job.options().subgraph != SubgraphKind::kInduced && most.edges < Relabeler::kMaxRows) {
    const double factor = job.options().subgraph == SubgraphKind::kDirected ? 1 : 2;
    enough = fmt::format("; {} is enough for any batch",
                         format_bytes(planner.budget_for(scaled(most, factor))));
  }
  fail(ErrorCode::kOutOfMemory,
       "sampling one batch needs at least {} of memory, but the budget is {}{}",
       format_bytes(planner.budget_for(least)), format_bytes(budget.memory_bytes), enough);
}

}  // namespace edgeloam::query
