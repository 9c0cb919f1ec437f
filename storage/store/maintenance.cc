#include "storage/store/maintenance.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::chrono::seconds kInterval{1};

struct Cancelled {};

}  // namespace

Maintenance::Maintenance(Writer& writer, MaintenanceOptions options)
    : writer_(writer),
      options_(std::move(options)),
      publisher_([this](const std::stop_token& stop) { publish_loop(stop); }) {
  if (options_.background_compaction) {
    compactor_ = std::jthread([this](const std::stop_token& stop) { compaction_loop(stop); });
  }
}

std::uint64_t Maintenance::edit_limit() const {
  // Half of the budget is left for the commit that crosses the limit.
  constexpr std::uint64_t kSmallest = 4 << 20;
  if (options_.max_pending_edits != 0) return options_.max_pending_edits;
  return std::min(options_.memory_bytes / 2 / kBytesPerEdit + 1,
                  std::max(kSmallest, writer_.sealed_edges() / 8));
}

// Every opening reads each entry, so many small commits fill the log too. At this rate, rewriting
// every partition costs 8 KiB for each entry, which is about what its own sync cost the drive.
std::uint64_t Maintenance::entry_limit() const {
  constexpr std::uint64_t kSmallest = 16 << 10;
  if (options_.max_pending_edits != 0) return options_.max_pending_edits;
  return std::max(kSmallest, writer_.sealed_edges() / 512);
}

bool Maintenance::is_half_full() const {
  return writer_.pending_edits() > edit_limit() / 2 || writer_.log_entries() > entry_limit() / 2;
}

void Maintenance::before_commit() {
  const auto is_full = [this] {
    return writer_.pending_edits() >= edit_limit() || writer_.log_entries() >= entry_limit();
  };
  if (is_full()) writer_.compact({}, is_full);
}

void Maintenance::after_commit() {
  if (!is_half_full()) return;
  const std::scoped_lock lock(mutex_);
  wake_.notify_all();
}

void Maintenance::publish_loop(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (wake_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) return;
    lock.unlock();
    try {
      writer_.publish();
    } catch (const std::exception& error) {
      report("publishing", error);
    }
  }
}

void Maintenance::compaction_loop(const std::stop_token& stop) {
  const auto cancel_on_stop = [&](const Progress& /*progress*/) {
    if (stop.stop_requested()) throw Cancelled();
  };
  const auto is_due = [this] { return is_half_full(); };
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, is_due) && !stop.stop_requested()) {
    lock.unlock();
    bool failed = false;
    try {
      writer_.compact(cancel_on_stop, is_due);
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      report("compaction", error);
      failed = true;
    }
    lock.lock();
    if (failed) wake_.wait_for(lock, stop, kInterval, [] { return false; });
  }
}

void Maintenance::report(std::string_view work, const std::exception& error) {
  const std::scoped_lock lock(report_mutex_);
  const std::string text =
      fmt::format("{} failed in the background, and will be tried again: {}", work, error.what());
  if (options_.on_notice && std::exchange(last_report_, text) != text) options_.on_notice(text);
}

}  // namespace edgeloam::storage
