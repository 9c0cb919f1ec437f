#include "query/sample/memory_sampler.h"

#include <utility>

#include "query/sample/batch_builder.h"
#include "query/sample/memory_fetcher.h"
#include "query/sample/relabeler.h"

namespace edgeloam::query {

struct MemorySampler::Workspace {
  explicit Workspace(Vertex vertex_count) : relabeler(vertex_count) {}

  Relabeler relabeler;
  BatchBuilder batch;
  MemoryFetcher fetcher;
};

MemorySampler::MemorySampler(const Budget& budget) : budget_(budget) {}
MemorySampler::~MemorySampler() = default;

std::unique_ptr<MemorySampler::Workspace> MemorySampler::borrow(Vertex vertex_count) {
  const std::scoped_lock lock(mutex_);
  while (!idle_.empty()) {
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    if (workspace->relabeler.vertex_count() >= vertex_count) return workspace;
  }
  return std::make_unique<Workspace>(vertex_count);
}

void MemorySampler::sample(const SampleJob& job, std::size_t batch, Subgraph& subgraph) {
  std::unique_ptr<Workspace> work = borrow(job.graph().index_count());
  work->batch.start(job, batch, work->relabeler);
  for (std::size_t hop = 0; hop < job.hop_count(); ++hop) {
    work->batch.plan_hop(budget_);
    work->fetcher.fetch(work->batch);
    work->batch.absorb_hop(work->relabeler);
  }
  work->batch.finish(subgraph);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(work));
}

}  // namespace edgeloam::query
