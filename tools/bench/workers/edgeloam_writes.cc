// Commits edges to a store, or times the opening of one.
#include <edgeloam/edgeloam.h>

#include <cstdint>
#include <future>
#include <vector>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

class WritesWorker {
 public:
  explicit WritesWorker(const Message& config)
      : resources_{.threads = config.at("threads").get<int>()} {}

  Message handle(const Message& request) const {
    return request.contains("edges") ? commit(request) : open(request);
  }

 private:
  // The time runs until a snapshot shows the edges: the last one, or one after each commit.
  Message commit(const Message& request) const {
    Database writer =
        Database::open(path_of(request, "store"),
                       {.access = Access::kWrite,
                        .resources = resources_,
                        .background_compaction = !request.value("leaves_pending", false)});
    std::vector<Id> ends;
    {
      const Snapshot before = writer.snapshot();
      for (const auto index : read_array<std::uint32_t>(path_of(request, "edges")))
        ends.push_back(before.id_of(index));
    }
    const auto batch_size = request.at("batch_size").get<std::size_t>();
    const std::size_t removals = request.value("removals", 0);
    const bool look_each_time = request.value("look_each_time", false);

    const std::size_t writers = request.value("writers", 1);
    const auto commit_share = [&](std::size_t first) {
      WriteBatch batch;
      for (std::size_t edge = first; edge < ends.size() / 2; edge += writers) {
        edge < removals ? batch.remove_edge(ends[2 * edge], ends[2 * edge + 1])
                        : batch.add_edge(ends[2 * edge], ends[2 * edge + 1]);
        if (batch.size() < batch_size && edge + writers < ends.size() / 2) continue;
        writer.commit(batch);
        batch.clear();
        if (look_each_time) writer.snapshot();
      }
    };

    const Stopwatch stopwatch;
    std::vector<std::future<void>> others;
    for (std::size_t first = 1; first < writers; ++first)
      others.push_back(std::async(std::launch::async, commit_share, first));
    commit_share(0);
    for (std::future<void>& other : others) other.get();
    const std::int64_t edges = writer.snapshot().edge_count();
    return {{"seconds", stopwatch.seconds()}, {"edges", edges}};
  }

  Message open(const Message& request) const {
    const Id id = request.at("id").get<std::string>();
    const Stopwatch stopwatch;
    const Snapshot graph =
        Database::open(path_of(request, "store"), {.resources = resources_}).snapshot();
    const std::size_t neighbors = graph.neighbors(graph.index_of(id)).size();
    return {{"seconds", stopwatch.seconds()}, {"neighbors", neighbors}};
  }

  Resources resources_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::WritesWorker>(argc, argv);
}
