#pragma once

#include <edgeloam/sample.h>

#include <cstdint>
#include <iterator>
#include <memory>

namespace edgeloam {

/// One pass over a list of seeds: `for (const Subgraph& batch : snapshot.sample_epoch(...))`.
/// It keeps its snapshot alive, belongs to one thread at a time, and may be dropped half-way.
class EDGELOAM_API Epoch {
 public:
  class Iterator {
   public:
    using value_type = Subgraph;
    using difference_type = std::ptrdiff_t;

    Subgraph& operator*() const { return *batch_; }
    Iterator& operator++() {
      batch_ = epoch_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return batch_ == nullptr; }

   private:
    friend class Epoch;
    explicit Iterator(Epoch& epoch) : epoch_(&epoch), batch_(epoch.next()) {}

    Epoch* epoch_;
    Subgraph* batch_;
  };

  Epoch(Epoch&& other) noexcept;
  Epoch& operator=(Epoch&& other) noexcept;
  ~Epoch();

  /// The next batch in order, or null after the last. The following call reuses its memory, so
  /// copy or move from it to keep it. Once it has thrown, it throws the same again.
  Subgraph* next();

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

  std::int64_t batch_count() const;
  /// Of the batches handed out so far.
  SampleStats stats() const;

 private:
  friend class Snapshot;
  struct State;
  explicit Epoch(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace edgeloam
