#include "query/gpu/sample/gpu_fetcher.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "query/gpu/cache/gpu_table.h"
#include "query/gpu/sample/wave.h"
#include "query/sample/attach/attachments.h"
#include "storage/base/fail.h"
#include "storage/runtime/prefetcher.h"

namespace edgeloam::query {
namespace {

constexpr std::size_t kWaveGroups = 1 << 15;

constexpr std::array kLargeArrays{std::pair(&Subgraph::vertices, &GpuSubgraph::vertices),
                                  std::pair(&Subgraph::neighbors, &GpuSubgraph::neighbors),
                                  std::pair(&Subgraph::expanded, &GpuSubgraph::expanded),
                                  std::pair(&Subgraph::seed_of, &GpuSubgraph::seed_of),
                                  std::pair(&Subgraph::edge_ids, &GpuSubgraph::edge_ids)};

class GpuSource : public BatchSource {
 public:
  GpuSource(GpuCaches& caches, const SampleJob& job, const SamplePlan& plan,
            std::size_t first_batch, std::atomic<std::uint64_t>& bytes_read)
      : caches_(caches),
        job_(job),
        plan_(plan),
        bytes_read_(bytes_read),
        first_batch_(first_batch) {
    const SampleRule& rule = job.rule();
    most_batches_ = std::max<std::size_t>(
        kWaveGroups / ((rule.routes.size() + rule.type_starts.size()) * (rule.hops + 1)), 1);
    const BatchSize largest = job.largest_batch(rule.hops);
    batch_work_ = (largest.edges + largest.rows) / 4;
  }
  GpuSource(const GpuSource&) = delete;
  GpuSource& operator=(const GpuSource&) = delete;

  ~GpuSource() override {
    const std::scoped_lock lock(caches_.host->mutex);
    const DeviceRestorer restorer;
    tables_.clear();
    sampler_.reset();
  }

  void next(Batch& subgraph) override {
    const GpuLock gpus(caches_, device());
    GpuSubgraph batch = take(gpus);
    plan_.limit.check({.rows = static_cast<double>(batch.vertices.size),
                       .edges = static_cast<double>(batch.neighbors.size)});
    for (const auto& [host, on_gpu] : kLargeArrays) {
      batch.host.*host = std::move(subgraph.*host);
      gpus.first().gpu.download((batch.*on_gpu).data, (batch.*on_gpu).size, batch.host.*host);
    }
    static_cast<Subgraph&>(subgraph) = std::move(batch.host);
  }

  void next_on_gpu(GpuSubgraph& batch) override {
    if (job_.options().vertex_ids)
      fail(ErrorCode::kUnsupported,
           "vertex ids do not stay on a GPU: take these batches with next()");
    batch = {};
    if (taken_ < wave_.size() && job_.rule().attachments.empty()) {
      batch = std::move(wave_[taken_++]);
      return;
    }
    const GpuLock gpus(caches_, device());
    batch = take(gpus);
    gather_columns(gpus.first(), batch);
    count_uploads();
  }

 private:
  const Device& device() const { return job_.options().device; }

  GpuSubgraph take(const GpuLock& gpus) {
    uploaded_before_ = caches_.stats().bytes_uploaded;
    if (taken_ == wave_.size()) {
      if (!sampler_) sampler_.emplace(gpus.shards(), job_.graph(), job_.rule());
      sample_next_wave();
    }
    count_uploads();
    return std::move(wave_[taken_++]);
  }

  void count_uploads() {
    bytes_read_ += caches_.stats().bytes_uploaded -
                   std::exchange(uploaded_before_, caches_.stats().bytes_uploaded);
  }

  std::size_t wave_size(std::size_t first_batch) const {
    return std::min({static_cast<std::size_t>(kWaveWork / (batch_work_ + 1)) + 1, most_batches_,
                     job_.batch_count() - first_batch});
  }

  std::vector<BatchSeeds> seeds_of(std::size_t first_batch, std::size_t count) const {
    const bool mapped =
        !job_.scans_lists() ||
        caches_.runtime.memory().admit(
            job_.graph()
                .edges(job_.links()->edge_type)
                .out->pages(storage::EdgeArrays::kNeighbors | storage::EdgeArrays::kOffsets));
    storage::ListScanner scanner(mapped ? 0 : plan_.window_bytes);
    std::vector<BatchSeeds> seeds;
    while (seeds.size() < count) seeds.emplace_back(job_, first_batch + seeds.size(), scanner);
    return seeds;
  }

