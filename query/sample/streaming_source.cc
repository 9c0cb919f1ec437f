#include "query/sample/streaming_source.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "query/sample/closure.h"
#include "query/sample/drawer.h"
#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

// The most memory that a batch can hold while it waits for its wave.
double worst_batch_bytes(const SampleJob& job) {
  const SampleOptions& options = job.options();
  const bool host_chooses = options.disjoint || options.edge_ids || options.weighted ||
                            options.before || options.latest || job.links() ||
                            std::ranges::any_of(job.rule().routes, [](const Route& route) {
                              return !route.excluded.empty() || !route.lists.overlay.empty();
                            });
  const double expanded = job.largest_batch(job.rule().hops - 1).rows;
  const double edges = job.largest_batch(job.rule().hops).edges;
  return sizeof(WaveBatch) +
         expanded * (sizeof(FrontierList) + 2 * sizeof(ListShare) + 2 * sizeof(std::uint32_t)) +
         edges * (2 * sizeof(Vertex) + (host_chooses ? 2 * sizeof(ListShare) + sizeof(EdgeId) : 0));
}

class StreamingSource : public BatchSource {
 public:
  StreamingSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch,
                  ChunkFetcher& fetcher)
      : job_(job),
        plan_(plan),
        fetcher_(fetcher),
        bytes_before_(fetcher.bytes_read()),
        wave_start_(first_batch),
        delivered_(first_batch) {
    for (unsigned i = 0; i < plan.workers(); ++i) tools_.push_back(plan.make_tools(job));
  }

  void next(Subgraph& subgraph) override {
    if (delivered_ == wave_start_ + wave_.size()) sample_wave();
    const BatchBuilder& builder = wave_[delivered_++ - wave_start_].builder;
    builder.finish(subgraph);
    close_subgraph(builder, tools_[0].scanner, *tools_[0].relabeler, subgraph);
  }

  std::uint64_t bytes_read() const override { return fetcher_.bytes_read() - bytes_before_; }

 private:
  void sample_wave() {
    const auto left = static_cast<double>(job_.batch_count() - delivered_);
    const double fitting = static_cast<double>(plan_.wave_bytes) / worst_batch_bytes(job_);
    wave_start_ = delivered_;
    wave_.resize(static_cast<std::size_t>(std::clamp(fitting + 1, 1.0, left)));

    parallel_for(plan_.workers(), wave_.size(), [&](std::size_t i, unsigned worker) {
      wave_[i].builder.start(job_, wave_start_ + i, plan_.limit, tools_[worker].scanner,
                             *tools_[worker].relabeler);
    });
    for (std::size_t hop = 0; hop < job_.rule().hops; ++hop) {
      for_each_batch([](WaveBatch& batch, unsigned /*worker*/) { batch.builder.begin_hop(); });
      for (std::size_t i = 0; i < wave_[0].builder.expansions().size(); ++i) expand(i);
      for_each_batch([&](WaveBatch& batch, unsigned worker) {
        batch.builder.absorb_hop(*tools_[worker].relabeler, /*loaded=*/false);
      });
    }
  }

  void expand(std::size_t number) {
    for_each_batch([&](WaveBatch& batch, unsigned /*worker*/) {
      batch.expansion = &batch.builder.expansions()[number];
      batch.lists.resize(batch.expansion->end_list - batch.expansion->first_list);
      batch.builder.size_lists(*batch.expansion, batch.lists);
      batch.builder.make_room(/*tight=*/true);
    });
    fetcher_.fetch(plan_chunk_visits(wave_), wave_);
  }

  template <class Step>
  void for_each_batch(Step step) {
    parallel_for(plan_.workers(), wave_.size(),
                 [&](std::size_t i, unsigned worker) { step(wave_[i], worker); });
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  ChunkFetcher& fetcher_;
  std::uint64_t bytes_before_;
  std::vector<BatchTools> tools_;
  std::vector<WaveBatch> wave_;
  std::size_t wave_start_;
  std::size_t delivered_;
};

}  // namespace

std::unique_ptr<BatchSource> streaming_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, ChunkFetcher& fetcher) {
  return std::make_unique<StreamingSource>(job, plan, first_batch, fetcher);
}

}  // namespace edgeloam::query
