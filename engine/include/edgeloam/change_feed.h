#pragma once

#include <edgeloam/history.h>

#include <functional>
#include <memory>
#include <optional>

namespace edgeloam {

namespace detail {
using ChangeSource = std::function<std::optional<ChangeBatch>()>;
template <class T>
class ProcessLocal;
}  // namespace detail

/// A store's commits in order, from Database::changes(). Like a snapshot, it holds the files that
/// it has yet to read, so a compaction takes none of them away. It belongs to one thread at a time.
class EDGELOAM_API ChangeFeed {
 public:
  ChangeFeed(ChangeFeed&& other) noexcept;
  ChangeFeed& operator=(ChangeFeed&& other) noexcept;
  ~ChangeFeed();

  /// Empty if no further commit comes within that time. A later call gives those that come later.
  std::optional<ChangeBatch> next(double wait_seconds = 0);

 private:
  friend class Database;
  [[gnu::visibility("hidden")]] explicit ChangeFeed(detail::ChangeSource source);

  std::unique_ptr<detail::ProcessLocal<detail::ChangeSource>> source_;
};

}  // namespace edgeloam
