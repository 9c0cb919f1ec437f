#include "storage/graph/edited_list.h"

#include <algorithm>

namespace edgeloam::storage {
namespace {

// Stretches hold this many steps on average at the most, so that few overflow.
constexpr std::uint64_t kUsualSteps = 4;

class StretchFiller {
 public:
  StretchFiller(Stretch& stretch, std::uint32_t shift) : stretch_(stretch) {
    stretch.shift = shift;
  }

  // Steps must not fall. A later one at the same place replaces the earlier.
  void search_from(std::uint32_t within) { step(within, Stretch::kSearch); }
  void shift_from(std::uint32_t within, std::uint32_t shift) {
    const auto change = static_cast<std::int32_t>(shift - stretch_.shift);
    step(within, change == static_cast<std::int8_t>(change) ? static_cast<std::int8_t>(change)
                                                            : Stretch::kSearch);
  }

 private:
  void step(std::uint32_t within, std::int8_t change) {
    if (used_ == 0 || stretch_.steps[used_ - 1] != within) {
      if (used_ == Stretch::kSteps) {
        change = Stretch::kSearch;
      } else {
        stretch_.steps[used_++] = static_cast<std::uint16_t>(within);
      }
    }
    stretch_.changes[used_] = change;
  }

  Stretch& stretch_;
  unsigned used_ = 0;
};

}  // namespace

void build_stretches(EditedList& list, std::span<const ListEdit> edits,
                     std::vector<Stretch>& stretches, std::uint32_t room) {
  const std::uint64_t steps = edits.size() + std::ranges::count_if(edits, &ListEdit::added);
  list.stretch_bits = Stretch::kMostBits;
  while (steps > Stretch::kSteps && list.stretch_bits > 2 &&
         (steps << list.stretch_bits) > kUsualSteps * list.degree)
    --list.stretch_bits;

  std::uint32_t shift = 0;
  auto edit = edits.begin();
  for (std::uint64_t i = 0; i <= (std::uint64_t{list.degree} + room) >> list.stretch_bits; ++i) {
    StretchFiller filler(stretches.emplace_back(), shift);
    stretches.back().edits_before = std::min<std::ptrdiff_t>(edit - edits.begin(), UINT16_MAX);
    const std::uint64_t start = i << list.stretch_bits;
    for (; edit != edits.end() && std::uint64_t{edit->live} >> list.stretch_bits == i; ++edit) {
      shift = edit->next_position() - edit->next_live();
      if (edit->added) filler.search_from(edit->live - start);
      filler.shift_from(edit->next_live() - start, shift);
    }
    if (room != 0 && i + 1 >= list.stretch_count())
      filler.search_from(std::max<std::uint64_t>(list.degree, start) - start);
  }
}

}  // namespace edgeloam::storage
