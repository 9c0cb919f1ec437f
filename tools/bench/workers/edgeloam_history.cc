// Times what must not grow with a store's history, and a follower's lag.
#include <edgeloam/edgeloam.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

class HistoryWorker {
 public:
  explicit HistoryWorker(const Message& config)
      : resources_{.threads = config.at("threads").get<int>()} {}

  Message handle(const Message& request) {
    const std::string job = request.at("job");
    writer_ = Database::open(
        path_of(request, "store"),
        {.access = Access::kWrite, .resources = resources_, .background_compaction = job == "lag"});
    const auto indices = read_array<std::uint32_t>(path_of(request, "indices"));
    ids_ = writer_->snapshot().ids_of(std::vector<Index>(indices.begin(), indices.end()));
    taken_ = 0;
    Message answer = job == "lag" ? lag(request) : job == "rows" ? rows() : refresh(request);
    writer_.reset();
    return answer;
  }

 private:
  WriteBatch next_edges(std::size_t count) {
    WriteBatch batch;
    for (; count > 0; --count, taken_ += 2) batch.add_edge(ids_.at(taken_), ids_.at(taken_ + 1));
    return batch;
  }

  // Only the snapshots are timed, since a commit's sync would hide them.
  Message refresh(const Message& request) {
    writer_->commit(next_edges(request.at("pending")));
    WriteBatch removals;
    for (int i = 0; i < request.at("removed"); ++i)
      removals.add_vertex(-1 - i).remove_vertex(-1 - i);
    writer_->commit(removals);
    if (removals.size() != 0) writer_->compact();
    const Database reader = Database::open(path_of(request, "store"), {.resources = resources_});
    const std::int64_t before = reader.snapshot().edge_count();
    double seconds = 0;
    for (int i = 0; taken_ < ids_.size(); ++i) {
      writer_->commit(next_edges(1).add_vertex(INT64_MIN + i).remove_vertex(INT64_MIN + i));
      const Stopwatch stopwatch;
      reader.snapshot();
      seconds += stopwatch.seconds();
    }
    return {{"seconds", seconds}, {"edges", reader.snapshot().edge_count() - before}};
  }

  static std::uint64_t bytes_written() {
    std::ifstream counters("/proc/self/io");
    std::uint64_t count = 0;
    for (std::string name; counters >> name >> count && name != "wchar:";) {
    }
    return count;
  }

  Message rows() {
    const std::vector<float> ones(writer_->snapshot().schema().columns.at(0).width, 1);
    WriteBatch batch;
    for (const Id& id : ids_) batch.set_row("x", id, ones);
    const std::uint64_t before = bytes_written();
    const Stopwatch stopwatch;
    writer_->commit(batch);
    writer_->compact();
    const double seconds = stopwatch.seconds();
    const Snapshot graph = writer_->snapshot();
    const Rows found = graph.gather("x", graph.indices_of(ids_));
    return {{"seconds", seconds},
            {"bytes", bytes_written() - before},
            {"rows", std::ranges::count(found.values<float>(), 1) / ones.size()}};
  }

  // From a commit's return until the follower has it: in its log, or also in a snapshot.
  Message lag(const Message& request) {
    const auto batch_size = request.at("batch_size").get<std::size_t>();
    const double interval = static_cast<double>(batch_size) / request.at("rate").get<double>();
    const Server server(*writer_, {.listen = "127.0.0.1:0"});
    const Database follower = Database::follow(path_of(request, "follower"), server.address(), {},
                                               {.resources = resources_});
    const std::int64_t first = writer_->snapshot().commit_number() + 1;
    std::vector<double> made(ids_.size() / 2 / batch_size);
    std::vector<double> lags;
    std::optional<ChangeFeed> feed;
    if (!request.at("in_snapshot").get<bool>()) feed = follower.changes(first - 1);
    auto latest_commit = [&, last = first - 1]() mutable {
      if (!feed) return follower.snapshot().commit_number();
      while (const auto batch = feed->next()) last = batch->commit;
      return last;
    };

    const Stopwatch clock;
    std::future<void> committing = std::async(std::launch::async, [&] {
      for (std::size_t i = 0; i < made.size(); ++i) {
        std::this_thread::sleep_for(
            std::chrono::duration<double>(static_cast<double>(i) * interval - clock.seconds()));
        writer_->commit(next_edges(batch_size));
        made[i] = clock.seconds();
      }
    });
    for (; lags.size() < made.size(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      if (committing.valid() &&
          committing.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
        committing.get();
      const std::int64_t shown = latest_commit() + 1 - first;
      lags.resize(shown, clock.seconds());
    }
    if (committing.valid()) committing.get();
    std::ranges::transform(lags, made, lags.begin(), std::minus());
    return {{"seconds", made.back() + interval},
            {"lags", lags},
            {"is_same", follower.snapshot().key() == writer_->snapshot().key() &&
                            follower.snapshot().edge_count() == writer_->snapshot().edge_count()}};
  }

  Resources resources_;
  std::optional<Database> writer_;
  std::vector<Id> ids_;
  std::size_t taken_ = 0;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::HistoryWorker>(argc, argv);
}
