#pragma once

#include <optional>
#include <utility>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// The right to open the live catalog: an exclusive flock on the store's folder.
///
/// It is taken behind a gate, a second flock that everyone waits for. A reader that recovers or
/// verifies the catalog keeps the gate shut, so a writer waits for it and is refused only by a
/// writer; a writer opens the gate once it has recovered, so readers wait for that.
class WriterLock {
 public:
  /// Empty if a writer has the store. The gate is shut on return.
  static std::optional<WriterLock> try_acquire(const Path& store);

  WriterLock(WriterLock&&) noexcept = default;
  ~WriterLock() {
    lock_.unlock();
    open_gate();
  }

  void open_gate() {
    if (gate_) gate_->unlock();
    gate_.reset();
  }

 private:
  WriterLock(File gate, File lock) : gate_(std::move(gate)), lock_(std::move(lock)) {}

  std::optional<File> gate_;
  File lock_;
};

}  // namespace edgeloam::storage
