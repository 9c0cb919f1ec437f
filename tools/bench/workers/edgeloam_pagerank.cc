// Times whole calls of Snapshot::pagerank, on the CPU or the GPU.
#include <edgeloam/edgeloam.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

std::string describe(const Device& device) {
  for (const DeviceInfo& info : list_devices()) {
    if (info.available && info.device.kind == device.kind) return info.detail;
  }
  return to_string(device);
}

class PageRankWorker {
 public:
  explicit PageRankWorker(const Message& config)
      : device_(parse_device(config.at("device").get<std::string>())),
        database_(Database::open(path_of(config, "store"),
                                 {.resources = {.threads = config.at("threads").get<int>()},
                                  .gpu_cache_bytes = config.value("gpu_cache", std::uint64_t{0})})),
        snapshot_(database_.snapshot()) {}

  // Of several repeats, the median counts.
  Message handle(const Message& request) const {
    PageRankOptions options{.iterations = request.at("iterations").get<int>(),
                            .weighted = request.value("weighted", false),
                            .device = device_};
    if (request.contains("top")) options.top = request.at("top").get<std::size_t>();
    const GpuStats before = database_.gpu_stats();
    PageRankResult result;
    std::vector<double> times(request.value("repeats", 1));
    for (double& seconds : times) {
      const Stopwatch stopwatch;
      result = snapshot_.pagerank(options);
      seconds = stopwatch.seconds();
    }
    std::ranges::sort(times);

    // Converged scores would hide a call that stopped early.
    if (result.iterations != options.iterations || result.device.kind != device_.kind) {
      throw std::runtime_error("PageRank ran another number of iterations, or on another device");
    }
    write_answer(request, "scores", result.scores);
    return {{"seconds", times.at(times.size() / 2)},
            {"top_score", result.top.empty() ? 0 : result.top[0].score},
            {"bytes_uploaded", result.bytes_uploaded},
            {"bytes_streamed", database_.gpu_stats().bytes_streamed - before.bytes_streamed},
            {"device", device_.kind == DeviceKind::kGpu ? describe(device_) : "cpu"}};
  }

 private:
  Device device_;
  Database database_;
  Snapshot snapshot_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::PageRankWorker>(argc, argv);
}
