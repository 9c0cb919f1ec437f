#include "query/executor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "query/gather/gather.h"
#include "query/pagerank/cpu_pagerank.h"

#include "query/smartssd/card_fetcher.h"
#include "query/smartssd/card_loader.h"
#include "storage/base/fail.h"

namespace edgeloam::query {
namespace {

// Below this, the CPU is done in about the time that CUDA takes to start.
constexpr std::uint64_t kAutoGpuEdges = std::uint64_t{1} << 27;

std::vector<int> units_of(const Device& device) {
  if (std::ranges::any_of(device.units, [](int unit) { return unit < 0; })) {
    fail(ErrorCode::kInvalidArgument, "{} is not a device: they count from 0", to_string(device));
  }
  return device.units.empty() ? std::vector{0} : device.units;
}

}  // namespace

Executor::Executor(const Budget& budget, std::filesystem::path xclbin, NoticeHandler on_notice)
    : budget_(budget),
      xclbin_(std::move(xclbin)),
      on_notice_(std::move(on_notice)),
      residency_(budget, [this] {
        sample_caches_.release();
        core_tiles_.release();
      }) {}

void Executor::notify(std::string_view text) const {
  if (on_notice_) on_notice_(text);
}

std::unique_ptr<Sampler> Executor::sample(const SampleJob& job) {
  const DeviceKind kind = job.options().device.kind;
  if (kind == DeviceKind::kGpu) {
    fail(ErrorCode::kUnsupported, "sampling does not run on gpu: choose cpu or a SmartSSD");
  }
  const bool on_cpu = kind == DeviceKind::kAuto || kind == DeviceKind::kCpu;
  return std::make_unique<Sampler>(job, budget_, sample_caches_, residency_,
                                   on_cpu ? nullptr : open_cards(job));
}

std::unique_ptr<ChunkFetcher> Executor::open_cards(const SampleJob& job) {
  const Device& device = job.options().device;
  std::vector<std::unique_ptr<Card>> cards;
  for (const int unit : units_of(device)) {
    cards.push_back(open_card(device.kind, unit, xclbin_, job.graph().chunk_bytes()));
    if (!cards.back()->peer_to_peer()) {
      notify(
          fmt::format("card {} has no P2P, so chunks pass through host memory; "
                      "`xbutil configure --p2p enable` turns it on",
                      unit));
    }
  }
  return card_fetcher(std::move(cards));
}

void Executor::gather(const storage::Graph& graph, int column, std::span<const Index> rows,
                      std::span<std::byte> into) {
  const storage::Table& table = graph.table(column);
  const Column& described = graph.schema().columns[column];
  if (into.size() != rows.size() * table.row_bytes()) {
    fail(ErrorCode::kInvalidArgument, "{} rows of {} take {} bytes, and the buffer has {}",
         rows.size(), quote(described.name), rows.size() * table.row_bytes(), into.size());
  }
  const std::uint64_t count = graph.row_count(described);
  for (const Index row : rows) {
    if (static_cast<std::uint64_t>(row) >= count)
      fail(ErrorCode::kNotFound, "there is no row {} of {}: it has {}", row, quote(described.name),
           count);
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

PageRankResult Executor::pagerank(const std::shared_ptr<const storage::Graph>& graph,
                                  const PageRankOptions& options) {
  const RankJob job(*graph, options);
  const Device& device = options.device;
  residency_.turn_to(*graph, this, budget_.memory_bytes);
  if (device.kind == DeviceKind::kGpu) return rank_on_gpu(graph, job, device);
  if (device.kind != DeviceKind::kAuto && device.kind != DeviceKind::kCpu) {
    fail(ErrorCode::kUnsupported, "PageRank does not run on {}: choose cpu or gpu",
         to_string(device));
  }
  if (device.kind == DeviceKind::kAuto && job.cpu_only.empty() &&
      graph->edge_count() >= kAutoGpuEdges) {
    try {
      return rank_on_gpu(graph, job, DeviceKind::kGpu);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kOutOfMemory) {
        notify(fmt::format("ranking on the CPU, since {}", error.what()));
      } else if (error.code() != ErrorCode::kDeviceUnavailable) {
        throw;
      }
    }
  }
  return cpu_pagerank(*graph, job, budget_, core_tiles_);
}

PageRankResult Executor::rank_on_gpu(const std::shared_ptr<const storage::Graph>& graph,
                                     const RankJob& job, const Device& device) {
  const std::vector<int> units = units_of(device);
  if (units.size() > 1) {
    fail(ErrorCode::kUnsupported, "PageRank runs on one GPU, not on {}", to_string(device));
  }
  if (!job.cpu_only.empty())
    fail(ErrorCode::kUnsupported, "PageRank with {} does not run on gpu: choose cpu", job.cpu_only);
  const storage::Adjacency& in_edges = *graph->edges().in;
  budget_.require(2 * in_edges.offset_bytes() +
                      graph->vertices().index_count * (sizeof(ExactWord) + sizeof(double)),
                  "PageRank on this graph");
  std::unique_lock lock(gpus_mutex_);
  std::shared_ptr<Gpu>& slot = gpus_[units[0]];
  if (!slot) slot = open_gpu(units[0]);
  const std::shared_ptr<Gpu> gpu = slot;
  lock.unlock();
  try {
    PageRankResult result = gpu->pagerank(graph, job);
    result.device = device;
    return result;
  } catch (const Error&) {
    lock.lock();
    slot.reset();  // frees a half-filled cache
    throw;
  }
}

}  // namespace edgeloam::query
