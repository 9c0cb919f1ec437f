// Offers the pool a job's layouts, fastest first: each fetcher, with the columns mapped and then
// read from disk. A layout needs room for one batch on one thread, and wishes for all threads and
// for caches. What is granted then goes to threads first, and the rest to waves and rows.
//
// A batch's worst case is far too large to reserve, so plans are for a usual one, and BatchLimit
// grows the reservation for those that turn out larger.
#include "query/sample/plan/planner.h"

#include <algorithm>
#include <ranges>

#include "query/sample/draw/edge_selector.h"
#include "query/sample/draw/lane_draws.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

using Style = Fetcher::Style;

BatchSize scaled(BatchSize size, double factor) {
  return {.rows = size.rows * factor, .edges = size.edges * factor};
}

std::uint64_t whole_bytes(double bytes) {
  return static_cast<std::uint64_t>(std::min(bytes, 1e18)) + 1;
}

// One fetcher, with the columns mapped or not.
class Layout {
 public:
  Layout(const SampleJob& job, const Runtime& runtime, Fetcher& fetcher, bool columns_mapped)
      : job_(job),
        options_(job.options()),
        runtime_(runtime),
        fetcher_(fetcher),
        style_(fetcher.style()),
        columns_mapped_(columns_mapped) {}

  Fetcher& fetcher() const { return fetcher_; }

  Demand demand(BatchSize size, std::uint64_t budget_bytes) const {
    SamplePlan plan = fullest(size, budget_bytes);
    const double wish =
        fixed_bytes(plan) + kHeadroom * costs_of(plan).cost(size) + wave_wish() + row_cache_wish();
    plan.threads = plan.batches_ahead = 0;
    plan.array_labels = false;
    Demand demand{.least = whole_bytes(fixed_bytes(plan) + costs_of(plan).cost(size)),
                  .wish = whole_bytes(wish),
                  .caches = fetcher_.caches(budget_bytes)};
    if (style_ == Style::kOffHost) return demand;
    const storage::Graph& graph = job_.graph();
    const auto add = [&](const Cache& cache) {
      if (cache.bytes != 0 && std::ranges::count(demand.caches, cache.key, &Cache::key) == 0)
        demand.caches.push_back(cache);
    };
    for (const Route& route : job_.rule().routes) {
      if (route.neighbor_times != nullptr) add(route.neighbor_times->pages());
    }
    for (const Attachment& attached : job_.rule().attachments) {
      if (columns_mapped_) add(graph.table(attached.column).pages());
    }
    for (const storage::VertexSet& vertices : graph.vertex_sets()) {
      if (options_.vertex_ids) add(vertices.ids->pages());
    }
    return demand;
  }

  // Requires what demand() asks for at the least.
  SamplePlan plan_within(Reservation& memory, BatchSize size) const {
    const auto bytes = static_cast<double>(memory.bytes());
    SamplePlan plan = fullest(size, runtime_.memory().limit());
    const bool may_label = plan.array_labels;
    const bool has_caches = style_ == Style::kWaves || !columns_mapped_;
    double room = 0;
    for (;; plan.batches_ahead > 0 ? plan.batches_ahead /= 2 : plan.threads /= 2) {
      plan.array_labels =
          may_label &&
          label_bytes(plan) <= (style_ == Style::kWaves && wave_wish() > bytes ? bytes / 8 : bytes);
      const auto fits = [&] {
        room = bytes - fixed_bytes(plan);
        plan.limit = costs_of(plan);
        return plan.limit.cost(size) * (has_caches && plan.threads > 1 ? kHeadroom : 1) <= room;
      };
      if (fits()) break;
      plan.array_labels = false;
      if (fits() || plan.threads + plan.batches_ahead == 0) break;
    }
    const double most =
        plan.limit.cost(largest()) * (options_.subgraph == SubgraphKind::kDirected ? 1.01 : 4);
    const double for_batches =
        has_caches ? std::max(plan.limit.cost(size), std::min(most, room / 16)) : room;
    const double rest = std::max(room - for_batches, 0.0);
    const double wave = std::min(wave_wish(), std::max(rest / 2, rest - row_cache_wish()));
    plan.wave_bytes = static_cast<std::uint64_t>(wave);
    plan.row_cache_bytes = static_cast<std::uint64_t>(std::min(rest - wave, row_cache_wish()));
    plan.limit.is_scarce = memory.bytes() > plan.budget_bytes / 32;
    plan.limit.memory = &memory;
    plan.limit.other_bytes =
        fixed_bytes(plan) + static_cast<double>(plan.wave_bytes + plan.row_cache_bytes);
    return plan;
  }

