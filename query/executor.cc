#include "query/executor.h"

#include <algorithm>
#include <utility>

#include "query/gather/gather.h"
#include "query/gpu/plan/choice.h"
#include "query/pagerank/cpu_pagerank.h"
#include "query/sample/fetch/disk_fetcher.h"
#include "query/smartssd/card_choice.h"
#include "query/smartssd/card_fetcher.h"
#include "query/traverse/routes.h"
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

void require_ranking_device(const Device& device) {
  if (device.kind == DeviceKind::kAuto || device.kind == DeviceKind::kCpu ||
      device.kind == DeviceKind::kGpu)
    return;
  fail(ErrorCode::kUnsupported, "PageRank does not run on {}: choose cpu or gpu",
       to_string(device));
}

std::uint64_t digest_of(const storage::Graph& graph, const RankJob& job, bool is_on_gpu) {
  storage::Digest digest(graph.key().digest());
  digest.add_all(std::array<std::uint64_t, 7>{
      job.settings, job.rule.total_units, static_cast<std::uint64_t>(job.max_iterations),
      job.tolerance_units, job.stop_below, job.is_warm ? 1U : 0U, is_on_gpu ? 1U : 0U});
  digest.add_all(job.start);
  return digest.value();
}

}  // namespace

Executor::Executor(Runtime runtime, Options options)
    : runtime_(std::move(runtime)),
      options_(std::move(options)),
      rows_{.scratch_folder = options_.scratch_folder,
            .scratch_bytes = options_.scratch_bytes,
            .on_notice = options_.on_notice},
      hot_pages_(std::make_shared<storage::HotPages>(hot_page_bytes(runtime_.memory().limit()))) {}

void Executor::notify(const Diagnostic& text) const {
  if (options_.on_notice) options_.on_notice(text);
}

// The fastest first. Cards need more memory than the CPU, so `auto` has that behind them.
Fetchers Executor::fetchers_for(const SampleJob& job) {
  const DeviceKind kind = job.options().device.kind;
  Fetchers fetchers;
  if (kind == DeviceKind::kGpu) {
    check_gpu_modes(job.rule());
    fetchers.push_back(gpus().fetcher(job));
  } else if (auto cards = cards_for(job, options_.cards, runtime_,
                                    [this](const Diagnostic& text) { notify(text); })) {
    fetchers.push_back(card_fetcher(job, std::move(cards), rows_));
  }
  if (kind == DeviceKind::kCpu || kind == DeviceKind::kAuto) {
    fetchers.push_back(memory_fetcher(job, runtime_.memory(), workspaces_));
    fetchers.push_back(disk_fetcher(job, hot_pages_));
  }
  return fetchers;
}

std::unique_ptr<BatchSource> Executor::sample(const SampleJob& job) {
  return std::make_unique<Sampler>(job, runtime_, fetchers_for(job), rows_);
}

void Executor::gather(const storage::Graph& graph, int column, std::span<const Index> rows,
                      std::span<std::byte> into) {
  check_buffer(graph.schema().columns[column], rows.size(), into.size());
  gather_on_host(graph, column, RowCopier(graph.table(column).format()), rows, into, runtime_,
                 *rows_.shelf);
}

void Executor::gather(const storage::Graph& graph, int column, GpuSpan<const Index> rows,
                      GpuSpan<std::byte> into, const Device& device) {
  require_gpu(device);
  check_buffer(graph.schema().columns[column], rows.size, into.size);
  gpus().gather(graph, column, rows, into.data, device, *rows_.shelf);
}

GpuHop Executor::sample_hop(const storage::Graph& graph, const HopJob& job,
                            GpuSpan<const Index> keys) {
  require_gpu(job.options.device);
  check_gpu_modes(job.rule);
  return gpus().sample_hop(graph, job, keys);
}

std::vector<Index> Executor::walk(const storage::Graph& graph, std::span<const Index> starts,
                                  const WalkOptions& options) {
  const DeviceKind kind = options.device.kind;
  if (kind == DeviceKind::kGpu) return gpus().walk(graph, starts, options);
  if (kind != DeviceKind::kAuto && kind != DeviceKind::kCpu)
    fail(ErrorCode::kUnsupported, "walks do not run on {}: choose cpu or gpu",
         to_string(options.device));
  return random_walks(graph, starts, options, runtime_, hub_lists_);
}

