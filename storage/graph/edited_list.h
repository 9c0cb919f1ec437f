// How one vertex's live list differs from its sealed one.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/format/edge_data.h"
#include "storage/format/page.h"

namespace edgeloam::storage {

/// One edge that was added before the sealed one at `position`, or that one's removal.
struct ListEdit {
  std::uint32_t live;  ///< How many live edges come before it.
  std::uint32_t position;
  Vertex neighbor;
  bool added;

  /// Where the two lists go on alike.
  constexpr std::uint32_t next_live() const { return live + (added ? 1 : 0); }
  constexpr std::uint32_t next_position() const { return position + (added ? 0 : 1); }
  /// These two convert a position that lies between this edit and the next.
  constexpr std::uint32_t to_sealed(std::uint32_t live_position) const {
    return next_position() + live_position - next_live();
  }
  constexpr std::uint32_t to_live(std::uint32_t sealed_position) const {
    return next_live() + sealed_position - next_position();
  }
};

/// An edit's columns, and the weight units of the edges before `live`, next_live() and
/// next_position().
struct EditData {
  /// Live units less sealed ones, modulo 2^64, between this edit and the next.
  constexpr std::uint64_t surplus() const { return next_live_sum - next_sealed_sum; }

  EdgeData edge;
  std::uint64_t live_sum = 0;
  std::uint64_t next_live_sum = 0;
  std::uint64_t next_sealed_sum = 0;
};

struct EditArrays {
  std::vector<ListEdit> edits;
  std::vector<EditData> data;  ///< Parallel, or empty for a type with no columns.
};

/// Maps a stretch of live positions to sealed ones, with no search and no branch.
struct Stretch {
  static constexpr unsigned kMostBits = 14;
  static constexpr unsigned kSteps = 8;
  /// As a change: an added edge, or edits that do not fit here.
  static constexpr std::int8_t kSearch = INT8_MIN;

  /// The change at a position within the stretch. It compares all the steps at once, and a
  /// multiplication adds up the lanes.
  std::int8_t change_at(std::uint32_t within) const {
    using Lanes = std::int16_t __attribute__((vector_size(16)));
    const Lanes passed = std::bit_cast<Lanes>(steps) <= static_cast<std::int16_t>(within);
    const auto words = std::bit_cast<std::array<std::uint64_t, 2>>(-passed);
    return changes[(words[0] + words[1]) * 0x0001'0001'0001'0001 >> 48];
  }

  /// Where the change differs from the one before, rising.
  std::array<std::uint16_t, kSteps> steps{0x7FFF, 0x7FFF, 0x7FFF, 0x7FFF,
                                          0x7FFF, 0x7FFF, 0x7FFF, 0x7FFF};
  /// A sealed position is the live one plus this, plus the change, modulo 2^32.
  std::uint32_t shift = 0;
  /// How many of the list's edits come before the stretch, up to the largest number that fits.
  std::uint16_t edits_before = 0;
  std::array<std::int8_t, kSteps + 1> changes{};
};

/// A list's stretches, each of 2^bits positions.
struct StretchTable {
  const Stretch& stretch_of(std::uint32_t live) const {
    return stretches[std::uint64_t{live} >> bits];
  }
  /// Turns a live position into a sealed one. False where the edits must be searched.
  bool to_sealed(std::uint32_t& position) const {
    const Stretch& stretch = stretch_of(position);
    const std::int8_t change = stretch.change_at(position & mask);
    position += stretch.shift + change;
    return change != Stretch::kSearch;
  }

  const Stretch* stretches;
  unsigned bits;
  std::uint32_t mask;
};

/// One cache line, which is all that a draw from a list with a few edits reads.
struct alignas(64) EditedList {
  std::span<const ListEdit> edits() const {
    return count == 0 ? std::span<const ListEdit>()
                      : std::span(arrays->edits).subspan(first_edit, count);
  }
  /// Requires a type with columns.
  const EditData& data(const ListEdit& edit) const {
    return arrays->data[&edit - arrays->edits.data()];
  }

  std::size_t stretch_count() const { return (std::uint64_t{degree} >> stretch_bits) + 1; }
  StretchTable table() const {
    return {.stretches = stretches,
            .bits = stretch_bits,
            .mask = static_cast<std::uint32_t>((std::uint64_t{1} << stretch_bits) - 1) %
                    (1U << Stretch::kMostBits)};
  }

  Stretch only_stretch{};
  const Stretch* stretches = &only_stretch;
  const EditArrays* arrays = nullptr;
  std::uint32_t first_edit = 0;
  std::uint32_t count = 0;
  std::uint32_t degree = 0;  ///< Live.
  std::uint8_t stretch_bits = 32;
  std::uint8_t weight_scale = 0;
  /// The edits change the list's scale, so neither the sealed sums nor their own hold.
  bool rescaled = false;
};

static_assert(sizeof(EditedList) == 64);

/// Stands for a list with no edits, so that a reader needs no branch to tell the two apart.
inline constexpr EditedList kUnedited{};

/// Sets the list's stretch_bits, and appends its stretches. Requires its degree. They also serve
/// for `room` more edges at its end.
void build_stretches(EditedList& list, std::span<const ListEdit> edits,
                     std::vector<Stretch>& stretches, std::uint32_t room = 0);

}  // namespace edgeloam::storage
