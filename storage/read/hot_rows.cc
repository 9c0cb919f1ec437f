#include "storage/read/hot_rows.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "storage/base/arithmetic.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {
namespace {

// An epoch delivers against one set, fills the next and chooses a third.
constexpr std::uint64_t kLiveSets = 3;
constexpr std::uint64_t kSlotIndexBytes = kLiveSets * sizeof(std::uint32_t);
constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr std::size_t kRowsAhead = 24;

std::uint64_t counting_bytes(std::uint64_t rows) { return rows + kLiveSets * rows / 4; }

// How many rows were used how often.
struct UseHistogram {
  struct Cut {
    unsigned uses;       // all rows with more are above it,
    std::uint64_t ties;  // and so many with just these
  };

  Cut best(std::uint64_t count, unsigned least_uses) const {
    unsigned uses = rows.size() - 1;
    for (; uses > least_uses && rows[uses] < count; --uses) count -= rows[uses];
    return {.uses = uses, .ties = std::min(count, rows[uses])};
  }
  std::uint64_t uses_of_best(std::uint64_t count = UINT64_MAX) const {
    const Cut cut = best(count, 0);
    std::uint64_t all = cut.uses * cut.ties;
    for (std::size_t uses = cut.uses + 1; uses < rows.size(); ++uses) all += uses * rows[uses];
    return all;
  }

  std::array<std::uint64_t, 256> rows{};
};

// One or two uses may be luck, so such rows get only a part of the room.
UseHistogram::Cut cut_to_admit(const UseHistogram& cold, std::uint64_t room, bool is_last) {
  constexpr unsigned kTellingUses = 3;
  if (is_last) return cold.best(room, 1);
  const std::uint64_t telling = std::reduce(cold.rows.begin() + kTellingUses, cold.rows.end());
  return cold.best(std::clamp(telling, room - room / 2, room), 2);
}

}  // namespace

HotSet::HotSet(std::uint64_t rows, std::uint64_t most) {
  const std::size_t words = divide_up(rows, kWordRows) + 1;
  memory_ = Mapping::zeroed(words * sizeof(Word) + (most + 1) * sizeof *slots_);
  words_ = {reinterpret_cast<Word*>(memory_.data()), words};
  slots_ = reinterpret_cast<std::uint32_t*>(words_.data() + words);
}

std::uint64_t HotRows::bytes_for(const Table& table, std::uint64_t rows) {
  return counting_bytes(table.sealed_rows()) + rows * (table.row_bytes() + kSlotIndexBytes);
}

HotRows::HotRows(const Table& table, std::uint64_t most_bytes)
    : row_bytes_(table.row_bytes()),
      rows_(table.sealed_rows()),
      uses_(rows_),
      values_(std::min(table.sealed_bytes(), most_bytes), most_bytes >= 64 * kMappedPageBytes),
      next_choice_(table.sealed_rows() / 64) {}

std::uint64_t HotRows::capacity() const {
  const std::uint64_t room = bytes_ - std::min<std::uint64_t>(bytes_, counting_bytes(rows_));
  return std::min({room / (row_bytes_ + kSlotIndexBytes), values_.size() / row_bytes_,
                   std::uint64_t{UINT32_MAX}});
}

std::shared_ptr<const HotSet> HotRows::filled() const {
  const std::scoped_lock lock(mutex_);
  return filled_;
}

void HotRows::publish(std::shared_ptr<const HotSet> set) {
  const std::scoped_lock lock(mutex_);
  filled_.swap(set);
}