 private:
  static constexpr double kHeadroom = 1.5;

  BatchSize largest() const { return job_.largest_batch(job_.rule().hops); }

  SamplePlan fullest(BatchSize size, std::uint64_t budget_bytes) const {
    constexpr double kFewEdges = 2048;  // whose hash table stays in the first-level cache
    const bool works_ahead =
        style_ == Style::kWaves || (style_ == Style::kBatches && job_.batch_count() > 1);
    SamplePlan plan{
        .scheduler = &runtime_.scheduler(),
        .budget_bytes = budget_bytes,
        .columns_mapped = columns_mapped_,
        .threads = works_ahead ? runtime_.workers().at_most(job_.batch_count()).count : 0,
        .batches_ahead = columns_mapped_ || job_.batch_count() == 1 ? 0U : 16U,
        .window_bytes = storage::window_bytes_within(budget_bytes)};
    plan.array_labels = !options_.disjoint && style_ != Style::kOffHost &&
                        std::max(size.edges, largest().edges / 4) > kFewEdges &&
                        label_bytes(plan) <= static_cast<double>(budget_bytes) / 3;
    return plan;
  }

  double label_bytes(const SamplePlan& plan) const {
    return 4.0 * job_.rule().type_starts.back() * plan.workers();
  }

  double wave_wish() const {
    if (style_ != Style::kWaves) return 0;
    return static_cast<double>(job_.batch_count() - 1) *
           (64 * largest().edges + 256 * largest().rows + 4096);
  }

  double row_cache_wish() const {
    double bytes = 0;
    for (const Attachment& attached : job_.rule().attachments) {
      const storage::Table& table = job_.graph().table(attached.column);
      bytes += static_cast<double>(table.sealed_rows() *
                                   (table.row_bytes() + storage::RowCache::kBytesPerKey));
    }
    return columns_mapped_ || job_.batch_count() == 1 ? 0 : bytes;
  }

  double fixed_bytes(const SamplePlan& plan) const {
    constexpr std::uint64_t kThreadBytes = 192 << 10;  // a stack, a ListSampler and a ring
    std::uint64_t bytes = fetcher_.footprint(plan).buffer_bytes;
    if (style_ == Style::kOffHost) return static_cast<double>(bytes);
    if (!thread_bytes_) {
      thread_bytes_ = 0;
      for (const Route& route : job_.rule().routes) {
        if (!EdgeSelector::may_read_through(route)) continue;
        const std::uint64_t longest =
            storage::buffer_bytes(route.lists.sealed, storage::EdgeArrays::kNeighbors,
                                  std::min<std::uint64_t>(plan.window_bytes, 256 << 10));
        thread_bytes_ =
            std::max(*thread_bytes_, longest / sizeof(Vertex) * EdgeSelector::kBytesPerEdgeRead);
      }
      for (const auto& [lists, arrays] : job_.lists_read())
        checksum_bytes_ += lists->array_bytes(arrays) / 1024;
      for (const Attachment& attached : job_.rule().attachments)
        checksum_bytes_ += job_.graph().table(attached.column).sealed_bytes() / 1024;
    }
    bytes += checksum_bytes_ + plan.workers() * (kThreadBytes + *thread_bytes_) +
             (columns_mapped_ ? 0 : 2 * plan.window_bytes);
    return static_cast<double>(bytes) + (plan.array_labels ? label_bytes(plan) : 0);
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
                                    only_if(closed, 16) + fetcher_.footprint(plan).bytes_per_list,
                            .edges = 8 + only_if(options_.edge_ids, 12) + only_if(closed, 40)};
    const BatchSize worker{.rows = 4 + only_if(options_.disjoint, 12),
                           .edges = only_if(!plan.array_labels, 14) +
                                    only_if(options_.disjoint, 4) +
                                    only_if(chooses_many, sizeof(Choice))};
    const BatchSize result{.rows = options_.disjoint ? 20.0 : 10.0,
                           .edges = options_.edge_ids ? 30.0 : 20.0};
    BatchSize attached{.rows = only_if(options_.vertex_ids, 2 * sizeof(Id))};
    for (const auto [number, seeds_only] : job_.rule().attachments) {
      const Column& column = job_.graph().schema().columns[number];
      const double cache = only_if(!plan.columns_mapped,
                                   8 + storage::RowCache::kBytesPerKey * plan.batches_ahead / 2.0);
      (column.of_edges ? attached.edges : attached.rows) +=
          only_if(!seeds_only, static_cast<double>(column.row_bytes()) + cache);
    }

