#include "storage/store/maintenance.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::chrono::seconds kInterval{1};

}  // namespace

Maintenance::Maintenance(Writer& writer, MaintenanceOptions options)
    : writer_(writer),
      options_(std::move(options)),
      publisher_([this](const std::stop_token& stop) { publish_loop(stop); }) {
  if (options_.background_compaction) {
    writer_.offer_compaction(true);
    compactor_ = std::jthread([this](const std::stop_token& stop) { compaction_loop(stop); });
  }
}

Maintenance::~Maintenance() {
  publisher_ = {};
  compactor_ = {};
  attempt("publishing failed as the store was closed", [&] { writer_.publish(); });
  if (options_.background_compaction &&
      (burdens_readers() || writer_.pending_edits() >= requested_limit_))
    attempt("compaction failed as the store was closed", [&] { writer_.compact({}); });
}

std::uint64_t Maintenance::edit_limit() const {
  // Half of the budget is left for the commit that crosses the limit.
  constexpr std::uint64_t kSmallest = 4 << 20;
  if (options_.max_pending_edits != 0)
    return std::min(options_.max_pending_edits, requested_limit_.load());
  return std::min({writer_.runtime().memory().limit() / 2 / kBytesPerEdit + 1,
                   std::max(kSmallest, writer_.sealed_edges() / 8), requested_limit_.load()});
}

// Every opening reads each entry, so many small commits fill the log too. At this rate, rewriting
// every partition costs 8 KiB for each entry, which is about what its own sync cost the drive.
std::uint64_t Maintenance::entry_limit() const {
  constexpr std::uint64_t kSmallest = 16 << 10;
  if (options_.max_pending_edits != 0) return options_.max_pending_edits;
  return std::max(kSmallest, writer_.sealed_edges() / 512);
}

// A compaction may rewrite every partition, so a larger store keeps more: from 16 to 64 MiB.
bool Maintenance::burdens_readers() const {
  return options_.max_pending_edits == 0 &&
         writer_.pending_edits() >
             std::clamp<std::uint64_t>(writer_.sealed_edges() / 2048, 64 << 10, 256 << 10);
}

bool Maintenance::is_due() const {
  constexpr int kIdleSeconds = 10;
  const bool slows_sampling =
      options_.max_pending_edits == 0 && writer_.pending_edits() > writer_.sealed_edges() / 1024;
  return writer_.pending_edits() > edit_limit() / 2 || writer_.log_entries() > entry_limit() / 2 ||
         (idle_seconds_ >= kIdleSeconds && (burdens_readers() || slows_sampling)) ||
         (writer_.sealed_commit() < to_be_sealed_ && to_be_sealed_ <= writer_.last_commit());
}

void Maintenance::before_commit(std::uint64_t edits) {
  MemoryPool& memory = writer_.runtime().memory();
  const auto is_full = [&] {
    return writer_.pending_edits() >= edit_limit() || writer_.log_entries() >= entry_limit() ||
           (edits * kBytesPerEdit <= memory.limit() &&
            (edits * kBytesPerEdit > memory.most() ||
             (writer_.pending_edits() + edits) * kBytesPerEdit > memory.limit()));
  };
  if (is_full()) writer_.compact({}, is_full);
}

void Maintenance::after_commit() {
  idle_seconds_ = 0;
  if (!is_due()) return;
  const std::scoped_lock lock(mutex_);
  wake_.notify_all();
}

void Maintenance::seal_up_to(std::uint64_t commit) { to_be_sealed_ = commit; }

void Maintenance::publish_loop(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    lock.unlock();
    attempt("publishing failed in the background, and will be tried again", [&] {
      if (options_.background_compaction)
        requested_limit_ = writer_.folder().requested_limit().value_or(UINT64_MAX);
      writer_.publish();
    });
    lock.lock();
    ++idle_seconds_;
    wake_.notify_all();
  }
}

void Maintenance::compaction_loop(const std::stop_token& stop) {
  CallContext::current().priority = Priority::kBackground;
  const CancelScope until_closed(stop);
  const auto due = [this] { return is_due(); };
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, due) && !stop.stop_requested()) {
    lock.unlock();
    const bool done = attempt("compaction failed in the background, and will be tried again",
                              [&] { writer_.compact({}, due); });
    if (!stop.stop_requested()) attempt("locking failed", [&] { writer_.offer_compaction(done); });
    lock.lock();
    if (!done) wake_.wait_for(lock, stop, kInterval, [] { return false; });
  }
}

// Returns whether it succeeded. A failure that repeats is told once.
bool Maintenance::attempt(std::string_view failure, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    if (ours != nullptr && ours->code() == ErrorCode::kCancelled) return false;
    const std::scoped_lock lock(report_mutex_);
    const std::string text = fmt::format("{}: {}", failure, error.what());
    if (options_.on_notice && std::exchange(last_report_, text) != text) options_.on_notice(text);
    return false;
  }
}

}  // namespace edgeloam::storage
