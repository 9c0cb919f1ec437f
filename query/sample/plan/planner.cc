// Offers the pool a job's layouts, fastest first: each fetcher, with the columns mapped and then
// on disk.
//
// A batch's worst case is far too large to reserve, so plans are for a usual one, and BatchLimit
// grows the reservation for those that turn out larger. Where large columns make memory tight, a
// guess would waste much of it, so the first plan is a probe that samples one batch.
#include "query/sample/plan/planner.h"

#include <algorithm>
#include <ranges>

#include "query/sample/plan/layout.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

BatchSize scaled(BatchSize size, double factor) {
  return {.rows = size.rows * factor, .edges = size.edges * factor};
}

class Planner {
 public:
  Planner(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
          storage::HotRowShelf& shelf, const Lessons& lessons)
      : job_(job),
        runtime_(runtime),
        fetchers_(fetchers),
        shelf_(shelf),
        lessons_(lessons),
        is_off_host_(fetchers[0]->style() == Fetcher::Style::kOffHost),
        stays_on_device_(is_off_host_ && lessons.rows == Lessons::Rows::kStayOnDevice),
        has_large_columns_(!stays_on_device_ &&
                           large_column_bytes(job, runtime.memory().limit()) != 0),
        probes_(has_large_columns_ && !lessons.seen && job.batch_count() > 1) {
    add_mapped(*fetchers[0]);
  }

  /// Those of all layouts, or of the first alone if that gets all that it wishes.
  std::vector<Demand> demands(BatchSize size) {
    MemoryPool& pool = runtime_.memory();
    std::vector<Demand> all{layouts_[0].demand(size, pool.limit(), shelf_)};
    if (pool.has_room_for(all[0])) return all;
    if (!std::exchange(has_all_, true)) add_slower();
    for (const Layout& layout : layouts_ | std::views::drop(1))
      all.push_back(layout.demand(size, pool.limit(), shelf_));
    return all;
  }

  const Layout& layout(std::size_t number) const { return layouts_[number]; }

  /// What one batch needs where `held` bytes are taken. A larger budget has larger buffers.
  std::uint64_t least_for(BatchSize size, std::uint64_t budget_bytes, std::uint64_t held) const {
    std::uint64_t least = UINT64_MAX;
    for (const Layout& layout : layouts_)
      least = std::min(least, layout.demand(size, budget_bytes, shelf_).least_alone());
    return least + held <= budget_bytes ? budget_bytes - held
                                        : least_for(size, least + held + least / 32, held);
  }

 private:
  using Claims = std::vector<storage::HotRowShelf::Claim>;

  void add(Fetcher& fetcher, RowHome home, const Claims& claims = {}) {
    layouts_.emplace_back(
        job_, runtime_, fetcher, RowLayout(job_, runtime_, home, lessons_, claims),
        /*is_probe=*/probes_ && (home == RowHome::kKept || home == RowHome::kFresh),
        /*insists=*/has_large_columns_ && home != RowHome::kLean);
  }

  void add_mapped(Fetcher& fetcher) {
    // In a stage of their own, few batches at a time need the allocator's memory.
    const bool is_staged =
        lessons_.rows == Lessons::Rows::kPlaced || (is_off_host_ && !stays_on_device_);
    add(fetcher, is_staged ? RowHome::kMapped : RowHome::kInline);
  }

  void add_slower() {
    const bool may_read = !job_.rule().attachments.empty() && !stays_on_device_;
    Claims kept;
    Claims fresh;
    for (const Attachment& attached : job_.rule().attachments) {
      kept.push_back(attached.seeds_only ? shelf_.claim_new()
                                         : shelf_.claim(job_.graph().table(attached.column)));
      fresh.push_back(shelf_.claim_new());
    }
    const bool has_kept = std::ranges::any_of(kept, &storage::HotRowShelf::Claim::bytes);
    // A probe must not evict the hot rows that the plan after it would keep.
    for (const auto& fetcher : fetchers_) {
      if (probes_ && has_kept) add(*fetcher, RowHome::kKept, kept);
    }
    for (const auto& fetcher : fetchers_) {
      if (fetcher != fetchers_[0] && !probes_) add_mapped(*fetcher);
      if (!has_large_columns_) {
        if (may_read) add(*fetcher, RowHome::kLean);
        continue;
      }
      if (!probes_ && fetcher->style() == Fetcher::Style::kBatches) add(*fetcher, RowHome::kMapped);
      if (!probes_ && has_kept) add(*fetcher, RowHome::kKept, kept);
      add(*fetcher, RowHome::kFresh, fresh);
    }
    for (const auto& fetcher : fetchers_) {
      if (has_large_columns_) add(*fetcher, RowHome::kLean);
    }
  }

