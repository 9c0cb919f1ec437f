#include "storage/import/parse/input_vertices.h"

#include <algorithm>
#include <array>
#include <bit>

#include "storage/format/id_text.h"

namespace edgeloam::storage {
namespace {

using EntryHead = std::array<std::uint32_t, 2>;
using EntryHeadBytes = std::array<char, sizeof(EntryHead)>;

}  // namespace

IdList IdList::write(ScratchFile& file, std::span<const Entry> entries) {
  IdList list{.count = entries.size()};
  for (const Entry& entry : entries) list.bytes += sizeof(EntryHead) + entry.id.size();
  list.offset = file.reserve(list.bytes);
  ScratchWriter<char> writer(file, list.offset, 1 << 18);
  for (const auto& [key, id] : entries) {
    writer.add(
        std::bit_cast<EntryHeadBytes>(EntryHead{key, static_cast<std::uint32_t>(id.size())}));
    writer.add(id);
  }
  writer.flush();
  return list;
}

bool IdListReader::next() {
  if (bytes_.ended()) return false;
  EntryHeadBytes head{};
  read(head);
  const auto [key, size] = std::bit_cast<EntryHead>(head);
  key_ = key;
  id_.resize(size);
  read(id_);
  return true;
}

void IdListReader::read(std::span<char> into) {
  for (auto next = into.begin(); next != into.end();)
    next = std::ranges::copy(bytes_.take(into.end() - next), next).out;
}

void InputVertices::mark_small(std::span<const InputEdge> edges, IdKey InputEdge::* end) {
  const std::span words = small_ids.span();
  IdKey above = 0;
  for (const InputEdge& edge : edges) {
    const IdKey key = edge.*end;
    if (key >= IdKeys::kFirstInterned) continue;
    const std::atomic_ref word(words[key / 64]);
    const std::uint64_t bit = std::uint64_t{1} << (key % 64);
    if ((word.load(std::memory_order_relaxed) & bit) != 0) continue;
    word.fetch_or(bit);
    above = std::max(above, key + 1);
  }
  raise_small_end(above);
}

void InputVertices::raise_small_end(IdKey end) {
  for (IdKey old = small_end; old < end && !small_end.compare_exchange_weak(old, end);) {
  }
}

void InputVertices::end_generation(ScratchFile& file) {
  std::vector<IdList::Entry> entries;
  const std::vector<std::string_view> ids = keys->interned();
  entries.reserve(ids.size());
  for (const std::string_view id : ids) {
    has_text = has_text || !plain_integer(id);
    entries.push_back({.key = static_cast<IdKey>(entries.size()), .id = id});
  }
  generations.push_back(IdList::write(file, entries));
  keys = std::make_unique<IdKeys>();
}

}  // namespace edgeloam::storage
