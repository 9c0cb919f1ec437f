#include "storage/graph/overlay.h"

#include <algorithm>

#include "storage/graph/flat_lists.h"
#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

// Cuts off the leading changes that have the same key as the first.
template <class Key>
std::span<const ListChange> take_equal(std::span<const ListChange>& changes, Key key) {
  std::size_t count = 1;
  while (count < changes.size() && key(changes[count]) == key(changes[0])) ++count;
  const auto taken = changes.first(count);
  changes = changes.subspan(count);
  return taken;
}

template <class T>
void append(std::vector<T>& to, const T* first, std::size_t count) {
  to.insert(to.end(), first, first + count);
}

std::size_t capacity_bytes(const auto&... arrays) {
  return ((arrays.capacity() * sizeof arrays[0]) + ...);
}

}  // namespace

class Overlay::BlockBuilder {
 public:
  BlockBuilder(const Block* old, std::span<const ListChange> changes, const Adjacency& sealed,
               EdgeColumns columns, const MemoryPool& memory)
      : old_(old), changes_(changes), merger_(sealed, columns, changes), memory_(memory) {}

  std::shared_ptr<const Block> build() {
    block_->arrays.edits.reserve((old_ != nullptr ? old_->arrays.edits.size() : 0) +
                                 changes_.size());
    block_->lists.reserve(std::min<std::size_t>(
        (old_ != nullptr ? old_->lists.size() : 0) + changes_.size(), kBlockVertices));
    if (old_ != nullptr) {
      block_->edge_surplus = old_->edge_surplus;
      old_->for_each([&](std::uint32_t within, const EditedList& list) {
        merge_new_lists_before(within);
        next_changed() == within ? merge(list) : copy(within, list);
      });
    }
    merge_new_lists_before(kBlockVertices);
    if (block_->lists.empty()) return nullptr;

    if (block_->lists.size() < block_->lists.capacity() / 8 * 7) block_->lists.shrink_to_fit();
    if (!block_->long_edits.empty()) {
      block_->arrays.edits.shrink_to_fit();
      block_->arrays.data.shrink_to_fit();
    }
    const Stretch* next = block_->stretches.data();
    for (EditedList& list : block_->lists) {
      if (is_long(list)) continue;
      const std::size_t count = list.stretch_count();
      list.arrays = &block_->arrays;
      list.stretches = count == 1 ? &list.only_stretch : std::exchange(next, next + count);
    }
    block_->charge.emplace(memory_,
                           sizeof(Block) + capacity_bytes(block_->lists, block_->arrays.edits,
                                                          block_->arrays.data, block_->stretches));
    return block_;
  }

 private:
  static bool is_long(const EditedList& list) { return list.count >= 4096; }

  const std::shared_ptr<LongEdits>& long_edits_of(const EditedList& old) const {
    return *std::ranges::find(old_->long_edits, old.arrays,
                              [](const auto& one) { return &std::as_const(one->arrays); });
  }

  std::uint32_t next_changed() const {
    return changes_.empty() ? kBlockVertices : changes_[0].vertex % kBlockVertices;
  }

  void merge_new_lists_before(std::uint32_t end) {
    while (next_changed() < end) merge(kUnedited);
  }

  void merge(const EditedList& old) {
    const std::uint32_t within = next_changed();
    const auto own = take_equal(changes_, [](const ListChange& change) { return change.vertex; });
    if (is_long(old) && extend(within, old, own)) return;
    EditedList list;
    block_->edge_surplus += merger_.merge(old, own, list, block_->arrays);
    if (list.count == 0) return;
    if (is_long(list)) return move_out(within, list);
    build_stretches(list, std::span(block_->arrays.edits).last(list.count), block_->stretches);
    if (list.stretch_count() == 1) {
      list.only_stretch = block_->stretches.back();
      block_->stretches.pop_back();
    }
    add(within, list);
  }

