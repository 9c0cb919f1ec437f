#include <algorithm>
#include <array>

#include "query/sample/relabel/relabeler.h"
#include "storage/base/mapping.h"

namespace edgeloam::query {
namespace {

class HashRelabeler : public Relabeler {
 public:
  void load(const BatchRows& rows, std::size_t more) override {
    room_ = rows.vertices.size() + more;
    size_ = room_ + room_ / 4 * 3 + 16;
    if (size_ > entries_.size()) {
      entries_ = {};
      entries_ = LargeArray<Entry>(size_ + size_ / 4);
    }
    std::fill_n(entries_.data(), size_, Entry{});
    const auto seed_of = [&](std::size_t row) { return rows.seeds.empty() ? 0 : rows.seeds[row]; };
    for (std::uint32_t row = 0; row < rows.vertices.size(); ++row) {
      const std::size_t ahead = std::min<std::size_t>(row + kLookAhead, rows.vertices.size() - 1);
      __builtin_prefetch(&entries_[home(rows.vertices[ahead], seed_of(ahead))]);
      Entry& entry = entry_for(rows, rows.vertices[row], seed_of(row));
      if (entry.row_after == 0) entry = {.vertex = rows.vertices[row], .row_after = row + 1};
    }
  }

  void reserve(const BatchRows& rows, std::size_t more) override {
    if (rows.vertices.size() + more > room_) load(rows, more);
  }

  std::uint32_t find(const BatchRows& rows, Vertex vertex, std::uint32_t seed) const override {
    return entry_for(rows, vertex, seed).row_after - 1;
  }

  void relabel(std::span<Vertex> drawn, std::span<const std::uint32_t> seeds,
               BatchRows& rows) override {
    auto count = static_cast<std::uint32_t>(rows.vertices.size());
    rows.vertices.resize(count + drawn.size());
    if (!seeds.empty()) rows.seeds.resize(count + drawn.size());
    std::size_t i = 0;
    for (; seeds.empty() && i + kLookAhead + kGroup <= drawn.size(); i += kGroup)
      count = relabel_group(&drawn[i], rows.vertices.data(), count);
    const auto seed_of = [&](std::size_t draw) { return seeds.empty() ? 0 : seeds[draw]; };
    for (; i < drawn.size(); ++i) {
      const std::size_t ahead = std::min(i + kLookAhead, drawn.size() - 1);
      __builtin_prefetch(&entries_[home(drawn[ahead], seed_of(ahead))]);
      Entry& entry = entry_for(rows, drawn[i], seed_of(i));
      const std::uint32_t row = std::min(entry.row_after - 1, count);
      entry = {.vertex = drawn[i], .row_after = row + 1};
      rows.vertices[count] = drawn[i];
      if (!seeds.empty()) rows.seeds[count] = seeds[i];
      drawn[i] = row;
      count += row == count ? 1 : 0;
    }
    rows.vertices.resize(count);
    if (!seeds.empty()) rows.seeds.resize(count);
  }

 private:
  static constexpr std::size_t kLookAhead = 24;
  static constexpr std::size_t kGroup = 16;

  struct Entry {
    Vertex vertex = 0;
    std::uint32_t row_after = 0;  // 0 in a free entry
  };

  std::size_t home(Vertex vertex, std::uint32_t seed) const {
    const std::uint64_t hash = (std::uint64_t{seed} << 32 | vertex) * 0x9E37'79B9'7F4A'7C15;
    return (hash >> 32) * size_ >> 32;
  }

  // As in the array, the stores whose addresses depend on a label come last.
  std::uint32_t relabel_group(Vertex* drawn, Vertex* rows, std::uint32_t count) const {
    Entry* const entries = entries_.data();
    std::array<Vertex, kGroup> vertices;
    std::array<std::uint32_t, kGroup> free_rows;
    std::array<std::size_t, kGroup> homes;
    for (std::size_t i = 0; i < kGroup; ++i) {
      __builtin_prefetch(&entries[home(drawn[i + kLookAhead], 0)]);
      homes[i] = home(vertices[i] = drawn[i], 0);
    }
    for (std::size_t i = 0, size = size_; i < kGroup; ++i) {
      std::size_t at = homes[i];
      while (std::min(entries[at].row_after, entries[at].vertex ^ vertices[i]) != 0)
        at = at + 1 == size ? 0 : at + 1;
      const std::uint32_t row = drawn[i] = std::min(entries[at].row_after - 1, count);
      entries[at] = {.vertex = vertices[i], .row_after = row + 1};
      free_rows[i] = count;
      count += row == count ? 1 : 0;
    }
    for (std::size_t i = 0; i < kGroup; ++i) rows[free_rows[i]] = vertices[i];
    return count;
  }

  // The vertex's entry, or the free one that it would get. One test tells both from a collision,
  // since which of the two comes next cannot be predicted.
  Entry& entry_for(const BatchRows& rows, Vertex vertex, std::uint32_t seed) const {
    for (std::size_t at = home(vertex, seed);; at = at + 1 == size_ ? 0 : at + 1) {
      Entry& entry = entries_[at];
      if (std::min(entry.row_after, entry.vertex ^ vertex) != 0) continue;
      if (rows.seeds.empty() || entry.row_after == 0 || rows.seeds[entry.row_after - 1] == seed)
        return entry;
    }
  }

  LargeArray<Entry> entries_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
};

}  // namespace

std::unique_ptr<Relabeler> hash_relabeler() { return std::make_unique<HashRelabeler>(); }

}  // namespace edgeloam::query
