#pragma once

#include <cstddef>
#include <iterator>

namespace edgeloam::detail {

/// Lets a range-for loop call a source's next() until that gives null.
template <class Source, class Batch>
class BatchIterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  explicit BatchIterator(Source& source) : source_(&source), batch_(source.next()) {}

  Batch& operator*() const { return *batch_; }
  BatchIterator& operator++() {
    batch_ = source_->next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return batch_ == nullptr; }

 private:
  Source* source_;
  Batch* batch_;
};

}  // namespace edgeloam::detail
