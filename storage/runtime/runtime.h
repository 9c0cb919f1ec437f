#pragma once

#include <edgeloam/types.h>

#include <memory>

#include "storage/runtime/memory_pool.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam {

/// The memory and the threads of a Database, or of a call that has none. Copies share them, and so
/// do all in a process that were given no size, or the same runtime_id and size. A forked child
/// makes its own from the same Resources.
class Runtime {
 public:
  explicit Runtime(const Resources& resources);

  const Resources& resources() const { return resources_; }
  MemoryPool& memory() const { return *memory_; }
  Scheduler& scheduler() const { return *scheduler_; }
  unsigned threads() const { return scheduler_->threads(); }
  Workers workers() const { return {scheduler_.get(), threads()}; }

 private:
  Resources resources_;
  std::shared_ptr<MemoryPool> memory_;
  std::shared_ptr<Scheduler> scheduler_;
};

}  // namespace edgeloam
