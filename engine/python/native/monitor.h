#pragma once

#include <edgeloam/edgeloam.h>
#include <pthread.h>

#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace edgeloam::python {

/// Collects what the library's threads report, for Python to fetch, so that none of them ever needs
/// the interpreter. Copies share their state.
class Monitor {
 public:
  using Report = std::tuple<std::string, std::uint64_t, std::uint64_t>;
  using Skipped = std::tuple<Diagnostic, std::string, std::string, bool>;  // a BadLine, owned

  ProgressHandler on_progress() const {
    return [state = state_](const Progress& progress) {
      const std::scoped_lock lock(mutex);
      state->progress = {std::string(progress.stage), progress.done, progress.total};
    };
  }
  NoticeHandler on_notice() const {
    return [state = state_](const Diagnostic& notice) {
      const std::scoped_lock lock(mutex);
      state->notices.emplace_back(notice);
    };
  }
  BadLineHandler on_bad_line() const {
    return [state = state_](const BadLine& line) {
      const std::scoped_lock lock(mutex);
      state->bad_lines.emplace_back(line.message, line.text, line.header, line.is_vertex);
    };
  }

  std::stop_token token() const { return state_->stop.get_token(); }
  void cancel() { state_->stop.request_stop(); }
  Report progress() const {
    const std::scoped_lock lock(mutex);
    return state_->progress;
  }
  std::vector<Diagnostic> take_notices() {
    const std::scoped_lock lock(mutex);
    return std::exchange(state_->notices, {});
  }
  std::vector<Skipped> take_bad_lines() {
    const std::scoped_lock lock(mutex);
    return std::exchange(state_->bad_lines, {});
  }

 private:
  struct State {
    std::stop_source stop;
    Report progress;
    std::vector<Diagnostic> notices;
    std::vector<Skipped> bad_lines;
  };

  // One for all, so that a fork can wait for it.
  static inline std::mutex mutex;
  static inline const int is_fork_safe =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace edgeloam::python
