#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "storage/graph/adjacency.h"
#include "storage/graph/edited_list.h"
#include "storage/graph/list_merger.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

class FlatShelf;

/// The pending edits of one edge type and direction. It is immutable: the next one shares the
/// blocks of vertices that did not change. No edit copies a sealed list, however long, and one at
/// the end of a list does not copy its many earlier edits.
class Overlay {
 public:
  /// Requires changes sorted by vertex, neighbor and arrival. If a sealed page that it reads is
  /// damaged, so is the result: the store still opens, and its other direction has every edge.
  Overlay after(std::span<const ListChange> changes, const Adjacency& sealed, EdgeColumns columns,
                const Runtime& runtime) const;

  bool is_damaged() const { return damage_ != nullptr; }
  /// Throws the error that it met, if any.
  void require_whole() const {
    if (damage_) std::rethrow_exception(damage_);
  }

  bool empty() const { return blocks_.empty(); }
  /// Live edges less sealed ones.
  std::int64_t edge_surplus() const;
  bool touches(Vertex first, Vertex end) const;
  /// Null where it has never had an edit.
  const std::shared_ptr<FlatShelf>& flat_shelf() const { return flat_shelf_; }

  /// kUnedited for a vertex with no edits.
  const EditedList& find(Vertex vertex) const {
    const Block* block = block_of(vertex);
    return block != nullptr ? block->find(vertex % kBlockVertices) : kUnedited;
  }
  /// Fetches what find() reads.
  void prefetch(Vertex vertex) const {
    if (const Block* block = block_of(vertex))
      __builtin_prefetch(&block->words[vertex % kBlockVertices / 32]);
  }

  /// Calls visit(vertex, list) for each vertex that has edits, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    require_whole();
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      if (!blocks_[index]) continue;
      blocks_[index]->for_each([&](std::uint32_t within, const EditedList& list) {
        visit(static_cast<Vertex>(index * kBlockVertices + within), list);
      });
    }
  }

 private:
  static constexpr std::uint32_t kBlockVertices = 4096;

  // The edits of a list that has many. They have room at the end, which no earlier snapshot reads,
  // so the first fold that asks for it may fill it in place.
  struct LongEdits {
    EditArrays arrays;
    std::vector<Stretch> stretches;
    std::atomic<std::uint32_t> used = 0;
    std::optional<Charge> charge;
  };

  struct Block {
    // A clean vertex costs one bit test; counting the bits before an edited one finds its list.
    struct Word {
      std::uint32_t bits = 0;
      std::uint32_t lists_before = 0;
    };

    // std::popcount is a call, unless the build assumes a newer processor.
    static std::uint32_t count_bits(std::uint32_t bits) {
      bits -= bits >> 1 & 0x5555'5555;
      bits = (bits & 0x3333'3333) + (bits >> 2 & 0x3333'3333);
      return ((bits + (bits >> 4)) & 0x0F0F'0F0F) * 0x0101'0101 >> 24;
    }

    // About half of a frontier has edits, so a branch on that would often be mispredicted.
    const EditedList& find(std::uint32_t within) const {
      const Word word = words[within / 32];
      const std::uint32_t before = word.bits & ((1U << (within % 32)) - 1);
      const std::array choices{&kUnedited, lists.data() + word.lists_before + count_bits(before)};
      return *choices[word.bits >> (within % 32) & 1];
    }

    template <class Visit>
    void for_each(Visit visit) const {
      const EditedList* list = lists.data();
      for (std::uint32_t word = 0; word < words.size(); ++word) {
        for (std::uint32_t bits = words[word].bits; bits != 0; bits &= bits - 1)
          visit(word * 32 + std::countr_zero(bits), *list++);
      }
    }

    std::vector<EditedList> lists;
    std::array<Word, kBlockVertices / 32> words{};
    EditArrays arrays;
    std::vector<Stretch> stretches;  // of the lists that have several
    std::vector<std::shared_ptr<LongEdits>> long_edits;
    std::int64_t edge_surplus = 0;
    std::optional<Charge> charge;
  };
  class BlockBuilder;

  const Block* block_of(Vertex vertex) const {
    return vertex / kBlockVertices < blocks_.size() ? blocks_[vertex / kBlockVertices].get()
                                                    : nullptr;
  }

  std::vector<std::shared_ptr<const Block>> blocks_;
  std::exception_ptr damage_;
  std::shared_ptr<FlatShelf> flat_shelf_;
};

}  // namespace edgeloam::storage
