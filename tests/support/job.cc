#include "tests/support/job.h"

#include <gmock/gmock.h>

#include <optional>
#include <thread>

namespace edgeloam::test {

Job::Job(int ranks, double timeout_seconds) {
  for (int rank = 0; rank < ranks; ++rank) {
    ranks_.push_back(
        std::make_unique<Ranks>(Exchange{.rank = rank,
                                         .ranks = ranks,
                                         .transfer = std::bind_front(&Job::transfer, this, rank),
                                         .timeout_seconds = timeout_seconds}));
  }
}

Job::~Job() {
  together([&](int rank) { ranks_[rank]->leave(); });
}

void Job::transfer(int rank, std::span<const Transfer> sends, std::span<const Transfer> receives) {
  std::unique_lock lock(mutex_);
  for (const auto [to, bytes] : sends) wires_[{rank, to}].emplace_back(bytes.begin(), bytes.end());
  sent_.notify_all();
  for (const auto [from, bytes] : receives) {
    auto& wire = wires_[{from, rank}];
    sent_.wait(lock, [&] { return is_cut_ || !wire.empty(); });
    if (is_cut_) throw std::runtime_error("the link is cut");
    ASSERT_EQ(wire.front().size(), bytes.size());
    std::ranges::copy(wire.front(), bytes.begin());
    wire.pop_front();
  }
}

void Job::cut() {
  const std::scoped_lock lock(mutex_);
  is_cut_ = true;
  sent_.notify_all();
}

std::vector<std::string> Job::errors_of(const std::function<void(int)>& work) const {
  std::vector<std::string> errors(size());
  std::vector<std::jthread> threads;
  threads.reserve(size());
  for (int rank = 0; rank < size(); ++rank) {
    threads.emplace_back([&, rank] {
      try {
        work(rank);
      } catch (const std::exception& error) {
        errors[rank] = error.what();
      }
    });
  }
  threads.clear();
  return errors;
}

void Job::together(const std::function<void(int)>& work) const {
  EXPECT_THAT(errors_of(work), testing::Each(""));
}

std::vector<Database> Job::open(const std::filesystem::path& folder,
                                const OpenOptions& options) const {
  std::vector<std::optional<Database>> opened(size());
  together([&](int rank) { opened[rank] = ranks_[rank]->open(folder, options); });
  std::vector<Database> all;
  all.reserve(opened.size());
  for (std::optional<Database>& one : opened) all.push_back(std::move(one.value()));
  return all;
}

}  // namespace edgeloam::test
