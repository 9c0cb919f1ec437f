#include "storage/delta/overlay.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/base/parallel.h"

namespace edgeloam::storage {
namespace {

// Writes one vertex's new edits, from its old ones and its changes.
class ListMerger {
 public:
  ListMerger(Vertex vertex, const Adjacency& sealed, std::vector<ListEdit>& out)
      : out_(out), first_out_(out.size()) {
    if (vertex >= sealed.vertex_count()) return;
    partition_ = &sealed.partition_of(vertex);
    extent_ = partition_->list(vertex);
  }

  // Returns how many edges the list gains over its old edits.
  std::int64_t merge(std::span<const ListEdit> old, std::span<const Change> changes) {
    const std::int64_t old_degree = old.empty() ? extent_.degree : old.back().live_end;
    std::size_t next = 0;
    const auto has_old = [&] { return next + 1 < old.size(); };
    const auto keep_old = [&] {
      put(old[next].neighbor, old[next].position, old[next].removed(old[next + 1]),
          old[next].added);
      ++next;
    };
    for (const Change& change : changes) {
      while (has_old() && old[next].neighbor < change.neighbor) keep_old();
      const bool known = has_old() && old[next].neighbor == change.neighbor;
      if (change.removes) {
        const std::uint32_t first = count_below(change.neighbor);
        put(change.neighbor, first, copies_at(first, change.neighbor), change.added);
      } else if (known) {
        put(change.neighbor, old[next].position, old[next].removed(old[next + 1]),
            std::uint64_t{old[next].added} + change.added);
      } else {
        put(change.neighbor, count_below(std::uint64_t{change.neighbor} + 1), 0, change.added);
      }
      next += known ? 1 : 0;
    }
    while (has_old()) keep_old();

    const std::int64_t degree = extent_.degree + surplus_;
    if (degree >= static_cast<std::int64_t>(kMaxPartitionEdges)) {
      fail(ErrorCode::kUnsupported, "a vertex has {} edges, which is past the limit", degree);
    }
    if (out_.size() > first_out_) {
      out_.push_back({.live_end = static_cast<std::uint32_t>(degree),
                      .added = 0,
                      .position = extent_.degree,
                      .neighbor = kNoVertex});
    }
    return degree - old_degree;
  }

 private:
  Vertex sealed_at(std::uint32_t position) const {
    return partition_->neighbors()[std::uint64_t{extent_.begin} + position];
  }

  std::uint32_t count_below(std::uint64_t limit) const {
    if (extent_.degree == 0) return 0;
    std::uint32_t low = 0;
    for (std::uint32_t size = extent_.degree; size > 1; size -= size / 2) {
      low += sealed_at(low + size / 2 - 1) < limit ? size / 2 : 0;
    }
    return low + (sealed_at(low) < limit ? 1 : 0);
  }

  std::uint32_t copies_at(std::uint32_t first, Vertex neighbor) const {
    if (first == extent_.degree || sealed_at(first) != neighbor) return 0;
    return count_below(std::uint64_t{neighbor} + 1) - first;
  }

  void put(Vertex neighbor, std::uint32_t position, std::uint32_t removed, std::uint64_t added) {
    if (removed == 0 && added == 0) return;
    out_.push_back({.live_end = static_cast<std::uint32_t>(position + surplus_ + added),
                    .added = static_cast<std::uint32_t>(added),
                    .position = position,
                    .neighbor = neighbor});
    surplus_ += static_cast<std::int64_t>(added) - removed;
  }

  std::vector<ListEdit>& out_;
  std::size_t first_out_;
  const Partition* partition_ = nullptr;
  ListExtent extent_{};
  std::int64_t surplus_ = 0;
};

// Cuts off the leading changes that have the same key as the first.
template <class Key>
std::span<const Change> take_equal(std::span<const Change>& changes, Key key) {
  std::size_t count = 1;
  while (count < changes.size() && key(changes[count]) == key(changes[0])) ++count;
  const auto taken = changes.first(count);
  changes = changes.subspan(count);
  return taken;
}

}  // namespace

std::shared_ptr<const Overlay::Block> Overlay::merge_block(const Block* old,
                                                           std::span<const Change> changes,
                                                           const Adjacency& sealed) {
  auto block = std::make_shared<Block>();
  block->edits.reserve((old != nullptr ? old->edits.size() : 0) + 2 * changes.size());
  block->edge_surplus = old != nullptr ? old->edge_surplus : 0;

  const auto write_list = [&](std::uint32_t within, std::span<const ListEdit> old_edits) {
    const auto first_edit = static_cast<std::uint32_t>(block->edits.size());
    if (!changes.empty() && changes[0].vertex % kBlockVertices == within) {
      const auto own = take_equal(changes, [](const Change& change) { return change.vertex; });
      block->edge_surplus += ListMerger(own[0].vertex, sealed, block->edits).merge(old_edits, own);
    } else {
      block->edits.insert(block->edits.end(), old_edits.begin(), old_edits.end());
    }
    if (block->edits.size() == first_edit) return;
    Block::Word& word = block->words[within / 32];
    if (word.bits == 0) word.entries_before = static_cast<std::uint32_t>(block->entries.size());
    word.bits |= 1U << (within % 32);
    block->entries.push_back({.first_edit = first_edit, .degree = block->edits.back().live_end});
  };
  const auto write_new_lists_before = [&](std::uint32_t end) {
    while (!changes.empty() && changes[0].vertex % kBlockVertices < end)
      write_list(changes[0].vertex % kBlockVertices, {});
  };
  if (old != nullptr) {
    old->for_each([&](std::uint32_t within, std::span<const ListEdit> edits) {
      write_new_lists_before(within);
      write_list(within, edits);
    });
  }
  write_new_lists_before(kBlockVertices);
  if (block->entries.empty()) return nullptr;
  // One ends the last list; a clean vertex after it reads one further.
  block->entries.insert(
      block->entries.end(), 2,
      {.first_edit = static_cast<std::uint32_t>(block->edits.size()), .degree = 0});
  return block;
}

Overlay Overlay::after(std::span<const Change> changes, const Adjacency& sealed,
                       unsigned threads) const {
  constexpr std::size_t kChangesPerThread = 1024;
  const auto index_of = [](const Change& change) { return change.vertex / kBlockVertices; };
  Overlay next = *this;
  if (changes.empty()) return next;
  next.blocks_.resize(std::max<std::size_t>(blocks_.size(), index_of(changes.back()) + 1));
  threads =
      static_cast<unsigned>(std::min<std::size_t>(threads, changes.size() / kChangesPerThread + 1));

  std::vector<std::span<const Change>> by_block;
  while (!changes.empty()) by_block.push_back(take_equal(changes, index_of));
  parallel_for(threads, by_block.size(), [&](std::size_t i, unsigned /*worker*/) {
    auto& block = next.blocks_[index_of(by_block[i][0])];
    block = merge_block(block.get(), by_block[i], sealed);
  });
  return next;
}

std::int64_t Overlay::edge_surplus() const {
  std::int64_t surplus = 0;
  for (const auto& block : blocks_) surplus += block ? block->edge_surplus : 0;
  return surplus;
}

bool Overlay::touches(Vertex first, Vertex end) const {
  const std::uint64_t last = std::min<std::uint64_t>(end, blocks_.size() * kBlockVertices);
  for (std::uint64_t vertex = first; vertex < last; ++vertex) {
    if (!blocks_[vertex / kBlockVertices]) {
      vertex |= kBlockVertices - 1;
    } else if (find(static_cast<Vertex>(vertex)).mask != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace edgeloam::storage
