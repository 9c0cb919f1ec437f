#pragma once

#include <edgeloam/batch_iterator.h>
#include <edgeloam/rows.h>

#include <memory>

namespace edgeloam {

namespace detail {
struct RowSource;
template <class T>
class ProcessLocal;
}  // namespace detail

/// One pass over a table: `for (const RowBatch& batch : snapshot.load_rows(...))`. Each batch but
/// the last is full. It keeps its snapshot alive, and belongs to one thread at a time.
class EDGELOAM_API RowLoader {
 public:
  RowLoader(RowLoader&& other) noexcept;
  RowLoader& operator=(RowLoader&& other) noexcept;
  ~RowLoader();

  /// The next batch, or null after the last. The following call reuses its memory.
  RowBatch* next();

  auto begin() { return detail::BatchIterator<RowLoader, RowBatch>(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  friend class Snapshot;
  struct State;
  explicit RowLoader(detail::RowSource source);

  std::unique_ptr<detail::ProcessLocal<State>> state_;
};

}  // namespace edgeloam