    // A server copies a batch once more, with the edges in words.
    const BatchSize copy = job_.delivery().served
                               ? BatchSize{.rows = 12 + attached.rows, .edges = 12 + attached.edges}
                               : BatchSize();
    if (style_ == Style::kOffHost)
      return {.row_bytes = result.rows + copy.rows, .edge_bytes = result.edges + copy.edges};

    // Each thread has two results, and the reader has one.
    const bool mapped = style_ == Style::kBatches;
    const bool staged = (attached.rows + attached.edges > 0 || !job_.rule().attachments.empty()) &&
                        !(mapped && plan.columns_mapped);
    const unsigned sampled = mapped ? 2 * plan.threads + 1 : 1;
    const unsigned filled = !staged ? sampled : plan.threads > 0 ? 3 : 1;
    const unsigned results = staged && plan.threads > 0 ? sampled + plan.batches_ahead + filled
                                                        : sampled + plan.batches_ahead;
    const unsigned builders = mapped ? plan.workers() : 1;
    const unsigned workers = plan.workers() + (closed && !mapped ? 1 : 0);
    return {.row_bytes = builders * builder.rows + workers * worker.rows + results * result.rows +
                         filled * attached.rows + copy.rows,
            .edge_bytes = builders * builder.edges + workers * worker.edges +
                          results * result.edges + filled * attached.edges + copy.edges,
            .max_edges = options_.max_edges};
  }

  const SampleJob& job_;
  const SampleOptions& options_;
  const Runtime& runtime_;
  Fetcher& fetcher_;
  Style style_;
  bool columns_mapped_;
  mutable std::optional<std::uint64_t> thread_bytes_;  // for the lists that are read through
  mutable std::uint64_t checksum_bytes_ = 0;
};

// What one batch needs where `held` bytes are taken. A larger budget has larger buffers.
std::uint64_t least_for(std::span<const Layout> layouts, BatchSize size, std::uint64_t budget_bytes,
                        std::uint64_t held) {
  std::uint64_t least = UINT64_MAX;
  for (const Layout& layout : layouts)
    least = std::min(least, layout.demand(size, budget_bytes).least_alone());
  return least + held <= budget_bytes ? budget_bytes - held
                                      : least_for(layouts, size, least + held + least / 32, held);
}

}  // namespace

Fetcher& plan_sampling(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
                       std::optional<BatchSize> seen, MemoryPool::Terms terms, Reservation& memory,
                       SamplePlan& plan) {
  constexpr std::string_view kWork = "sampling one batch";
  constexpr double kUsualEdgesPerSeed = 256;
  constexpr double kGrowth = 1.25;
  const BatchSize least = seen.value_or(job.largest_batch(0));
  const BatchSize most = job.largest_batch(job.rule().hops);
  const double share = std::min(0.3, kUsualEdgesPerSeed * least.rows / std::max(most.edges, 1.0));
  const BatchSize usual = seen ? scaled(least, kGrowth)
                               : BatchSize{.rows = std::max(least.rows, most.rows * share),
                                           .edges = most.edges * share};

  std::vector<Layout> layouts;
  for (const auto& fetcher : fetchers) {
    layouts.emplace_back(job, runtime, *fetcher, /*columns_mapped=*/true);
    if (!job.rule().attachments.empty() && fetcher->style() != Style::kOffHost)
      layouts.emplace_back(job, runtime, *fetcher, /*columns_mapped=*/false);
  }
  MemoryPool& pool = runtime.memory();
  for (const auto& [size, is_last] : {std::pair(usual, false), std::pair(least, true)}) {
    std::vector<Demand> demands;
    for (const Layout& layout : layouts) {
      demands.push_back(layout.demand(size, pool.limit()));
      if (demands.size() == 1 && pool.has_room_for(demands[0])) break;
    }
    if (std::ranges::min(demands | std::views::transform(&Demand::least_alone)) > pool.most() &&
        (!is_last || !pool.is_compacting()))
      continue;
    memory = pool.reserve(kWork, demands, terms);
    plan = layouts[memory.plan()].plan_within(memory, size);
    return layouts[memory.plan()].fetcher();
  }

  const std::uint64_t held = pool.limit() - pool.most();
  std::string enough;
  if (job.options().subgraph != SubgraphKind::kInduced && most.edges < kMaxRows) {
    const double factor = job.options().subgraph == SubgraphKind::kDirected ? 1 : 2;
    enough = fmt::format(
        "; {} is enough for any batch",
        format_bytes(held + least_for(layouts, scaled(most, factor), pool.limit(), held)));
  }
  pool.refuse(kWork, least_for(layouts, least, pool.limit(), held), enough);
}

}  // namespace edgeloam::query
