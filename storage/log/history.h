#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/format/records_types.h"

namespace edgeloam::storage {

/// Tells a store that has moved on from one that was put back to an older copy and then written,
/// though both may be at the same commit. Each change is a step, and each opening of a writer is a
/// term with a random id. Two stores that have the same term at a step agree up to that step.
class History {
 public:
  struct Point {
    /// Throws kInvalidArgument for what text() did not give.
    static Point parse(std::string_view text);
    std::string text() const;
    bool follows_in_its_term(const Point& earlier) const {
      return store_id == earlier.store_id && term == earlier.term && step >= earlier.step;
    }

    std::int64_t store_id = 0;
    std::int64_t step = 0;
    std::int64_t term = 0;
  };

  History() = default;
  explicit History(std::int64_t store_id) : store_id_(store_id) {}
  explicit History(const records::Manifest& manifest)
      : store_id_(manifest.store_id), steps_(manifest.steps), terms_(manifest.terms) {}
  void save_in(records::Manifest& manifest) const;

  void add_step(std::int64_t term);
  Point end() const;
  /// Only the latest terms are kept, and a point before those is taken on trust.
  bool includes(const Point& point) const;

 private:
  std::int64_t store_id_ = 0;
  std::int64_t steps_ = 0;
  std::vector<records::Term> terms_;
};

/// The latest point that a handle has seen. Safe from many threads, and in a forked child.
class HistoryMark {
 public:
  std::optional<History::Point> get() const;
  /// Empty while it has none.
  std::string text() const;
  void advance(const History::Point& point);

 private:
  mutable std::mutex mutex_;
  std::optional<History::Point> point_;
};

}  // namespace edgeloam::storage
