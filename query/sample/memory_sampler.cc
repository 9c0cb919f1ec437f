#include "query/sample/memory_sampler.h"

#include <algorithm>
#include <array>
#include <utility>

#include "query/sample/batch_builder.h"
#include "query/sample/position_set.h"
#include "query/sample/relabeler.h"

namespace edgeloam::query {
namespace {

// Nearly every neighbor is a cache miss. Each is prefetched when it is drawn and read a fixed
// number of draws later, so the misses overlap with each other and with the generator.
void fetch_neighbors(const storage::Adjacency& adjacency, BatchBuilder& batch, PositionSet& taken) {
  constexpr std::size_t kLag = 64;
  std::array<const Vertex*, kLag> in_flight{};
  Vertex* const drawn = batch.drawn().data();
  const Selection selection = batch.selection();
  const StreamKey key = batch.stream_key();

  std::size_t issued = 0;
  for (const FrontierList& list : batch.lists()) {
    const auto& neighbors = adjacency.partitions()[list.partition]->neighbors();
    const std::uint64_t begin = list.extent.begin;
    select_positions(selection, list.extent.degree, Draws(key, list.vertex), taken,
                     [&](std::uint32_t position) {
                       const Vertex* neighbor = &neighbors[begin + position];
                       __builtin_prefetch(neighbor);
                       const Vertex*& slot = in_flight[issued % kLag];
                       if (issued >= kLag) drawn[issued - kLag] = *slot;
                       slot = neighbor;
                       ++issued;
                     });
  }
  for (std::size_t i = issued - std::min(issued, kLag); i < issued; ++i) {
    drawn[i] = *in_flight[i % kLag];
  }
}

}  // namespace

struct MemorySampler::Workspace {
  explicit Workspace(Vertex vertex_count) : relabeler(vertex_count) {}

  Relabeler relabeler;
  BatchBuilder batch;
  PositionSet taken;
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
  std::unique_ptr<Workspace> work = borrow(job.graph().vertex_count());
  work->batch.start(job, batch, work->relabeler);
  for (std::size_t hop = 0; hop < job.hop_count(); ++hop) {
    work->batch.plan_hop(budget_);
    fetch_neighbors(job.adjacency(), work->batch, work->taken);
    work->batch.absorb_hop(work->relabeler);
  }
  work->batch.finish(subgraph);

  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(work));
}

}  // namespace edgeloam::query
