#pragma once

#include <edgeloam/batch_iterator.h>
#include <edgeloam/gpu.h>
#include <edgeloam/sample.h>

#include <cstdint>
#include <memory>

namespace edgeloam {

namespace detail {
struct Batches;
template <class T>
class ProcessLocal;
}  // namespace detail

/// One pass over a list of seeds or links: `for (const Subgraph& batch :
/// snapshot.sample_epoch(...))`. It keeps its snapshot alive, belongs to one thread at a time, and
/// may be dropped half-way.
class EDGELOAM_API Epoch {
 public:
  Epoch(Epoch&& other) noexcept;
  Epoch& operator=(Epoch&& other) noexcept;
  ~Epoch();

  /// The next batch in order, or null after the last. The following call reuses its memory, so
  /// copy or move from it to keep it. Once it has thrown, it throws the same again.
  Subgraph* next();
  /// The same for an epoch on a GPU, whose arrays and columns stay there. A copy keeps them alive.
  /// The next few are made meanwhile, on a stream of the library's own.
  GpuSubgraph* next_on_gpu();
  /// The same in host memory, for any device: rows are gathered straight into what the allocator
  /// gives, and `expanded` follows `neighbors` in one array. Give each call the same allocator.
  GpuSubgraph* next_in(const HostAllocator& allocate);

  auto begin() { return detail::BatchIterator<Epoch, Subgraph>(*this); }
  static std::default_sentinel_t end() { return {}; }

  /// How many batches this epoch gives in all, after BatchOptions' rank, skip and step.
  std::int64_t batch_count() const;
  /// Totals over the batches handed out so far.
  SampleStats stats() const;

 private:
  friend class Snapshot;
  struct State;
  explicit Epoch(detail::Batches batches);

  std::unique_ptr<detail::ProcessLocal<State>> state_;
};

}  // namespace edgeloam
