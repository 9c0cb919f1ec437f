// Times whole calls of the whole-graph algorithms.
#include <edgeloam/edgeloam.h>

#include <string>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

class AlgorithmWorker {
 public:
  explicit AlgorithmWorker(const Message& config)
      : graph_(Database::open(
                   path_of(config, "store"),
                   {.resources = {.threads = config.at("threads").get<int>(),
                                  .memory_bytes = config.value("memory", std::uint64_t{0})}})
                   .snapshot()) {}

  Message handle(const Message& request) const {
    const auto name = request.at("algorithm").get<std::string>();
    const Stopwatch stopwatch;
    const auto answer = [&](const auto& values) -> Message {
      const double seconds = stopwatch.seconds();
      write_answer(request, "values", std::vector<double>(values.begin(), values.end()));
      return {{"seconds", seconds}};
    };
    if (name == "distances") {
      return answer(distances(graph_, request.at("source").get<Index>(),
                              {.weighted = request.value("weighted", false)}));
    }
    if (name == "pagerank") {
      return answer(graph_
                        .pagerank({.iterations = request.at("iterations").get<int>(),
                                   .device = {DeviceKind::kCpu}})
                        .scores);
    }
    if (name == "components") return answer(components(graph_));
    if (name == "clustering") return answer(clustering(graph_));
    return answer(communities(graph_, {.iterations = request.at("iterations").get<int>()}));
  }

 private:
  Snapshot graph_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::AlgorithmWorker>(argc, argv);
}
