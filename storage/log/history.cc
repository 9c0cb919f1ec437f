#include "storage/log/history.h"

#include <algorithm>
#include <sstream>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"

namespace edgeloam::storage {

History::Point History::Point::parse(std::string_view text) {
  Point point;
  char dot = 0;
  std::istringstream(std::string(text)) >> std::hex >> point.store_id >> dot >> point.step >> dot >>
      point.term;
  if (point.text() != text)
    fail(ErrorCode::kInvalidArgument, "{} is not the identity of a store", quote(text));
  return point;
}

std::string History::Point::text() const {
  return fmt::format("{:x}.{:x}.{:x}", store_id, step, term);
}

void History::save_in(records::Manifest& manifest) const {
  manifest.store_id = store_id_;
  manifest.steps = steps_;
  manifest.terms = terms_;
}

void History::add_step(std::int64_t term) {
  constexpr std::size_t kTermsKept = 512;
  ++steps_;
  if (!terms_.empty() && terms_.back().id == term) return;
  if (terms_.size() == kTermsKept) terms_.erase(terms_.begin());
  terms_.emplace_back().first_step = steps_;
  terms_.back().id = term;
}

History::Point History::end() const {
  return {.store_id = store_id_, .step = steps_, .term = terms_.empty() ? 0 : terms_.back().id};
}

bool History::includes(const Point& point) const {
  if (point.store_id != store_id_ || point.step > steps_) return false;
  const auto later = std::ranges::upper_bound(terms_, point.step, {}, &records::Term::first_step);
  return later == terms_.begin() || later[-1].id == point.term;
}

std::optional<History::Point> HistoryMark::get() const {
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(mutex_);
  return point_;
}

std::string HistoryMark::text() const {
  const std::optional<History::Point> point = get();
  return point ? point->text() : "";
}

void HistoryMark::advance(const History::Point& point) {
  const auto no_fork = hold_off_forks();
  const std::scoped_lock lock(mutex_);
  if (!point_ || point.step > point_->step) point_ = point;
}

}  // namespace edgeloam::storage
