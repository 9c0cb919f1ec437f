// Times whole calls of Snapshot::pagerank, on the CPU or the GPU.
#include <edgeloam/edgeloam.h>

#include <stdexcept>
#include <string>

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
  // Listing the devices starts the GPU's driver, which the peers do not pay for either.
  explicit PageRankWorker(const Message& config)
      : device_(parse_device(config.at("device").get<std::string>())),
        description_(describe(device_)),
        snapshot_(Database::open(path_of(config, "store"),
                                 {.resources = {.threads = config.at("threads").get<int>()}})
                      .snapshot()) {}

  Message handle(const Message& request) const {
    const int iterations = request.at("iterations").get<int>();
    const Stopwatch stopwatch;
    const PageRankResult result = snapshot_.pagerank({.iterations = iterations, .device = device_});
    const double seconds = stopwatch.seconds();

    // Converged scores would hide a call that stopped early.
    if (result.iterations != iterations || result.device.kind != device_.kind) {
      throw std::runtime_error("PageRank ran another number of iterations, or on another device");
    }
    write_answer(request, "scores", result.scores);
    return {
        {"seconds", seconds}, {"bytes_uploaded", result.bytes_uploaded}, {"device", description_}};
  }

 private:
  Device device_;
  std::string description_;
  Snapshot snapshot_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::PageRankWorker>(argc, argv);
}
