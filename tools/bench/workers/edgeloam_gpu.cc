// Samples an epoch or gathers rows through the public API, and leaves the results on the GPU.
#include <edgeloam/edgeloam.h>

#include <utility>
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
  Message sample(const Message& request) const {
    const auto seeds = read_array<Index>(path_of(request, "seeds"));
    SampleOptions options{.fanouts = request.at("fanouts").get<std::vector<int>>(),
                          .epoch = request.at("run").get<std::uint32_t>(),
                          .device = DeviceKind::kGpu};
    std::vector<GpuSubgraph> kept;
    const Stopwatch stopwatch;
    Epoch epoch = snapshot_.sample_epoch(
        seeds, options, {.batch_size = request.at("batch_size").get<std::int64_t>()});
    while (const GpuSubgraph* batch = epoch.next_on_gpu()) {
      if (batch->host.batch == epoch.batch_count() / 3 ||
          batch->host.batch + 1 == epoch.batch_count())
        kept.push_back(*batch);
    }
    const double seconds = stopwatch.seconds();

    options.device = DeviceKind::kCpu;
    bool as_on_cpu = !kept.empty();
    for (const GpuSubgraph& batch : kept) {
      std::vector<Index> own;
      own.reserve(batch.host.positions.size());
      for (const std::int64_t position : batch.host.positions) own.push_back(seeds[position]);
      const Subgraph expected = snapshot_.sample(std::move(own), options, batch.host.batch);
      const auto on_host = [](GpuSpan<const Index> values) {
        return download<Index>(values.data, values.size);
      };
      as_on_cpu &= on_host(batch.vertices) == expected.vertices &&
                   on_host(batch.neighbors) == expected.neighbors &&
                   on_host(batch.expanded) == expected.expanded;
    }
    return {{"seconds", seconds}, {"edges", epoch.stats().sampled_edges}, {"as_on_cpu", as_on_cpu}};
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
