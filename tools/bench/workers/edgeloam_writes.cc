// Commits edges to a store, samples beside such commits, or times the opening of one.
#include <edgeloam/edgeloam.h>

#include <cstdint>
#include <future>
#include <vector>

#include <mutex>
#include <thread>
#include "protocol.h"

namespace edgeloam::bench {
namespace {

class WritesWorker {
 public:
  explicit WritesWorker(const Message& config)
      : resources_{.threads = config.at("threads").get<int>()} {}

  Message handle(const Message& request) const {
    if (request.contains("live_edges")) return sample_beside_commits(request);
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

  // A request comes every millisecond, and samples around one seed. It takes the latest snapshot,
  // or else one that another thread renews.
  Message sample_beside_commits(const Message& request) const {
    constexpr std::size_t kBatch = 1000;
    Database writer = Database::open(path_of(request, "store"),
                                     {.access = Access::kWrite, .resources = resources_});
    const auto indices = read_array<std::uint32_t>(path_of(request, "live_edges"));
    const std::vector<Index> ends(indices.begin(), indices.end());
    const std::vector<Id> ids = writer.snapshot().ids_of(ends);
    const std::int64_t edges_before = writer.snapshot().edge_count();
    const auto renewal = std::chrono::milliseconds(request.at("renew_ms").get<int>());
    std::mutex mutex;
    Snapshot recent = writer.snapshot();
    const std::jthread renewer([&](const std::stop_token& stop) {
      for (; renewal.count() != 0 && !stop.stop_requested(); std::this_thread::sleep_for(renewal)) {
        Snapshot other = writer.snapshot();
        const std::scoped_lock lock(mutex);
        std::swap(recent, other);
      }
    });
    const auto graph = [&] {
      const std::scoped_lock lock(mutex);
      return renewal.count() != 0 ? recent : writer.snapshot();
    };
    const auto sample = [&](std::size_t number) {
      graph().sample({ends[(2 * number + 1) % ends.size()]},
                     {.fanouts = {10, 10}, .columns = {"x"}}, static_cast<std::int64_t>(number));
    };
    for (std::size_t number = 0; number < ends.size() / 100; ++number) sample(ends.size() + number);

    const auto rate = request.at("rate").get<double>();
    const Stopwatch stopwatch;
    const auto wait_until = [&](double seconds) {
      std::this_thread::sleep_for(std::chrono::duration<double>(seconds - stopwatch.seconds()));
    };
    auto edits = std::async(std::launch::async, [&] {
      std::size_t done = 0;
      for (WriteBatch batch; rate != 0 && 2 * (done + kBatch) <= ids.size(); batch.clear()) {
        wait_until(static_cast<double>(done) / rate);
        for (; batch.size() < kBatch; ++done) batch.add_edge(ids[2 * done], ids[2 * done + 1]);
        writer.commit(batch);
      }
      return done;
    });
    std::vector<double> times(static_cast<std::size_t>(1e3 * request.at("seconds").get<double>()));
    for (std::size_t number = 0; number < times.size(); ++number) {
      wait_until(static_cast<double>(number) / 1e3);
      const Stopwatch own;
      sample(number + ends.size() / 4);
      times[number] = own.seconds();
    }
    const std::size_t done = edits.get();
    const double seconds = stopwatch.seconds();
    write_answer(request, "seconds", times);
    return {{"seconds", seconds},
            {"edits", done},
            {"new_edges", writer.snapshot().edge_count() - edges_before}};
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