  // Takes the list's edits from the end of the block's arrays.
  void move_out(std::uint32_t within, EditedList list) {
    LongEdits& own = *block_->long_edits.emplace_back(std::make_shared<LongEdits>());
    const std::uint32_t room = list.count / 4;
    const auto move = [&](auto& from, auto& to) {
      if (from.empty()) return;
      to.resize(std::size_t{list.count} + room);
      std::ranges::copy(std::span(from).last(list.count), to.begin());
      from.resize(list.first_edit);
    };
    move(block_->arrays.edits, own.arrays.edits);
    move(block_->arrays.data, own.arrays.data);
    own.used = list.count;
    list.first_edit = 0;
    list.arrays = &own.arrays;
    build_stretches(list, list.edits(), own.stretches, room);
    list.stretches = own.stretches.data();
    own.charge.emplace(memory_, capacity_bytes(own.arrays.edits, own.arrays.data, own.stretches));
    add(within, list);
  }

  bool extend(std::uint32_t within, const EditedList& old, std::span<const ListChange> changes) {
    LongEdits& own = *long_edits_of(old);
    const auto count = static_cast<std::uint32_t>(changes.size());
    EditArrays more;
    std::uint32_t used = old.count;
    if (changes.size() > own.arrays.edits.size() - used || !merger_.extend(old, changes, more) ||
        !own.used.compare_exchange_strong(used, used + count))
      return false;
    std::ranges::copy(more.edits, &own.arrays.edits[used]);
    if (!more.data.empty()) std::ranges::copy(more.data, &own.arrays.data[used]);
    copy(within, old);
    block_->lists.back().count += count;
    block_->lists.back().degree += count;
    block_->edge_surplus += count;
    return true;
  }

  void copy(std::uint32_t within, const EditedList& old) {
    EditedList& list = add(within, old);
    if (is_long(old)) return block_->long_edits.push_back(long_edits_of(old));
    list.first_edit = static_cast<std::uint32_t>(block_->arrays.edits.size());
    append(block_->arrays.edits, old.edits().data(), old.count);
    if (!old.arrays->data.empty())
      append(block_->arrays.data, &old.data(old.edits()[0]), old.count);
    if (old.stretch_count() > 1) append(block_->stretches, old.stretches, old.stretch_count());
  }

  EditedList& add(std::uint32_t within, const EditedList& list) {
    Block::Word& word = block_->words[within / 32];
    if (word.bits == 0) word.lists_before = static_cast<std::uint32_t>(block_->lists.size());
    word.bits |= 1U << (within % 32);
    return block_->lists.emplace_back(list);
  }

  const Block* old_;
  std::span<const ListChange> changes_;
  ListMerger merger_;
  const MemoryPool& memory_;
  std::shared_ptr<Block> block_ = std::make_shared<Block>();
};

Overlay Overlay::after(std::span<const ListChange> changes, const Adjacency& sealed,
                       EdgeColumns columns, const Runtime& runtime) const {
  constexpr std::size_t kChangesPerThread = 1024;
  const auto index_of = [](const ListChange& change) { return change.vertex / kBlockVertices; };
  Overlay next = *this;
  if (changes.empty() || damage_) return next;
  next.flat_shelf_ = std::make_shared<FlatShelf>();
  next.blocks_.resize(std::max<std::size_t>(blocks_.size(), index_of(changes.back()) + 1));
  const Workers workers = runtime.workers().at_most(changes.size() / kChangesPerThread + 1);
  const bool release = !runtime.memory().admit(sealed.pages(EdgeArrays::kAll));

  std::vector<std::span<const ListChange>> by_block;
  while (!changes.empty()) by_block.push_back(take_equal(changes, index_of));
  try {
    workers.for_each(by_block.size(), [&](std::size_t i, unsigned /*worker*/) {
      auto& block = next.blocks_[index_of(by_block[i][0])];
      block = BlockBuilder(block.get(), by_block[i], sealed, columns, runtime.memory()).build();
      if (release) sealed.release_pages(by_block[i].front().vertex, by_block[i].back().vertex);
    });
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    next.damage_ = std::current_exception();
  }
  return next;
}

std::int64_t Overlay::edge_surplus() const {
  require_whole();
  std::int64_t surplus = 0;
  for (const auto& block : blocks_) surplus += block ? block->edge_surplus : 0;
  return surplus;
}

bool Overlay::touches(Vertex first, Vertex end) const {
  const std::uint64_t last = std::min<std::uint64_t>(end, blocks_.size() * kBlockVertices);
  for (std::uint64_t vertex = first; vertex < last; ++vertex) {
    if (!blocks_[vertex / kBlockVertices]) {
      vertex |= kBlockVertices - 1;
    } else if (find(static_cast<Vertex>(vertex)).count != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace edgeloam::storage