void HotRows::find(const Table& table, const HotSet& set, std::span<const Index> rows,
                   const std::byte** into) const {
  // Each step misses the processor's caches, so it is a pass of its own, with no branch to guess.
  constexpr std::uint32_t kCold = UINT32_MAX;
  std::vector<std::uint32_t> ranks(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    set.prefetch(rows[std::min(i + kRowsAhead, rows.size() - 1)]);
    const auto [bits, hot_before] = set.word_of(rows[i]);
    const unsigned bit = rows[i] % HotSet::kWordRows;
    const std::uint32_t rank = hot_before + std::popcount(bits & ((1U << bit) - 1));
    __builtin_prefetch(&set.slots_[rank]);
    ranks[i] = rank | ((bits >> bit & 1) - 1);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::byte* values = slot(set.slots_[std::min(ranks[i], set.size_)]);
    into[i] = ranks[i] != kCold ? values : nullptr;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (const std::byte* pending = table.unsealed(rows[i])) into[i] = pending;
  }
}

void HotRows::count_uses(std::span<const Index> rows) {
  std::uint8_t* const all = uses_.data();
  const std::uint64_t count = rows_;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t later = rows[std::min(i + kRowsAhead, rows.size() - 1)];
    __builtin_prefetch(&all[std::min(later, count)], 1);
    if (std::cmp_greater_equal(rows[i], count)) continue;
    const std::atomic_ref uses(all[rows[i]]);
    const std::uint8_t before = uses.load(kRelaxed);
    uses.store(before + (before < UINT8_MAX ? 1 : 0), kRelaxed);
  }
  recent_uses_ += rows.size();
}

std::shared_ptr<void> HotRows::lead() {
  if (is_led_.exchange(true)) return nullptr;
  return {this, [](HotRows* self) { self->is_led_ = false; }};
}

Admission HotRows::choose(std::shared_ptr<const HotSet> latest, bool is_last) {
  Admission admission{.set = std::move(latest)};
  const HotSet& before = *admission.set;
  admission.first_new_slot = before.size();
  const std::uint64_t rows = rows_;
  const std::uint64_t most = capacity();
  const std::uint64_t room = most - before.size();
  // Halving the counts now and then lets them follow a change in use.
  const bool ages = recent_uses_ >= 32 * most;
  next_choice_ = misses_ + std::max(rows / 64, std::min<std::uint64_t>(misses_, 4 * most));
  if (room == 0 && !ages) return admission;

  std::array<UseHistogram, 2> by_heat;
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (row % (1 << 16) == 0) check_cancelled();
    ++by_heat[before.has(row) ? 1 : 0].rows[uses_of(row).load(kRelaxed)];
  }
  const auto& [cold, hot] = by_heat;
  if (room > 0) {
    auto [least, ties] = most == rows ? cold.best(room, 0) : cut_to_admit(cold, room, is_last);
    const auto next = std::make_shared<HotSet>(rows, most);
    std::uint32_t old_rank = 0;
    std::uint32_t next_slot = before.size();
    for (std::uint64_t row = 0; row < rows; ++row) {
      if (row % (1 << 16) == 0) check_cancelled();
      HotSet::Word& word = next->words_[row / HotSet::kWordRows];
      if (row % HotSet::kWordRows == 0) word.hot_before = next->size_;
      if (before.has(row)) {
        next->slots_[next->size_++] = before.slots_[old_rank++];
      } else {
        const unsigned uses = uses_of(row).load(kRelaxed);
        if (uses < least || (uses == least && ties == 0) || next_slot == most) continue;
        ties -= uses == least ? 1 : 0;
        next->slots_[next->size_++] = next_slot++;
      }
      word.bits |= 1U << row % HotSet::kWordRows;
    }
    admission.set = next;
  }
  if (!ages) return admission;

  // Where no row is hotter than another, chance alone makes the best an eighth better.
  UseHistogram all;
  std::ranges::transform(cold.rows, hot.rows, all.rows.begin(), std::plus());
  is_stale_ = all.uses_of_best(most) >
              hot.uses_of_best() + cold.uses_of_best(room) + all.uses_of_best() / 5;
  for (std::uint64_t row = 0; row < rows; ++row)
    uses_of(row).store(uses_of(row).load(kRelaxed) / 2, kRelaxed);
  recent_uses_ = 0;
  return admission;
}

}  // namespace edgeloam::storage
