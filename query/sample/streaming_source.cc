#include "query/sample/streaming_source.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/base/parallel.h"

namespace edgeloam::query {
namespace {

// The most memory that a batch can hold while it waits for its wave.
double worst_batch_bytes(const SampleJob& job) {
  const auto vertices = static_cast<double>(job.graph().vertex_count());
  const auto stored_edges = static_cast<double>(job.graph().edge_count());
  auto frontier = static_cast<double>(job.seeds(0).size());
  double bytes = sizeof(BatchBuilder);
  for (std::size_t hop = 0; hop < job.hop_count(); ++hop) {
    const Selection selection = job.selection(hop);
    double edges = frontier * selection.fanout;
    if (!selection.replace || selection.fanout == Selection::kAll)
      edges = std::min(edges, stored_edges);
    bytes +=
        frontier * (sizeof(FrontierList) + 2 * sizeof(ListShare) + sizeof(std::uint32_t)) +
        edges * (2 * sizeof(Vertex) + (job.adjacency().overlay.empty() ? 0 : sizeof(ListShare)));
    frontier = std::min(edges, vertices);
  }
  return bytes;
}

class StreamingSource : public BatchSource {
 public:
  StreamingSource(const SampleJob& job, const Budget& budget, std::unique_ptr<ChunkFetcher> fetcher)
      : job_(job), budget_(budget), fetcher_(std::move(fetcher)) {
    for (unsigned i = 0; i < budget.threads; ++i)
      relabelers_.emplace_back(job.graph().index_count());
  }

  void next(Subgraph& subgraph) override {
    if (delivered_ == wave_start_ + wave_.size()) sample_wave();
    wave_[delivered_++ - wave_start_].finish(subgraph);
  }

  Device device() const override { return fetcher_->device(); }
  std::uint64_t bytes_read() const override { return fetcher_->bytes_read(); }

 private:
  void sample_wave() {
    const auto left = static_cast<double>(job_.batch_count() - delivered_);
    const double fitting = static_cast<double>(budget_.memory_bytes) / worst_batch_bytes(job_);
    wave_start_ = delivered_;
    wave_.resize(static_cast<std::size_t>(std::clamp(fitting, 1.0, left)));

    for_each_batch([&](std::size_t i, Relabeler& relabeler) {
      wave_[i].start(job_, wave_start_ + i, relabeler);
    });
    for (std::size_t hop = 0; hop < job_.hop_count(); ++hop) {
      for_each_batch([&](std::size_t i, Relabeler& /*relabeler*/) { wave_[i].plan_hop(budget_); });
      fetcher_->fetch(plan_chunk_visits(job_.adjacency().sealed, wave_), wave_);
      for_each_batch([&](std::size_t i, Relabeler& relabeler) {
        relabeler.load(wave_[i].vertices());
        wave_[i].absorb_hop(relabeler);
      });
    }
  }

  template <class Step>
  void for_each_batch(Step step) {
    parallel_for(budget_.threads, wave_.size(),
                 [&](std::size_t i, unsigned worker) { step(i, relabelers_[worker]); });
  }

  const SampleJob& job_;
  Budget budget_;
  std::unique_ptr<ChunkFetcher> fetcher_;
  std::vector<Relabeler> relabelers_;
  std::vector<BatchBuilder> wave_;
  std::size_t wave_start_ = 0;
  std::size_t delivered_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> streaming_source(const SampleJob& job, const Budget& budget,
                                              std::unique_ptr<ChunkFetcher> fetcher) {
  return std::make_unique<StreamingSource>(job, budget, std::move(fetcher));
}

}  // namespace edgeloam::query
