#include "query/sample/draw/weighted_list.h"

#include <algorithm>

namespace edgeloam::query {

using storage::ListEdit;
using storage::Place;

void WeightedList::reset(const storage::LiveList& list, const Candidates& candidates) {
  list_ = &list;
  own_sums_ = list.edited->rescaled;
  sums_ = {};
  if (own_sums_) {
    rescaled_sums_.clear();
    append_weight_sums(list, rescaled_sums_);
    sums_ = rescaled_sums_;
  } else if (list.sealed_degree != 0) {
    sums_ = list.arrays->weight_sums.slice(list.begin, list.sealed_degree);
  }
  gaps_.clear();
  if (candidates.first != 0) gaps_.push_back({.start = 0, .units = sum_before(candidates.first)});
  for (const std::uint32_t hole : candidates.holes)
    gaps_.push_back({.start = sum_before(hole), .units = sum_before(hole + 1) - sum_before(hole)});
  left_ = {.units = sum_before(candidates.end), .gap_count = gaps_.size()};
  for (const Gap& gap : gaps_) left_.units -= gap.units;
}

void append_weight_sums(const storage::LiveList& list, std::vector<std::uint64_t>& sums) {
  std::uint8_t scale = 0;
  list.for_each([&](std::uint32_t /*position*/, Place place) {
    scale = std::max(scale, storage::weight_scale(list.weight(place)));
  });
  std::uint64_t sum = 0;
  list.for_each([&](std::uint32_t /*position*/, Place place) {
    sums.push_back(sum += storage::weight_units(list.weight(place), scale));
  });
}

std::uint64_t WeightedList::sum_before(std::uint32_t position) const {
  const ListEdit* edit = own_sums_ ? nullptr : list_->last_edit([&](const ListEdit& one) {
    return one.next_live() <= position;
  });
  if (edit == nullptr) return sealed_sum(position);
  return list_->edited->data(*edit).surplus() + sealed_sum(edit->to_sealed(position));
}

std::uint64_t WeightedList::aim(Draws& draws) {
  const std::uint64_t unit = left_.draw(draws, gaps_.data());
  added_ = nullptr;
  surplus_ = 0;
  if (own_sums_ || !list_->has_edits()) return unit;
  const storage::EditedList& edited = *list_->edited;
  const ListEdit* edit =
      list_->last_edit([&](const ListEdit& one) { return edited.data(one).live_sum <= unit; });
  if (edit == nullptr) return unit;
  const storage::EditData& data = edited.data(*edit);
  if (unit < data.next_live_sum) added_ = edit;
  surplus_ = data.surplus();
  return unit - surplus_;
}

Place WeightedList::hit(std::uint32_t count, bool take) {
  if (take) {
    const storage::EditData* data = added_ != nullptr ? &list_->edited->data(*added_) : nullptr;
    const Gap gap =
        data != nullptr
            ? Gap{.start = data->live_sum, .units = data->next_live_sum - data->live_sum}
            : Gap{.start = sealed_sum(count) + surplus_, .units = sums_[count] - sealed_sum(count)};
    gaps_.emplace_back();
    left_.remove(gap, gaps_.data());
  }
  return own_sums_ ? list_->locate(count) : Place{.added = added_, .edge = list_->begin + count};
}

}  // namespace edgeloam::query
