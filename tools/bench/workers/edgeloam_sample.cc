// Samples an epoch through the public API, and takes every batch as a trainer would.
#include <edgeloam/edgeloam.h>
#include <fmt/format.h>

#include <cstdint>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

class SampleWorker {
 public:
  explicit SampleWorker(const Message& config)
      : snapshot_(Database::open(path_of(config, "store"),
                                 {.resources = {.threads = config.at("threads").get<int>()}})
                      .snapshot()) {}

  Message handle(const Message& request) const {
    auto seeds = read_array<Index>(path_of(request, "seeds"));
    const auto keep = request.at("keep").get<std::set<std::int64_t>>();
    const SampleOptions options{.fanouts = request.at("fanouts").get<std::vector<int>>(),
                                .epoch = request.at("run").get<std::uint32_t>(),
                                .device = DeviceKind::kCpu};
    const BatchOptions batching{.batch_size = request.at("batch_size").get<std::int64_t>()};

    std::vector<Subgraph> kept;
    std::int64_t batches = 0;
    std::int64_t edges = 0;
    const Stopwatch stopwatch;
    for (Subgraph& batch : snapshot_.sample_epoch(std::move(seeds), options, batching)) {
      ++batches;
      edges += std::ssize(batch.neighbors);
      if (keep.contains(batch.batch)) kept.push_back(std::move(batch));
    }
    const double seconds = stopwatch.seconds();

    for (const Subgraph& batch : kept) {
      const auto write = [&](const char* field, const std::vector<std::int64_t>& values) {
        write_answer(request, fmt::format("{}.{}", batch.batch, field), values);
      };
      write("vertices", batch.vertices);
      write("neighbors", batch.neighbors);
      write("expanded", batch.expanded);
      write("vertices_per_hop", batch.vertices_per_hop);
      write("edges_per_hop", batch.edges_per_hop);
    }
    return {{"seconds", seconds}, {"batches", batches}, {"edges", edges}};
  }

 private:
  Snapshot snapshot_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::SampleWorker>(argc, argv);
}
