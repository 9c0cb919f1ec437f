#include "query/sample/fetch/memory_fetcher.h"

#include <array>

#include "query/sample/attach/attachments.h"
#include "query/sample/draw/list_sampler.h"
#include "query/sample/draw/subgraph_edges.h"
#include "query/sample/fetch/flat_routes.h"
#include "storage/runtime/prefetcher.h"

namespace edgeloam::query {

struct Workspaces::Workspace {
  Vertex labelled_indices = 0;
  std::unique_ptr<Relabeler> array_labels;
  std::unique_ptr<Relabeler> hash_labels = hash_relabeler();
  std::uint64_t batch_bytes = 0;  // the most that one has taken
  BatchBuilder batch;
  ListSampler sampler;
  std::array<FrontierList, ListSampler::kBlockLists> lists{};
};

std::shared_ptr<Workspaces::Workspace> Workspaces::take() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return nullptr;
  auto last = std::move(idle_.back());
  idle_.pop_back();
  return last;
}

std::uint64_t Workspaces::put(std::shared_ptr<Workspace> workspace) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(workspace));
  std::uint64_t bytes = 0;
  for (const auto& one : idle_)
    bytes += sizeof *one + one->batch_bytes + 4ULL * one->labelled_indices;
  return bytes;
}

void Workspaces::release(unsigned /*part*/) {
  while (take()) {
  }
}

namespace {

class MemorySource : public BatchSource {
 public:
  MemorySource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch,
               MemoryPool& memory, const std::shared_ptr<Workspaces>& kept)
      : job_(job),
        plan_(plan),
        memory_(memory),
        kept_(kept),
        count_(job.batch_count() - first_batch) {
    batches_.emplace(*plan.scheduler, first_batch, job.batch_count(), plan.threads,
                     2 * plan.threads,
                     [this](std::size_t number, Batch& batch) { sample(number, batch); });
  }
  ~MemorySource() override {
    batches_.reset();
    while (auto work = own_.take()) {
      const std::uint64_t bytes = kept_->put(std::move(work));
      memory_.touch({kept_, bytes}, bytes);
    }
  }

  void next(Batch& batch) override {
    // Neither a first batch nor a short call should wait for a copy.
    constexpr std::size_t kFewestLeft = 8;
    if (const std::size_t sampled = sampled_; taken_++ != 0 && count_ - sampled >= kFewestLeft)
      flat_.update(static_cast<double>(count_ - sampled) / static_cast<double>(sampled));
    batches_->next(batch);
  }

 private:
  // One that another job has left must be no larger than this plan allows.
  std::shared_ptr<Workspaces::Workspace> borrow() {
    auto work = own_.take();
    if (work) return work;
    work = kept_->take();
    const Vertex indices = plan_.array_labels ? job_.rule().type_starts.back() : 0;
    if (work &&
        work->batch_bytes +
                4ULL * (work->labelled_indices - std::min(indices, work->labelled_indices)) >
            std::max(plan_.limit.memory->bytes() / 4, plan_.budget_bytes / 64) / plan_.workers())
      work.reset();
    if (!work) work = std::make_shared<Workspaces::Workspace>();
    if (work->labelled_indices < indices)
      work->array_labels = array_relabeler(work->labelled_indices = indices);
    return work;
  }

  void sample(std::size_t number, Batch& batch) {
    auto work = borrow();
    BatchBuilder& builder = work->batch;
    Relabeler& relabeler =
        plan_.array_labels && work->array_labels ? *work->array_labels : *work->hash_labels;
    storage::ListScanner scanner;
    builder.start(job_, number, plan_.limit, scanner, relabeler);
    while (builder.hops_done() < job_.rule().hops) {
      for (Expansion expansion : builder.begin_hop()) {
        if (!builder.is_filtered(*expansion.route)) expansion.flat = flat_.of(*expansion.route);
        builder.size_lists(expansion, work->lists, [&](std::span<FrontierList> lists) {
          builder.make_room();
          work->sampler.draw(builder.target(*expansion.route), expansion, lists);
        });
      }
      builder.absorb_hop(relabeler, /*loaded=*/true);
      for (const Expansion& expansion : builder.expansions()) {
        if (!builder.is_filtered(*expansion.route)) flat_.count(expansion);
      }
    }
    ++sampled_;
    finish_subgraph(builder, scanner, relabeler, batch);
    work->batch_bytes = std::max(work->batch_bytes, 2 * builder.memory_bytes());
    own_.put(std::move(work));
    if (!plan_.rows.is_staged) attach_mapped(job_, batch);
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  MemoryPool& memory_;
  const std::shared_ptr<Workspaces>& kept_;
  const std::size_t count_;
  std::size_t taken_ = 0;
  std::atomic<std::size_t> sampled_ = 0;
  FlatRoutes flat_{job_, plan_, memory_};
  Workspaces own_;
  std::optional<Prefetcher<Batch>> batches_;
};

class MemoryFetcher : public Fetcher {
 public:
  MemoryFetcher(const SampleJob& job, MemoryPool& memory, std::shared_ptr<Workspaces> kept)
      : job_(job), memory_(memory), kept_(std::move(kept)) {}

  Style style() const override { return Style::kBatches; }

  std::vector<Cache> caches(std::uint64_t /*budget_bytes*/) const override {
    std::vector<Cache> all;
    for (const auto& [lists, arrays] : job_.lists_read())
      all = lists->pages(arrays | storage::EdgeArrays::kOffsets, std::move(all));
    return all;
  }

  std::unique_ptr<BatchSource> start(const SamplePlan& plan, std::size_t first_batch) override {
    if (!touched_before_) touched_before_ = bytes_touched();
    return std::make_unique<MemorySource>(job_, plan, first_batch, memory_, kept_);
  }

  // Other calls touch the same mappings, so those count only where they were this one's path.
  void report(SampleStats& stats) const override {
    if (touched_before_) stats.bytes_read += bytes_touched() - *touched_before_;
  }

 private:
  std::uint64_t bytes_touched() const {
    std::uint64_t bytes = 0;
    for (const Route& route : job_.rule().routes) bytes += route.lists.sealed.edge_bytes_checked();
    return bytes;
  }

  const SampleJob& job_;
  MemoryPool& memory_;
  const std::shared_ptr<Workspaces> kept_;
  std::optional<std::uint64_t> touched_before_;
};

}  // namespace

std::unique_ptr<Fetcher> memory_fetcher(const SampleJob& job, MemoryPool& memory,
                                        std::shared_ptr<Workspaces> kept) {
  return std::make_unique<MemoryFetcher>(job, memory, std::move(kept));
}

}  // namespace edgeloam::query
