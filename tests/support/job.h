#pragma once

#include <edgeloam/edgeloam.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

namespace edgeloam::test {

/// Ranks in this process, whose bytes travel through memory.
class Job {
 public:
  explicit Job(int ranks, double timeout_seconds = 60);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  int size() const { return static_cast<int>(ranks_.size()); }
  const Ranks& operator[](int rank) const { return *ranks_[rank]; }

  /// Calls work(rank) for each on a thread of its own. Returns what each threw, or an empty text.
  std::vector<std::string> errors_of(const std::function<void(int)>& work) const;
  /// The same where none may throw.
  void together(const std::function<void(int)>& work) const;
  std::vector<Database> open(const std::filesystem::path& folder,
                             const OpenOptions& options = {}) const;

  /// From now on every transfer fails, as when a host is lost.
  void cut();

 private:
  void transfer(int rank, std::span<const Transfer> sends, std::span<const Transfer> receives);

  std::mutex mutex_;
  std::condition_variable sent_;
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> wires_;
  bool is_cut_ = false;
  std::vector<std::unique_ptr<Ranks>> ranks_;
};

}  // namespace edgeloam::test
