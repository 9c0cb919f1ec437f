#include "query/executor.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "query/common/device_units.h"
#include "query/gather/gather.h"
#include "query/gpu/plan/choice.h"
#include "query/pagerank/cpu_pagerank.h"
#include "query/smartssd/projection.h"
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

void check_buffer(const Column& column, std::size_t rows, std::size_t bytes) {
  if (bytes != rows * column.row_bytes()) {
    fail(ErrorCode::kInvalidArgument, "{} rows of {} take {} bytes, and the buffer has {}", rows,
         quote(column.name), rows * column.row_bytes(), bytes);
  }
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
  const DeviceKind kind = job.options().device.kind;
  if (kind == DeviceKind::kGpu) {
    check_gpu_modes(job);
    return gpus().sample(
        job, [this, &job](int column, std::span<const Index> rows, std::span<std::byte> into) {
          gather(job.graph(), column, rows, into);
        });
  }
  std::unique_ptr<CardTeam> cards = kind == DeviceKind::kCpu ? nullptr
                                    : kind == DeviceKind::kAuto
                                        ? cards_if_sooner(job)
                                        : open_cards(job, job.options().device);
  return std::make_unique<Sampler>(job, budget_, sample_caches_, residency_, std::move(cards));
}

std::unique_ptr<CardTeam> Executor::open_cards(const SampleJob& job, Device device) {
  const unsigned drives = job.graph().drive_count();
  if (device.units.empty() && drives > 1) {
    device.units.resize(drives);
    std::iota(device.units.begin(), device.units.end(), 0);
  }
  const std::vector<int> units = units_of(device);
  const CardBuffers buffers = CardBuffers::within(budget_.memory_bytes, units.size());
  std::vector<std::unique_ptr<Card>> cards;
  for (const int unit : units) {
    const Card& card = *cards.emplace_back(open_card(device.kind, unit, card_options_, buffers));
    if (!card.peer_to_peer()) {
      notify(
          fmt::format("{} has no P2P, so chunks pass through host memory; "
                      "`xbutil configure --p2p enable` turns it on",
                      card.name()));
    }
    if (card.buffers().chunk_bytes < buffers.chunk_bytes) {
      notify(
          fmt::format("{} has little free memory, so it reads only {} at a time; "
                      "another program may be using it",
                      card.name(), format_bytes(card.buffers().chunk_bytes)));
    }
  }
  if (drives != 0 && units.size() != drives) {
    notify(fmt::format(
        "the store's folders number {} and the cards {}, so {}", drives, units.size(),
        units.size() < drives ? "a card reads other cards' drives, across the host's link"
                              : "the last cards stay idle"));
  }
  const auto path = job.seeds().empty() ? std::nullopt : file_without_direct_reads(job.graph());
  if (path) {
    notify(fmt::format(
        "{} is on a file system with no direct reads, so chunks pass through host memory",
        path->string()));
  }
  return std::make_unique<CardTeam>(std::move(device), std::move(cards));
}

// Only a store in folders is known to lie on the cards' own drives.
std::unique_ptr<CardTeam> Executor::cards_if_sooner(const SampleJob& job) {
  if (!cards_sample_sooner(job, budget_) ||
      std::cmp_less(usable_real_cards(card_options_), job.graph().drive_count()))
    return nullptr;
  try {
    std::unique_ptr<CardTeam> cards = open_cards(job, DeviceKind::kSmartSsd);
    return cards->peer_to_peer() && !file_without_direct_reads(job.graph()) ? std::move(cards)
                                                                            : nullptr;
  } catch (const Error& error) {
    notify(fmt::format("sampling on the CPU, since {}", error.what()));
    return nullptr;
  }
}

void Executor::gather(const storage::Graph& graph, int column, std::span<const Index> rows,
                      std::span<std::byte> into) {
  const storage::Table& table = graph.table(column);
  const Column& described = graph.schema().columns[column];
  check_buffer(described, rows.size(), into.size());
  const std::uint64_t count = graph.row_count(described);
  for (const Index row : rows) {
    if (static_cast<std::uint64_t>(row) >= count) fail_missing_row(described, row, count);
  }
  if (budget_.may_map(table.sealed_bytes() + graph.pending_bytes())) {
    residency_.turn_to(graph, &table.pieces(), table.sealed_bytes());
    return gather_mapped(table, rows, into.data(), budget_.threads);
  }
  TableReader reader(window_bytes_within(budget_.memory_bytes));
  const std::size_t step = budget_.memory_bytes / 64 + 1;
  for (std::size_t first = 0; first < rows.size(); first += step)
    reader.gather(table, rows.subspan(first, std::min(step, rows.size() - first)),
                  &into[first * table.row_bytes()], nullptr);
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
