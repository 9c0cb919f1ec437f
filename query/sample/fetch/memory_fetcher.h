#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "query/sample/plan/fetcher.h"

namespace edgeloam::query {

/// The memory in which threads build batches. It is kept from one call to the next, since filling
/// fresh memory costs more than a batch. Safe from many threads.
class Workspaces {
 public:
  struct Workspace;

  /// Null if there is none.
  std::shared_ptr<Workspace> take();
  /// Returns the bytes of all that it has.
  std::uint64_t put(std::shared_ptr<Workspace> workspace);
  void release(unsigned part);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Workspace>> idle_;
};

/// Samples on the CPU from mapped lists. Each thread takes whole batches, two ahead of the reader.
std::unique_ptr<Fetcher> memory_fetcher(const SampleJob& job, MemoryPool& memory,
                                        std::shared_ptr<Workspaces> kept);

}  // namespace edgeloam::query
