// Samples an epoch or gathers rows through the public API, and leaves the results on the GPU.
#include <edgeloam/edgeloam.h>

#include <algorithm>
#include <vector>

#include "cuda_memory.h"
#include "protocol.h"

namespace edgeloam::bench {
namespace {

class GpuWorker {
 public:
  explicit GpuWorker(const Message& config)
      : snapshot_(Database::open(path_of(config, "store")).snapshot()) {}

  Message handle(const Message& request) const {
    return request.contains("column") ? gather(request) : sample(request);
  }

 private:
  Epoch begin(const Message& request, const std::vector<Index>& seeds, DeviceKind device,
              std::int64_t skip = 0) const {
    SampleOptions options{.fanouts = request.at("fanouts").get<std::vector<int>>(),
                          .weighted = request.value("weighted", false),
                          .epoch = request.at("run").get<std::uint32_t>(),
                          .device = device};
    if (request.contains("before")) {
      options.before = request.at("before").get<Time>();
      options.vertex_times = "time";
    }
    const BatchOptions batching{.batch_size = request.at("batch_size").get<std::int64_t>(),
                                .skip = skip,
                                .step = device == DeviceKind::kCpu ? std::ssize(seeds) : 1};
    if (!request.value("links", false)) return snapshot_.sample_epoch(seeds, options, batching);
    const auto middle = seeds.begin() + std::ssize(seeds) / 2;
    return snapshot_.sample_links(
        {.sources = {seeds.begin(), middle}, .targets = {middle, seeds.end()}, .negatives = 1},
        options, batching);
  }

  // Of several repeats, the median counts.
  Message sample(const Message& request) const {
    const auto seeds = read_array<Index>(path_of(request, "seeds"));
    std::vector<GpuSubgraph> kept;
    std::vector<double> times(request.value("repeats", 1));
    std::uint64_t edges = 0;
    for (double& seconds : times) {
      kept.clear();
      const Stopwatch stopwatch;
      Epoch epoch = begin(request, seeds, DeviceKind::kGpu);
      while (const GpuSubgraph* batch = epoch.next_on_gpu()) {
        if (batch->host.batch == epoch.batch_count() / 3 ||
            batch->host.batch + 1 == epoch.batch_count())
          kept.push_back(*batch);
      }
      seconds = stopwatch.seconds();
      edges = epoch.stats().sampled_edges;
    }
    std::ranges::sort(times);

    bool as_on_cpu = !kept.empty();
    for (const GpuSubgraph& batch : kept) {
      Epoch epoch = begin(request, seeds, DeviceKind::kCpu, batch.host.batch);
      const Subgraph& expected = *epoch.next();
      const auto on_host = [](GpuSpan<const Index> values) {
        return download<Index>(values.data, values.size);
      };
      as_on_cpu &= on_host(batch.vertices) == expected.vertices &&
                   on_host(batch.neighbors) == expected.neighbors &&
                   on_host(batch.expanded) == expected.expanded;
    }
    return {{"seconds", times[times.size() / 2]}, {"edges", edges}, {"as_on_cpu", as_on_cpu}};
  }

  // Each part goes into the same buffer, and the last is the answer.
  Message gather(const Message& request) const {
    const auto indices = read_array<Index>(path_of(request, "indices"));
    const auto column = request.at("column").get<std::string>();
    const auto rows = request.at("rows").get<std::size_t>();
    const std::size_t bytes = rows * snapshot_.schema().columns.at(0).row_bytes();
    const auto all = upload(indices);
    const auto into = allocate(bytes);
    const Stopwatch stopwatch;
    for (std::size_t first = 0; first < indices.size(); first += rows) {
      snapshot_.gather_on_gpu(column,
                              {.data = static_cast<const Index*>(all.get()) + first, .size = rows},
                              {.data = static_cast<std::byte*>(into.get()), .size = bytes});
    }
    const double seconds = stopwatch.seconds();
    write_answer(request, "rows", download<std::byte>(into.get(), bytes));
    return {{"seconds", seconds}};
  }

  Snapshot snapshot_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::GpuWorker>(argc, argv);
}
