#include "query/sample/memory_sampler.h"

#include <utility>

#include "query/sample/closure.h"
#include "query/sample/drawer.h"

namespace edgeloam::query {

struct MemorySampler::Workspace {
  Vertex labelled_indices = 0;  // 0 for a hash table
  std::unique_ptr<Relabeler> relabeler;
  BatchBuilder batch;
  Drawer drawer;
  std::array<FrontierList, Drawer::kBlockLists> lists{};
};

MemorySampler::MemorySampler() = default;
MemorySampler::~MemorySampler() = default;

void MemorySampler::release() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
}

std::unique_ptr<MemorySampler::Workspace> MemorySampler::borrow(const SampleJob& job,
                                                                const SamplePlan& plan) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Workspace> work =
      idle_.empty() ? std::make_unique<Workspace>() : std::move(idle_.back());
  if (!idle_.empty()) idle_.pop_back();
  lock.unlock();
  const Vertex indices = plan.array_labels ? job.rule().type_starts.back() : 0;
  if (!work->relabeler || work->labelled_indices < indices ||
      (indices == 0 && work->labelled_indices != 0)) {
    work->relabeler = indices != 0 ? plan.make_relabeler(job) : hash_relabeler();
    work->labelled_indices = indices;
  }
  return work;
}

void MemorySampler::sample(const SampleJob& job, const SamplePlan& plan, std::size_t batch,
                           Subgraph& subgraph) {
  std::unique_ptr<Workspace> work = borrow(job, plan);
  BatchBuilder& builder = work->batch;
  ListScanner scanner;
  builder.start(job, batch, plan.limit, scanner, *work->relabeler);
  while (builder.hops_done() < job.rule().hops) {
    for (const Expansion& expansion : builder.begin_hop()) {
      builder.size_lists(expansion, work->lists, [&](std::span<FrontierList> lists) {
        builder.make_room();
        work->drawer.draw(builder, expansion, lists);
      });
    }
    builder.absorb_hop(*work->relabeler, /*loaded=*/true);
  }
  finish_subgraph(builder, scanner, *work->relabeler, subgraph);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(work));
}

}  // namespace edgeloam::query
