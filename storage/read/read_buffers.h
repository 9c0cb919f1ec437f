#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/format/page_reader.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {

/// What one thread reads from a drive with.
struct ReadBuffer {
  unsigned worker;
  std::span<std::byte> memory;  ///< Whole pages.
  PageReader& reader;
};

/// One for each of some workers. They may outnumber the cores, since most wait for the drive. It
/// belongs to one thread at a time.
class ReadBuffers {
 public:
  /// Requires whole pages.
  ReadBuffers(Workers workers, std::size_t bytes_each)
      : workers_(workers),
        bytes_each_(bytes_each),
        memory_(in_huge_pages(workers.count * bytes_each)),
        readers_(workers.count) {}

  Workers workers() const { return workers_; }
  unsigned count() const { return workers_.count; }
  std::size_t bytes_each() const { return bytes_each_; }
  std::span<std::byte> memory_of(unsigned worker) const {
    return memory_.span().subspan(worker * bytes_each_, bytes_each_);
  }

  /// As Workers::for_each(). It adds to `bytes_read` as it goes.
  void for_each(std::size_t tasks, std::atomic<std::uint64_t>& bytes_read,
                const std::function<void(std::size_t task, ReadBuffer)>& work) {
    workers_.for_each(tasks, [&](std::size_t task, unsigned worker) {
      PageReader& reader = readers_[worker] ? *readers_[worker] : readers_[worker].emplace();
      const std::uint64_t before = reader.bytes_read();
      work(task, {.worker = worker, .memory = memory_of(worker), .reader = reader});
      bytes_read += reader.bytes_read() - before;
    });
  }

 private:
  Workers workers_;
  std::size_t bytes_each_;
  LargeArray<std::byte> memory_;
  std::vector<std::optional<PageReader>> readers_;
};

}  // namespace edgeloam::storage
