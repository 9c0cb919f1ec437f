#include "storage/graph/overlay.h"

#include <algorithm>

#include "storage/runtime/scheduler.h"

namespace edgeloam::storage {
namespace {

// Cuts off the leading changes that have the same key as the first.
template <class Key>
std::span<const Change> take_equal(std::span<const Change>& changes, Key key) {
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

}  // namespace

class Overlay::BlockBuilder {
 public:
  BlockBuilder(std::span<const Change> changes, const Adjacency& sealed, EdgeColumns columns)
      : changes_(changes), merger_(sealed, columns) {}

  std::shared_ptr<const Block> build(const Block* old, const MemoryPool& memory) {
    block_->arrays.edits.reserve((old != nullptr ? old->arrays.edits.size() : 0) + changes_.size());
    if (old != nullptr) {
      block_->edge_surplus = old->edge_surplus;
      old->for_each([&](std::uint32_t within, const EditedList& list) {
        merge_new_lists_before(within);
        next_changed() == within ? merge(list) : copy(within, list);
      });
    }
    merge_new_lists_before(kBlockVertices);
    if (block_->lists.empty()) return nullptr;

    block_->lists.shrink_to_fit();
    const Stretch* next = block_->stretches.data();
    for (EditedList& list : block_->lists) {
      const std::size_t count = list.stretch_count();
      list.arrays = &block_->arrays;
      list.stretches = count == 1 ? &list.only_stretch : std::exchange(next, next + count);
    }
    const auto bytes_of = [](const auto&... arrays) {
      return ((arrays.capacity() * sizeof arrays[0]) + ...);
    };
    block_->charge.emplace(
        memory, sizeof(Block) + bytes_of(block_->lists, block_->arrays.edits, block_->arrays.data,
                                         block_->stretches));
    return block_;
  }

 private:
  std::uint32_t next_changed() const {
    return changes_.empty() ? kBlockVertices : changes_[0].vertex % kBlockVertices;
  }

  void merge_new_lists_before(std::uint32_t end) {
    while (next_changed() < end) merge(kUnedited);
  }

  void merge(const EditedList& old) {
    const std::uint32_t within = next_changed();
    const auto own = take_equal(changes_, [](const Change& change) { return change.vertex; });
    EditedList list;
    block_->edge_surplus += merger_.merge(old, own, list, block_->arrays);
    if (list.count == 0) return;
    build_stretches(list, std::span(block_->arrays.edits).last(list.count), block_->stretches);
    if (list.stretch_count() == 1) {
      list.only_stretch = block_->stretches.back();
      block_->stretches.pop_back();
    }
    add(within, list);
  }

  void copy(std::uint32_t within, const EditedList& old) {
    add(within, old).first_edit = static_cast<std::uint32_t>(block_->arrays.edits.size());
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

  std::span<const Change> changes_;
  ListMerger merger_;
  std::shared_ptr<Block> block_ = std::make_shared<Block>();
};

Overlay Overlay::after(std::span<const Change> changes, const Adjacency& sealed,
                       EdgeColumns columns, const Runtime& runtime) const {
  constexpr std::size_t kChangesPerThread = 1024;
  const auto index_of = [](const Change& change) { return change.vertex / kBlockVertices; };
  Overlay next = *this;
  if (changes.empty() || damage_) return next;
  next.blocks_.resize(std::max<std::size_t>(blocks_.size(), index_of(changes.back()) + 1));
  const Workers workers = runtime.workers().at_most(changes.size() / kChangesPerThread + 1);
  const bool release = !runtime.memory().admit(sealed.pages(EdgeArrays::kAll));

  std::vector<std::span<const Change>> by_block;
  while (!changes.empty()) by_block.push_back(take_equal(changes, index_of));
  try {
    workers.for_each(by_block.size(), [&](std::size_t i, unsigned /*worker*/) {
      auto& block = next.blocks_[index_of(by_block[i][0])];
      block = BlockBuilder(by_block[i], sealed, columns).build(block.get(), runtime.memory());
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
