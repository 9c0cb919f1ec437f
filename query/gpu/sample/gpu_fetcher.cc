#include "query/gpu/sample/gpu_fetcher.h"

#include <optional>
#include <utility>

#include "query/gpu/cache/gpu_table.h"
#include "query/gpu/sample/hand_over.h"
#include "query/gpu/sample/upload_source.h"
#include "query/gpu/sample/wave_source.h"
#include "query/sample/attach/attachments.h"
#include "query/sample/attach/placement.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// Batches that stay on the GPU are made by a thread of the pool, beside the caller's stream. That
// thread waits for their kernels, so the caller never has to.
class GpuSource : public BatchSource {
 public:
  GpuSource(GpuJob& gpus, const SamplePlan& plan, std::size_t first_batch)
      : gpus_(gpus), job_(gpus.job), plan_(plan), waves_(gpus, plan, first_batch) {}
  GpuSource(const GpuSource&) = delete;
  GpuSource& operator=(const GpuSource&) = delete;

  ~GpuSource() override {
    ahead_.reset();
    if (tables_.empty()) return;
    const std::scoped_lock lock(gpus_.caches.host->mutex);
    const DeviceRestorer restorer;
    tables_.clear();
  }

  void next(Batch& subgraph) override {
    if (!ahead_) start(0, &GpuSource::make_wave);
    GpuSubgraph batch = take();
    plan_.limit.check({.rows = static_cast<double>(batch.vertices.size),
                       .edges = static_cast<double>(batch.neighbors.size)});
    const GpuJob::Step step(gpus_);
    for (const auto& [host, on_gpu] : kLargeArrays) {
      batch.host.*host = std::move(subgraph.*host);
      step.first().gpu.download((batch.*on_gpu).data, (batch.*on_gpu).size, batch.host.*host);
    }
    static_cast<Subgraph&>(subgraph) = std::move(batch.host);
  }

  void next_on_gpu(GpuSubgraph& batch) override {
    if (job_.options().vertex_ids)
      fail(ErrorCode::kUnsupported,
           "vertex ids do not stay on a GPU: take these batches with next()");
    // So many last a model while the next wave is sampled.
    constexpr std::size_t kBatchesAhead = 4;
    batch = {};
    if (!ahead_) {
      job_.rule().attachments.empty() ? start(1, &GpuSource::make_wave)
                                      : start(kBatchesAhead, &GpuSource::make_with_rows);
    }
    batch = take();
  }

 private:
  using Batches = std::vector<GpuSubgraph>;

  void start(std::size_t depth, void (GpuSource::*make)(Batches&)) {
    ahead_.emplace(*plan_.scheduler, 0, SIZE_MAX, 1, gpus_.depth(depth),
                   [this, make](std::size_t, Batches& made) {
                     made.clear();
                     (this->*make)(made);
                   });
  }

  GpuSubgraph take() {
    if (taken_ == in_hand_.size()) {
      gpus_.take(*ahead_, in_hand_);
      taken_ = 0;
    }
    return std::move(in_hand_[taken_++]);
  }

  void make_wave(Batches& made) { made = waves_.next(); }

  void make_with_rows(Batches& made) {
    if (gathered_ == wave_.size()) {
      wave_ = waves_.next();
      gathered_ = 0;
    }
    if (wave_.empty()) return;
    const GpuSubgraph in_wave = std::move(wave_[gathered_++]);
    const GpuJob::Step step(gpus_);
    GpuSubgraph& batch = made.emplace_back(copy_arrays(step.first().gpu, in_wave));
    const std::vector<Attachment>& attachments = job_.rule().attachments;
    for (std::size_t i = 0; i < attachments.size(); ++i) {
      if (i == tables_.size()) {
        auto table = GpuTable::if_it_fits(step.first(), job_.graph(), attachments[i].column);
        if (!table) throw ColumnsOverflow();
        tables_.push_back(std::move(*table));
      }
      const Column& column = job_.graph().schema().columns[attachments[i].column];
      const auto [first, count] = rows_attached(job_, attachments[i], batch.host);
      DeviceArray<std::byte> rows(step.first().gpu, count * column.row_bytes());
      tables_[i].gather(
          {.data = (column.of_edges ? batch.edge_ids : batch.vertices).data + first, .size = count},
          rows.data());
      hand_over_rows(column, std::move(rows), batch);
    }
  }

  GpuJob& gpus_;
  const SampleJob& job_;
  const SamplePlan& plan_;
  // These belong to the thread that makes the batches.
  WaveSource waves_;
  std::vector<GpuTable> tables_;  // by attachment
  Batches wave_;
  std::size_t gathered_ = 0;

  Batches in_hand_;
  std::size_t taken_ = 0;
  std::optional<Prefetcher<Batches>> ahead_;
};

class GpuFetcher : public Fetcher {
 public:
  GpuFetcher(GpuCaches& caches, const SampleJob& job) : gpus_{.caches = caches, .job = job} {
    const GpuJob::Step step(gpus_);  // a missing GPU is an error at once
  }

  Device device() const override { return gpus_.job.options().device; }
  Style style() const override { return Style::kOffHost; }
  std::vector<Cache> caches(std::uint64_t /*budget_bytes*/) const override {
    return {gpus_.caches.host->cache()};
  }
  std::unique_ptr<BatchSource> start(const SamplePlan& plan, std::size_t first_batch) override {
    return std::make_unique<GpuSource>(gpus_, plan, first_batch);
  }
  std::unique_ptr<BatchSource> start_uploads(SamplePlan& plan, std::size_t first_batch,
                                             const StartSource& start_host) override {
    return upload_source(gpus_, plan, first_batch, start_host);
  }
  void report(SampleStats& stats) const override { stats.bytes_read += gpus_.bytes_read; }

 private:
  GpuJob gpus_;
};

}  // namespace

std::unique_ptr<Fetcher> gpu_fetcher(GpuCaches& caches, const SampleJob& job) {
  return std::make_unique<GpuFetcher>(caches, job);
}

}  // namespace edgeloam::query
