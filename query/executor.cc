#include "query/executor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "query/pagerank/cpu_pagerank.h"
#include "query/sample/threaded_source.h"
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
      memory_sampler_(budget) {}

void Executor::notify(std::string_view text) const {
  if (on_notice_) on_notice_(text);
}

std::unique_ptr<BatchSource> Executor::sample(const SampleJob& job) {
  const DeviceKind kind = job.device().kind;
  if (kind == DeviceKind::kGpu) {
    fail(ErrorCode::kUnsupported, "sampling does not run on gpu: choose cpu or a SmartSSD");
  }
  // Each thread has a relabeler, and together they get half of the budget at most.
  const std::uint64_t relabeler_bytes = job.graph().index_count() * Relabeler::kBytesPerVertex;
  budget_.require(2 * relabeler_bytes, "sampling this graph");
  Budget budget = budget_;
  budget.threads = static_cast<unsigned>(std::min<std::uint64_t>(
      {budget.threads, job.batch_count(),
       budget.memory_bytes / std::max<std::uint64_t>(2 * relabeler_bytes, 1)}));
  budget.memory_bytes -= budget.threads * relabeler_bytes;

  if (kind != DeviceKind::kAuto && kind != DeviceKind::kCpu) return sample_on_cards(job, budget);
  return threaded_source(job, memory_sampler_, job.batch_count() > 1 ? budget.threads : 0);
}

std::unique_ptr<BatchSource> Executor::sample_on_cards(const SampleJob& job, const Budget& budget) {
  const Device& device = job.device();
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
  return streaming_source(job, budget, card_fetcher(device, std::move(cards)));
}

PageRankResult Executor::pagerank(const std::shared_ptr<const storage::Graph>& graph,
                                  const PageRankOptions& options) {
  const RankJob job(*graph, options);
  const Device& device = options.device;
  if (device.kind == DeviceKind::kGpu) return rank_on_gpu(graph, job, device);
  if (device.kind != DeviceKind::kAuto && device.kind != DeviceKind::kCpu) {
    fail(ErrorCode::kUnsupported, "PageRank does not run on {}: choose cpu or gpu",
         to_string(device));
  }
  if (device.kind == DeviceKind::kAuto && graph->edge_count() >= kAutoGpuEdges) {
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
  return cpu_pagerank(*graph, job, budget_);
}

PageRankResult Executor::rank_on_gpu(const std::shared_ptr<const storage::Graph>& graph,
                                     const RankJob& job, const Device& device) {
  const std::vector<int> units = units_of(device);
  if (units.size() > 1) {
    fail(ErrorCode::kUnsupported, "PageRank runs on one GPU, not on {}", to_string(device));
  }
  budget_.require(graph->index_count() * (sizeof(ExactWord) + sizeof(double)),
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
