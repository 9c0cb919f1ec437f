#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "engine/python/native/binding.h"

namespace edgeloam::python {

/// Gives Python each batch of a source to keep. Once Python drops one, the source fills its memory
/// again, since the page faults of fresh memory would take longer than sampling does.
template <class Source, class Batch>
class Recycler {
 public:
  explicit Recycler(Source source) : source_(std::move(source)) {}

  Source& source() { return source_; }

  /// Null after the last. The GIL guards the spares.
  std::shared_ptr<Batch> next() {
    if (current_ != nullptr && !spares_->empty()) {
      *current_ = std::move(spares_->back());
      spares_->pop_back();
    }
    current_ = without_gil([&] { return source_.next(); });
    if (current_ == nullptr) return nullptr;
    return {new Batch(std::exchange(*current_, {})), [home = std::weak_ptr(spares_)](Batch* batch) {
              const std::unique_ptr<Batch> dropped(batch);
              if (const auto spares = home.lock(); spares && spares->size() < kMostSpares)
                spares->push_back(std::move(*dropped));
            }};
  }

 private:
  static constexpr std::size_t kMostSpares = 2;

  Source source_;
  Batch* current_ = nullptr;
  std::shared_ptr<std::vector<Batch>> spares_ = std::make_shared<std::vector<Batch>>();
};

using PythonEpoch = Recycler<Epoch, Subgraph>;
using PythonRowLoader = Recycler<RowLoader, RowBatch>;

}  // namespace edgeloam::python