  // The host takes half as long for a wave's seeds as the GPU for its draws, so it works ahead.
  void sample_next_wave() {
    first_batch_ += std::exchange(taken_, 0);
    wave_.clear();
    while (wave_.empty()) {
      std::vector<BatchSeeds> seeds;
      next_seeds_ ? next_seeds_->next(seeds)
                  : (void)(seeds = seeds_of(first_batch_, wave_size(first_batch_)));
      next_seeds_.reset();
      const std::size_t count = seeds.size();
      if (const std::size_t next = first_batch_ + count;
          next < job_.batch_count() && caches_.runtime.threads() > 1) {
        next_seeds_.emplace(*plan_.scheduler, 0, 1, 1, 1,
                            [this, next, size = wave_size(next)](std::size_t, auto& ahead) {
                              ahead = seeds_of(next, size);
                            });
      }
      try {
        wave_ = assemble(job_, sample_wave(job_, *sampler_, first_batch_, std::move(seeds)));
      } catch (const Error& error) {
        // Smaller waves also deliver the batches before one that is too large.
        const bool too_many =
            error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kTooLarge;
        if (!too_many || count == 1) throw;
        most_batches_ = count / 2;
        next_seeds_.reset();
      }
    }
    batch_work_ = 0;
    for (const GpuSubgraph& batch : wave_)
      batch_work_ =
          std::max(batch_work_, static_cast<double>(batch.vertices.size + batch.neighbors.size));
    if (first_batch_ + wave_.size() == job_.batch_count()) sampler_.reset();
  }

  void gather_columns(PartitionCache& cache, GpuSubgraph& batch) {
    const std::vector<Attachment>& attachments = job_.rule().attachments;
    auto memory = std::make_shared<std::vector<GpuMemory>>(1, batch.memory);
    for (std::size_t i = 0; i < attachments.size(); ++i) {
      if (i == tables_.size()) {
        auto table = GpuTable::if_it_fits(cache, job_.graph(), attachments[i].column);
        if (!table) throw ColumnsOverflow();
        tables_.push_back(std::move(*table));
      }
      const Column& column = job_.graph().schema().columns[attachments[i].column];
      const auto [first, count] = rows_attached(job_, attachments[i], batch.host);
      DeviceArray<std::byte> bytes(cache.gpu, count * column.row_bytes());
      tables_[i].gather(
          {.data = (column.of_edges ? batch.edge_ids : batch.vertices).data + first, .size = count},
          bytes.data());
      batch.columns.push_back(
          {.column = column, .bytes = {.data = bytes.data(), .size = bytes.size()}});
      memory->push_back(std::move(bytes).hand_over());
    }
    batch.memory = std::move(memory);
    if (first_batch_ + taken_ == job_.batch_count()) tables_.clear();
  }

  GpuCaches& caches_;
  const SampleJob& job_;
  const SamplePlan& plan_;
  std::atomic<std::uint64_t>& bytes_read_;
  std::size_t first_batch_;
  std::optional<ShardedSampler> sampler_;
  std::vector<GpuTable> tables_;  // by attachment

  std::size_t most_batches_;
  double batch_work_;  // the rows and edges that one is expected to have

  std::vector<GpuSubgraph> wave_;
  std::size_t taken_ = 0;
  std::uint64_t uploaded_before_ = 0;
  std::optional<Prefetcher<std::vector<BatchSeeds>>> next_seeds_;
};

class GpuFetcher : public Fetcher {
 public:
  GpuFetcher(GpuCaches& caches, const SampleJob& job) : caches_(caches), job_(job) {
    const GpuLock gpus(caches, job.options().device);  // a missing GPU is an error at once
  }

  Device device() const override { return job_.options().device; }
  Style style() const override { return Style::kOffHost; }
  std::vector<Cache> caches(std::uint64_t /*budget_bytes*/) const override {
    return {caches_.host->cache()};
  }
  std::unique_ptr<BatchSource> start(const SamplePlan& plan, std::size_t first_batch) override {
    return std::make_unique<GpuSource>(caches_, job_, plan, first_batch, bytes_read_);
  }
  void upload(const Batch& batch, GpuSubgraph& into) override {
    into = {};
    const GpuLock gpus(caches_, device());
    const GpuContext& gpu = gpus.first().gpu;
    const auto memory = std::make_shared<std::vector<GpuMemory>>();
    detail::for_each_field<Subgraph>([&](auto field) {
      if constexpr (std::same_as<decltype(field.kMember),
                                 std::vector<std::int64_t> Subgraph::* const>) {
        const auto large = std::ranges::find(kLargeArrays, field.kMember,
                                             [](const auto& one) { return one.first; });
        if (large == kLargeArrays.end())
          return (void)(into.host.*field.kMember = batch.*field.kMember);
        DeviceArray<std::int64_t> values(gpu, batch.*field.kMember);
        into.*large->second = {.data = values.data(), .size = values.size()};
        memory->push_back(std::move(values).hand_over());
      }
    });
    into.host.batch = batch.batch;
    for (const auto& [column, stored] : batch.columns) {
      const storage::RowFormat format(column);
      DeviceArray<std::byte> bytes(gpu, stored.size() / format.stored_bytes() * column.row_bytes());
      upload_rows(gpus.first(), format, stored, bytes.data());
      into.columns.push_back(
          {.column = column, .bytes = {.data = bytes.data(), .size = bytes.size()}});
      memory->push_back(std::move(bytes).hand_over());
    }
    into.memory = memory;
  }
  void report(SampleStats& stats) const override { stats.bytes_read += bytes_read_; }

 private:
  GpuCaches& caches_;
  const SampleJob& job_;
  std::atomic<std::uint64_t> bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<Fetcher> gpu_fetcher(GpuCaches& caches, const SampleJob& job) {
  return std::make_unique<GpuFetcher>(caches, job);
}

}  // namespace edgeloam::query
