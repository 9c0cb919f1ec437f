// An immutable set, of which the next version shares nearly everything.
//
// It is a few sorted runs, each at least four times as long as the next. New items make a run of
// their own, which takes in those that are not much longer, so an item is copied a logarithmic
// number of times in all. Each run has a filter, so most lookups of an absent key search nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace edgeloam::storage {

/// Says of most numbers that are not in a set that they are not. Its words are a power of two.
struct KeyFilter {
  static std::vector<std::uint64_t> of(const auto& keys) {
    std::vector<std::uint64_t> words(std::bit_ceil(std::ranges::size(keys) / 4 + 1));
    for (const std::uint64_t key : keys) words[word_of(key, words.size())] |= bit_of(key);
    return words;
  }
  static bool may_have(const auto& words, std::uint64_t key) {
    return (words[word_of(key, words.size())] & bit_of(key)) != 0;
  }

 private:
  static std::size_t word_of(std::uint64_t key, std::size_t words) {
    return key / 64 & (words - 1);
  }
  static std::uint64_t bit_of(std::uint64_t key) { return std::uint64_t{1} << key % 64; }
};

/// An item converts to its key. Of items with the same key, the latest counts.
template <class Item>
class SortedRuns {
 public:
  using Owners = std::vector<std::shared_ptr<const void>>;

  /// Requires items in rising order. It keeps the owners alive, for items that point into them.
  SortedRuns with(std::vector<Item> items, Owners owners = {}) const {
    SortedRuns next = *this;
    if (items.empty()) return next;
    for (; !next.runs_.empty() && next.runs_.back()->items.size() < 4 * items.size();
         next.runs_.pop_back()) {
      const Run& older = *next.runs_.back();
      items = merged(items, older.items);
      owners.insert(owners.end(), older.owners.begin(), older.owners.end());
    }
    std::vector<std::uint64_t> filter = KeyFilter::of(items);
    next.runs_.push_back(
        std::make_shared<const Run>(Run{std::move(items), std::move(filter), std::move(owners)}));
    return next;
  }

  bool empty() const { return runs_.empty(); }
  /// Requires that no key was given twice.
  std::size_t size() const {
    std::size_t count = 0;
    for (const auto& run : runs_) count += run->items.size();
    return count;
  }

  /// Null for an absent key.
  const Item* find(std::uint64_t key) const {
    for (const auto& run : runs_ | std::views::reverse) {
      if (!KeyFilter::may_have(run->filter, key)) continue;
      const auto found = std::ranges::lower_bound(run->items, key, {}, kKeyOf);
      if (found != run->items.end() && kKeyOf(*found) == key) return &*found;
    }
    return nullptr;
  }
  bool contains(std::uint64_t key) const { return find(key) != nullptr; }

  /// In rising order.
  std::vector<Item> all() const {
    std::vector<Item> items;
    for (const auto& run : runs_ | std::views::reverse) items = merged(items, run->items);
    return items;
  }

  static std::vector<Item> merged(std::span<const Item> newer, std::span<const Item> older) {
    std::vector<Item> items;
    items.reserve(newer.size() + older.size());
    std::ranges::set_union(newer, older, std::back_inserter(items), {}, kKeyOf, kKeyOf);
    return items;
  }

 private:
  struct Run {
    std::vector<Item> items;
    std::vector<std::uint64_t> filter;
    Owners owners;
  };

  static constexpr auto kKeyOf = [](const Item& item) -> std::uint64_t { return item; };

  std::vector<std::shared_ptr<const Run>> runs_;  // the oldest and longest first
};

/// Of vertex indices.
using IndexSet = SortedRuns<std::uint32_t>;

}  // namespace edgeloam::storage
