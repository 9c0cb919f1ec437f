// Many clients of one server at once, each with connections of its own. They pin, sample an epoch
// and look up ids in turn, and compare each answer with the store's own.
#include <edgeloam/edgeloam.h>

#include <atomic>
#include <random>
#include <thread>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

class ClientsWorker {
 public:
  explicit ClientsWorker(const Message& config)
      : address_(config.at("address").get<std::string>()),
        local_(Database::open(path_of(config, "store")).snapshot()) {}

  Message handle(const Message& request) const {
    const double seconds = request.at("seconds");
    Tally tally;
    const Stopwatch stopwatch;
    {
      std::vector<std::jthread> clients;
      for (int number = 0; number < request.at("clients"); ++number)
        clients.emplace_back([&, number] { run_client(number, stopwatch, seconds, tally); });
    }
    return {{"seconds", stopwatch.seconds()},
            {"edges", tally.edges.load()},
            {"rounds", tally.rounds.load()},
            {"errors", tally.errors.load()}};
  }

 private:
  struct Tally {
    std::atomic<std::int64_t> edges = 0;
    std::atomic<std::int64_t> rounds = 0;
    std::atomic<std::int64_t> errors = 0;
  };

  void run_client(int number, const Stopwatch& stopwatch, double seconds, Tally& tally) const {
    std::mt19937_64 random(number);
    std::optional<Database> server;
    for (int round = number; stopwatch.seconds() < seconds; ++round, ++tally.rounds) {
      try {
        if (!server || round % 4 == 0) server = Database::connect(address_);
        tally.edges += run_round(server->snapshot(), random);
      } catch (const std::exception& error) {
        if (tally.errors++ == 0) std::cerr << error.what() << '\n';
      }
    }
  }

  std::int64_t run_round(const Snapshot& graph, std::mt19937_64& random) const {
    constexpr std::int64_t kBatchSize = 256;
    std::vector<Index> seeds(16 * kBatchSize);
    for (Index& seed : seeds) seed = static_cast<Index>(random() % graph.index_count());
    const SampleOptions options{.fanouts = {15, 10}, .random_seed = random()};
    const auto checked = static_cast<std::int64_t>(random() % 16);
    Epoch epoch = graph.sample_epoch(seeds, options, {.batch_size = kBatchSize});
    for (const Subgraph& batch : epoch) {
      if (batch.batch != checked) continue;
      const Subgraph expected = local_.sample(
          std::span(seeds).subspan(checked * kBatchSize, kBatchSize), options, checked);
      if (batch.vertices != expected.vertices || batch.neighbors != expected.neighbors ||
          batch.expanded != expected.expanded)
        throw std::runtime_error("a batch differs from the store's own");
    }
    if (graph.indices_of(graph.ids_of(seeds)) != seeds) throw std::runtime_error("ids differ");
    return epoch.stats().sampled_edges;
  }

  std::string address_;
  Snapshot local_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::ClientsWorker>(argc, argv);
}
