#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "storage/graph/adjacency.h"

namespace edgeloam::storage {

/// One neighbor's difference between a sealed list and the live one: `added` copies stand at
/// `position` of the sealed list, and end at `live_end` of the live list. Sealed copies that were
/// removed start at `position` too; their number follows from the next edit. A list's edits rise by
/// neighbor, and end with one that only marks the end of both lists.
struct ListEdit {
  std::uint32_t live_end;
  std::uint32_t added;
  std::uint32_t position;
  Vertex neighbor;

  std::uint32_t live_begin() const { return live_end - added; }
  std::uint32_t removed(const ListEdit& next) const {
    return (next.position - position) - (next.live_begin() - live_end);
  }
};

/// What some commits did to one edge, in all.
struct Change {
  Vertex vertex;
  Vertex neighbor;
  std::uint32_t added;  ///< After the removal, if there was one.
  bool removes;         ///< Every copy that there was.
};

/// The pending edits of one direction. It is immutable: the next one shares the blocks of vertices
/// that did not change. No edit copies a list, however long.
class Overlay {
 public:
  struct Entry {
    std::uint32_t first_edit;
    std::uint32_t degree;
  };
  /// Where a vertex's edits are, or would be. `mask` has every bit set if it has any, and none if
  /// not: about half of a frontier has edits, so a branch on that would often be mispredicted.
  struct Slot {
    const Entry* entry =
        nullptr;  ///< Null in a block with no edits. The next entry ends its edits.
    const ListEdit* block_edits = nullptr;
    std::uint32_t mask = 0;
  };

  /// Requires changes sorted by vertex and neighbor, with no pair twice.
  Overlay after(std::span<const Change> changes, const Adjacency& sealed, unsigned threads) const;

  bool empty() const { return blocks_.empty(); }
  /// Live edges less sealed ones.
  std::int64_t edge_surplus() const;
  bool touches(Vertex first, Vertex end) const;

  Slot find(Vertex vertex) const {
    const Block* block = block_of(vertex);
    return block != nullptr ? block->find(vertex % kBlockVertices) : Slot{};
  }
  /// Fetches what find() reads.
  void prefetch(Vertex vertex) const {
    if (const Block* block = block_of(vertex))
      __builtin_prefetch(&block->words[vertex % kBlockVertices / 32]);
  }

  /// Calls visit(vertex, edits) for each vertex that has any, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      if (!blocks_[index]) continue;
      blocks_[index]->for_each([&](std::uint32_t within, std::span<const ListEdit> edits) {
        visit(static_cast<Vertex>(index * kBlockVertices + within), edits);
      });
    }
  }

 private:
  static constexpr std::uint32_t kBlockVertices = 4096;

  struct Block {
    // A clean vertex costs one bit test; counting the bits before an edited one finds its entry.
    struct Word {
      std::uint32_t bits = 0;
      std::uint32_t entries_before = 0;
    };

    Slot find(std::uint32_t within) const {
      const Word word = words[within / 32];
      const std::uint32_t before = word.bits & ((1U << (within % 32)) - 1);
      return {.entry = &entries[word.entries_before + std::popcount(before)],
              .block_edits = edits.data(),
              .mask = 0U - (word.bits >> (within % 32) & 1)};
    }

    template <class Visit>
    void for_each(Visit visit) const {
      const Entry* entry = entries.data();
      for (std::uint32_t word = 0; word < words.size(); ++word) {
        for (std::uint32_t bits = words[word].bits; bits != 0; bits &= bits - 1, ++entry) {
          visit(
              word * 32 + std::countr_zero(bits),
              std::span(edits).subspan(entry->first_edit, entry[1].first_edit - entry->first_edit));
        }
      }
    }

    std::vector<Entry> entries;
    std::vector<ListEdit> edits;
    std::int64_t edge_surplus = 0;
    std::array<Word, kBlockVertices / 32> words{};
  };

  const Block* block_of(Vertex vertex) const {
    return vertex / kBlockVertices < blocks_.size() ? blocks_[vertex / kBlockVertices].get()
                                                    : nullptr;
  }
  static std::shared_ptr<const Block> merge_block(const Block* old, std::span<const Change> changes,
                                                  const Adjacency& sealed);

  std::vector<std::shared_ptr<const Block>> blocks_;
};

}  // namespace edgeloam::storage