  const SampleJob& job_;
  const Runtime& runtime_;
  const Fetchers& fetchers_;
  storage::HotRowShelf& shelf_;
  const Lessons& lessons_;
  const bool is_off_host_;
  const bool stays_on_device_;
  const bool has_large_columns_;
  const bool probes_;
  bool has_all_ = false;
  std::vector<Layout> layouts_;
};

}  // namespace

Fetcher& plan_sampling(const SampleJob& job, const Runtime& runtime, const Fetchers& fetchers,
                       storage::HotRowShelf& shelf, const Lessons& lessons, MemoryPool::Terms terms,
                       Reservation& memory, SamplePlan& plan) {
  constexpr std::string_view kWork = "sampling one batch";
  constexpr double kUsualEdgesPerSeed = 256;
  const BatchSize least = lessons.seen.value_or(job.largest_batch(0));
  const BatchSize most = job.largest_batch(job.rule().hops);
  const double share = std::min(0.3, kUsualEdgesPerSeed * least.rows / std::max(most.edges, 1.0));
  const BatchSize usual = lessons.seen ? scaled(least, lessons.headroom)
                                       : BatchSize{.rows = std::max(least.rows, most.rows * share),
                                                   .edges = most.edges * share};

  Planner planner(job, runtime, fetchers, shelf, lessons);
  MemoryPool& pool = runtime.memory();
  for (const auto& [size, is_last] : {std::pair(usual, false), std::pair(least, true)}) {
    const std::vector<Demand> demands = planner.demands(size);
    if (std::ranges::min(demands | std::views::transform(&Demand::least_alone)) > pool.most() &&
        (!is_last || !pool.is_compacting()))
      continue;
    memory = pool.reserve(kWork, demands, terms);
    plan = planner.layout(memory.plan()).plan_within(memory, size);
    return planner.layout(memory.plan()).fetcher();
  }

  const std::uint64_t held = pool.limit() - pool.most();
  std::string enough;
  if (job.options().subgraph != SubgraphKind::kInduced && most.edges < kMaxRows) {
    const double factor = job.options().subgraph == SubgraphKind::kDirected ? 1 : 2;
    enough = fmt::format(
        "; {} is enough for any batch",
        format_bytes(held + planner.least_for(scaled(most, factor), pool.limit(), held)));
  }
  pool.refuse(kWork, planner.least_for(least, pool.limit(), held), enough);
}

std::uint64_t budget_for_mapped_epoch(const storage::Graph& graph) {
  constexpr std::uint64_t kUsualEdges = 1 << 19;
  constexpr std::uint64_t kBatchesAtOnce = 5;
  std::uint64_t mapped = graph.pending_edits() * storage::kBytesPerEdit + 4 * graph.vertex_count();
  for (const storage::EdgeSet& edges : graph.edge_sets()) mapped += edges.in->array_bytes(~0U);
  const std::uint64_t edges = std::min(graph.edge_count(), kUsualEdges);
  std::uint64_t batch = 64 * edges;
  for (int number = 0; const Column& column : graph.schema().columns) {
    mapped += graph.table(number++).sealed_bytes();
    batch += column.row_bytes() * std::min(graph.row_count(column), edges + 1024);
  }
  return round_up(mapped / 8 * 9 + kBatchesAtOnce * batch + (16 << 20), std::uint64_t{1} << 20);
}

}  // namespace edgeloam::query
