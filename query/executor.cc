#include "query/executor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "query/gather/gather.h"
#include "query/gpu/plan/choice.h"
#include "query/pagerank/cpu_pagerank.h"
#include "query/smartssd/card_choice.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// About what the default tolerance takes.
constexpr int kUsualIterations = 20;

void require_gpu(const Device& device) {
  if (device.kind != DeviceKind::kGpu && device.kind != DeviceKind::kAuto)
    fail(ErrorCode::kInvalidArgument, "memory on a GPU goes with the device gpu, not {}",
         to_string(device));
}

}  // namespace

Executor::Executor(const Budget& budget, std::uint64_t gpu_cache_bytes, CardOptions card_options,
                   NoticeHandler on_notice)
    : budget_(budget),
      gpu_cache_bytes_(gpu_cache_bytes),
      card_options_(std::move(card_options)),
      on_notice_(std::move(on_notice)),
      residency_(budget, [this] {
        sample_caches_.release();
        core_tiles_.release();
      }) {}

void Executor::notify(std::string_view text) const {
  if (on_notice_) on_notice_(text);
}

std::unique_ptr<BatchSource> Executor::sample(const SampleJob& job) {
  if (job.options().device.kind == DeviceKind::kGpu) {
    check_gpu_modes(job);
    return gpus().sample(job, residency_);
  }
  std::unique_ptr<CardTeam> cards =
      cards_for(job, card_options_, budget_, [this](std::string_view text) { notify(text); });
  return std::make_unique<Sampler>(job, budget_, sample_caches_, residency_, std::move(cards));
}

void Executor::gather(const storage::Graph& graph, int column, std::span<const Index> rows,
                      std::span<std::byte> into) {
  gather_on_host(graph, column, rows, into, budget_, residency_);
}

void Executor::gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows,
                      GpuSpan<std::byte> into, const Device& device) {
  require_gpu(device);
  check_buffer(graph.schema().columns[column], rows.size, into.size);
  gpus().gather(graph, column, rows, into.data, device);
}

GpuHop Executor::sample_hop(const storage::Graph& graph, const HopJob& job,
                            GpuSpan<const Index> keys) {
  require_gpu(job.options.device);
  check_gpu_modes(job.rule);
  return gpus().sample_hop(graph, job, keys);
}

PageRankResult Executor::pagerank(const storage::Graph& graph, const PageRankOptions& options) {
  const RankJob job(graph, options);
  const Device& device = options.device;
  residency_.turn_to(graph, this, budget_.memory_bytes);
  if (device.kind == DeviceKind::kGpu) return rank_on_gpu(graph, job, device);
  if (device.kind != DeviceKind::kAuto && device.kind != DeviceKind::kCpu) {
    fail(ErrorCode::kUnsupported, "PageRank does not run on {}: choose cpu or gpu",
         to_string(device));
  }
  if (device.kind == DeviceKind::kAuto) {
    Device gpu = device;
    gpu.kind = DeviceKind::kGpu;
    try {
      if (gpu_would_win(graph, job, gpu)) return rank_on_gpu(graph, job, gpu);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kDeviceFailure) {
        notify(fmt::format("ranking on the CPU, since {}", error.what()));
      } else if (error.code() != ErrorCode::kDeviceUnavailable) {
        throw;
      }
    }
  }
  return cpu_pagerank(graph, job, budget_, core_tiles_);
}

// Learning a GPU's size starts it, so that is left until one of any size could win.
bool Executor::gpu_would_win(const storage::Graph& graph, const RankJob& job, const Device& gpu) {
  std::unique_lock lock(gpus_mutex_);
  RankWork work{.edges = graph.edge_count(),
                .vertices = graph.vertex_count(),
                .iterations = job.stop_below == 0 ? job.max_iterations
                                                  : std::min(job.max_iterations, kUsualIterations),
                .threads = budget_.threads,
                .weighted = job.weighted,
                .pinnable_bytes = budget_.memory_bytes / 2,
                .gpu_started = gpus_ != nullptr,
                .gpu_has_edges = ranked_on_gpu_.lock() == graph.edges().in};
  lock.unlock();
  if (!gpu_ranks_sooner(work)) return false;
  work.cache_bytes = gpus().cache_bytes(gpu);
  work.gpu_started = true;
  return gpu_ranks_sooner(work);
}

PageRankResult Executor::rank_on_gpu(const storage::Graph& graph, const RankJob& job,
                                     const Device& device) {
  PageRankResult result = gpus().pagerank(graph, job, device);
  const std::scoped_lock lock(gpus_mutex_);
  ranked_on_gpu_ = graph.edges().in;
  return result;
}

Gpus& Executor::gpus() {
  const std::scoped_lock lock(gpus_mutex_);
  if (!gpus_) gpus_ = open_gpus(budget_, gpu_cache_bytes_);
  return *gpus_;
}

GpuStats Executor::gpu_stats() {
  std::unique_lock lock(gpus_mutex_);
  Gpus* started = gpus_.get();
  lock.unlock();
  return started != nullptr ? started->stats() : GpuStats();
}

std::vector<CacheStats> Executor::cache_stats() {
  const CacheCounters& pages = sample_caches_.page_counters;
  const CacheCounters& rows = sample_caches_.row_counters;
  const GpuStats gpu = gpu_stats();
  return {{.name = "pages", .hits = pages.hits, .misses = pages.misses},
          {.name = "rows", .hits = rows.hits, .misses = rows.misses},
          {.name = "gpu", .hits = gpu.hits, .misses = gpu.uploads}};
}

}  // namespace edgeloam::query