PageRankResult Executor::pagerank(const storage::Graph& whole, const PageRankOptions& options) {
  const std::vector<int> types = named_edge_types(whole.schema(), options.edge_types);
  const std::shared_ptr<const storage::Graph> part =
      types.empty() ? nullptr : whole.with_only(types);
  const storage::Graph& graph = part ? *part : whole;
  const RankJob job(graph, options, graph.edge_count());
  const Device& device = options.device;

  if (device.kind == DeviceKind::kGpu) return rank_on_gpu(graph, job, device);
  require_ranking_device(device);
  if (device.kind == DeviceKind::kAuto) {
    Device gpu = device;
    gpu.kind = DeviceKind::kGpu;
    try {
      if (gpu_would_win(graph, job, gpu)) return rank_on_gpu(graph, job, gpu);
    } catch (const Error& error) {
      // A machine with no GPU at all needs no notice.
      const bool is_unusable = error.code() == ErrorCode::kDeviceUnavailable && has_started_gpus();
      if (error.code() == ErrorCode::kOutOfMemory || error.code() == ErrorCode::kDeviceFailure ||
          is_unusable) {
        notify(fmt::format("ranking on the CPU, since {}", error.what()));
      } else if (error.code() != ErrorCode::kDeviceUnavailable) {
        throw;
      }
    }
  }
  return cpu_pagerank(graph, job, runtime_, core_tiles_, *last_ranks_);
}

PageRankResult Executor::pagerank(const storage::Graph& shard,
                                  std::span<const std::int64_t> edge_counts,
                                  const PageRankOptions& options, Peers& peers,
                                  const std::shared_ptr<KeptShardTiles>& kept) {
  PageRankResult result;
  peers.together("run PageRank", [&](Collective& ranks) {
    require_ranking_device(options.device);
    const std::vector<int> types = named_edge_types(shard.schema(), options.edge_types);
    const auto part = types.empty() ? nullptr : shard.with_only(types);
    const storage::Graph& graph = part ? *part : shard;
    std::uint64_t edges = 0;
    for (const int type : part ? types : all_edge_types(shard.schema())) edges += edge_counts[type];
    const RankJob job(graph, options, edges);
    const bool is_on_gpu = options.device.kind == DeviceKind::kGpu;
    ranks.require_same(digest_of(graph, job, is_on_gpu), "the snapshot or the options of PageRank");

    ShardRun run{graph, job, runtime_, peers, ranks, ShardPlaces(job.type_starts, peers.shard())};
    start_alike(run, *last_ranks_);
    std::vector<double> scores =
        scores_of_parts(run, is_on_gpu ? gpus().pagerank(run, options.device, result)
                                       : rank_shard_on_cpu(run, kept, result));
    last_ranks_->keep(job, scores, runtime_.memory());
    job.give_scores(std::move(scores), result);
  });
  return result;
}

// Learning a GPU's size starts it, so that is left until one of any size could win.
bool Executor::gpu_would_win(const storage::Graph& graph, const RankJob& job, const Device& gpu) {
  std::unique_lock lock(gpus_mutex_);
  RankWork work{.edges = graph.edge_count(),
                .vertices = graph.vertex_count(),
                .iterations = job.stop_below == 0 ? job.max_iterations
                                                  : std::min(job.max_iterations, kUsualIterations),
                .threads = runtime_.threads(),
                .weighted = job.weighted,
                .pinnable_bytes = runtime_.memory().limit() / 2,
                .gpu_started = gpus_ != nullptr,
                .gpu_has_edges = ranked_on_gpu_.lock() == graph.whole().edges().in};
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
  ranked_on_gpu_ = graph.whole().edges().in;
  return result;
}

bool Executor::has_started_gpus() {
  const std::scoped_lock lock(gpus_mutex_);
  return gpus_ != nullptr;
}

Gpus& Executor::gpus() {
  const std::scoped_lock lock(gpus_mutex_);
  if (!gpus_) gpus_ = open_gpus(runtime_, options_.gpu_cache_bytes);
  return *gpus_;
}

GpuStats Executor::gpu_stats() {
  std::unique_lock lock(gpus_mutex_);
  Gpus* started = gpus_.get();
  lock.unlock();
  return started != nullptr ? started->stats() : GpuStats();
}

std::vector<CacheStats> Executor::cache_stats() {
  const storage::CacheCounters& pages = hot_pages_->counters;
  const storage::CacheCounters& rows = rows_.shelf->counters;
  const GpuStats gpu = gpu_stats();
  return {{.name = "pages", .hits = pages.hits, .misses = pages.misses},
          {.name = "rows", .hits = rows.hits, .misses = rows.misses},
          {.name = "gpu", .hits = gpu.hits, .misses = gpu.uploads}};
}

}  // namespace edgeloam::query
