#include "storage/import/numbering.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <string>
#include <utility>

#include "storage/base/fail.h"
#include "storage/base/mapping.h"
#include "storage/base/parallel.h"
#include "storage/format/page.h"
#include "storage/graph/id_text.h"

namespace edgeloam::storage {
namespace {

constexpr IdKey kFirstInterned = IdKeys::kFirstInterned;

// Calls visit(key) for each end of the block's edges that is of the type.
template <class Visit>
void for_each_key(ParsedInput& input, std::size_t block, int type, Visit visit) {
  const EdgeType& edge_type = input.schema.edge_types[input.blocks[block].type];
  const bool sources = edge_type.source_type == type;
  const bool targets = edge_type.target_type == type;
  if (!sources && !targets) return;
  for (InputEdge& edge : input.blocks[block].edges) {
    if (sources) visit(edge.source);
    if (targets) visit(edge.target);
  }
}

// The small integers that are ids, in rising order.
std::vector<IdKey> small_ids_in(ParsedInput& input, int type, unsigned threads) {
  const std::uint32_t declared = input.vertices[type].declared;
  const LargeArray<std::uint64_t> seen(kFirstInterned / 64, /*huge_pages=*/false);
  std::vector<IdKey> ends(threads, declared + 1);
  const auto mark = [&](IdKey key) {
    const std::atomic_ref word(seen[key / 64]);
    const std::uint64_t bit = std::uint64_t{1} << (key % 64);
    if ((word.load(std::memory_order_relaxed) & bit) == 0) word.fetch_or(bit);
  };
  for (IdKey key = 1; key <= declared; ++key) mark(key);
  parallel_for(threads, input.blocks.size(), [&](std::size_t block, unsigned worker) {
    IdKey end = ends[worker];
    for_each_key(input, block, type, [&](IdKey key) {
      if (key >= kFirstInterned) return;
      mark(key);
      end = std::max(end, key + 1);
    });
    ends[worker] = end;
  });

  std::vector<IdKey> ids;
  const IdKey end = *std::ranges::max_element(ends);
  for (IdKey first = 0; first < end; first += 64) {
    for (std::uint64_t word = seen[first / 64]; word != 0; word &= word - 1) {
      ids.push_back(first + std::countr_zero(word));
    }
  }
  return ids;
}

class Numbering {
 public:
  Numbering(std::vector<IdKey> small_ids, std::vector<std::string_view> interned)
      : small_ids_(std::move(small_ids)), interned_(std::move(interned)) {
    const std::size_t range = small_ids_.empty() ? 0 : small_ids_.back() + 1;
    index_of_small_ = LargeArray<Vertex>(range, /*huge_pages=*/range < 16 * small_ids_.size());
    index_of_interned_.resize(interned_.size());
  }

  std::size_t size() const { return small_ids_.size() + interned_.size(); }

  Vertex& index_of(IdKey key) {
    return key < kFirstInterned ? index_of_small_[key] : index_of_interned_[key - kFirstInterned];
  }

  SortedIds sort() {
    SortedIds ids;
    if (std::ranges::all_of(interned_, [](auto id) { return plain_integer(id).has_value(); })) {
      ids.integers =
          number<std::int64_t>([](std::size_t /*position*/, IdKey key) { return key; },
                               [](std::string_view id) { return plain_integer(id).value_or(0); });
    } else {
      ids.printed.resize(small_ids_.size());
      ids.texts = number<std::string_view>(
          [&](std::size_t position, IdKey key) -> auto& {
            return ids.printed[position] = std::to_string(key);
          },
          [](std::string_view id) { return id; });
    }
    return ids;
  }

 private:
  // Returns the ids in sorted order.
  template <class Value>
  std::vector<Value> number(auto value_of_small, auto value_of_interned) {
    std::vector<std::pair<Value, IdKey>> order;
    order.reserve(size());
    for (const IdKey key : small_ids_) order.emplace_back(value_of_small(order.size(), key), key);
    IdKey key = kFirstInterned;
    for (const std::string_view id : interned_) order.emplace_back(value_of_interned(id), key++);
    if (!interned_.empty()) std::ranges::sort(order);

    std::vector<Value> ids;
    ids.reserve(size());
    for (const auto& [value, its_key] : order) {
      index_of(its_key) = static_cast<Vertex>(ids.size());
      ids.push_back(value);
    }
    return ids;
  }

  std::vector<IdKey> small_ids_;
  std::vector<std::string_view> interned_;
  LargeArray<Vertex> index_of_small_;
  std::vector<Vertex> index_of_interned_;
};

}  // namespace

SortedIds number_vertices(ParsedInput& input, int type, const Budget& budget) {
  constexpr std::uint64_t kBytesPerVertex = 40;
  const auto require_room = [&](std::uint64_t vertices) {
    budget.require(input.memory_bytes() + vertices * kBytesPerVertex, "this import");
  };
  require_room(input.vertices[type].declared);
  Numbering numbering(small_ids_in(input, type, budget.threads),
                      input.vertices[type].keys.interned());
  if (numbering.size() == 0) fail(ErrorCode::kBadInput, "the input holds no vertices");
  require_room(numbering.size());

  SortedIds ids = numbering.sort();
  parallel_for(budget.threads, input.blocks.size(), [&](std::size_t block, unsigned /*worker*/) {
    for_each_key(input, block, type, [&](IdKey& key) { key = numbering.index_of(key); });
  });
  return ids;
}

}  // namespace edgeloam::storage
