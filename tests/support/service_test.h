#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "tests/support/store_test.h"

namespace edgeloam::test {

/// Lines from any thread.
class Lines {
 public:
  NoticeHandler handler() {
    return [this](std::string_view line) {
      const std::scoped_lock lock(mutex_);
      lines_.emplace_back(line);
    };
  }
  std::vector<std::string> all() const {
    const std::scoped_lock lock(mutex_);
    return lines_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

/// Whether the condition comes to hold. The minute only ends a test that would hang.
inline bool eventually(const std::function<bool()>& holds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

inline std::uint64_t requests_of(const Server& server, std::string_view call) {
  const ServerStats stats = server.stats();
  const auto found = std::ranges::find(stats.calls, call, &CallStats::name);
  return found != stats.calls.end() ? found->requests : 0;
}

/// A store of 300 vertices and a column, to serve on loopback.
class ServiceTest : public StoreTest {
 protected:
  static constexpr Index kVertices = 300;

  ServiceTest() {
    std::string text;
    for (Index edge = 0; edge < 20 * kVertices; ++edge)
      text += std::to_string(edge % kVertices) + " " + std::to_string(edge * edge / 7 % kVertices) +
              "\n";
    import_text(text);
    std::vector<float> rows(kVertices * 64);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<float>(i);
    open_to_write().import_column(
        {.name = "x", .bytes = std::as_bytes(std::span(rows)), .shape = {64}});
  }

  Database open_to_write() const {
    return Database::open(store(), {.access = Access::kWrite, .background_compaction = false});
  }

  Server serve(const Database& database, ServerOptions options = {}) {
    if (options.listen == ServerOptions().listen) options.listen = "127.0.0.1:0";
    options.on_failure = log_.handler();
    return Server(database, options);
  }

  static std::vector<Subgraph> epoch_of(const Snapshot& graph,
                                        const BatchOptions& batching = {.batch_size = 10}) {
    return all_batches(
        graph.sample_epoch(graph.vertices(), {.fanouts = {5, 5}, .columns = {"x"}}, batching));
  }

  Lines log_;
};

}  // namespace edgeloam::test
