#include "storage/graph/id_run.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "storage/base/fork_gate.h"
#include "storage/format/id_text.h"
#include "storage/format/records_types.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::storage {

IdRun::IdRun(const Location& file, const records::IdRun& record)
    : size_(static_cast<std::uint32_t>(record.count)), first_value_(record.first_value) {
  if (record.kind == records::IdKind::RANGE) return;
  const Segment& segment = segment_.emplace(file, record.segment);
  if (record.kind == records::IdKind::TEXT) text_.emplace().place(segment, record.text);
  if (record.__isset.order) order_.emplace().place(segment, record.order);
  values_.emplace().place(segment, record.values);
  if (values_->size() != std::uint64_t{size_} + (text_ ? 1 : 0)) {
    fail_damaged(file, "the catalog gives it the wrong number of ids");
  }
}

void IdRun::release_pages() const {
  if (values_) values_->release_pages();
  if (text_) text_->release_pages();
  if (order_) order_->release_pages();
}

std::string_view IdRun::text_at(std::uint32_t position) const {
  const auto bounds = values_->slice(position, 2);
  const auto text = text_->slice(bounds[0], bounds[1] - bounds[0]);
  return {text.data(), text.size()};
}

void IdRun::check_again(std::span<const std::uint32_t> ranks) const {
  const auto check = [&](const CheckedBytes& array, auto bounds_of) {
    std::vector<std::uint64_t> offsets;
    for (const std::uint32_t rank : ranks) {
      const auto [first, end] = bounds_of(std::uint64_t{rank});
      for (std::uint64_t at = first - first % kPageBytes; at < end; at += kPageBytes)
        offsets.push_back(at);
    }
    array.check_again(std::move(offsets));
  };
  using Bounds = std::pair<std::uint64_t, std::uint64_t>;
  if (order_) check(*order_, [](std::uint64_t rank) { return Bounds(4 * rank, 4 * rank + 4); });
  check(*values_, [&](std::uint64_t rank) {
    const std::uint64_t position = position_of(rank);
    return Bounds(8 * position, 8 * (position + (text_ ? 2 : 1)));
  });
  if (!text_) return;
  check(*text_, [&](std::uint64_t rank) {
    return Bounds((*values_)[position_of(rank)], (*values_)[position_of(rank) + 1]);
  });
}

IdRun::Directory::Directory(std::span<const std::int64_t> values) : least(values.front()) {
  constexpr std::size_t kMostBuckets = 1 << 18;
  if (std::ranges::adjacent_find(values, std::greater_equal()) != values.end()) return;
  const std::uint64_t span = static_cast<std::uint64_t>(values.back()) - least;
  while (span >> shift >= std::min(values.size() / 8, kMostBuckets)) ++shift;
  ranks.resize((span >> shift) + 2);
  for (std::uint32_t rank = 0; rank < values.size(); ++rank)
    ranks[bucket_of(values[rank]) + 1] = rank + 1;
  for (std::size_t i = 1; i < ranks.size(); ++i) ranks[i] = std::max(ranks[i], ranks[i - 1]);
}

std::size_t IdRun::Directory::bucket_of(std::int64_t value) const {
  const std::uint64_t distance = static_cast<std::uint64_t>(std::max(value, least)) - least;
  return std::min<std::size_t>(distance >> shift, ranks.size() - 2);
}

std::uint32_t IdRun::Directory::narrow(std::span<const std::int64_t> wanted,
                                       std::span<std::uint32_t> starts) const {
  std::uint32_t size = 1;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const std::size_t bucket = bucket_of(wanted[i]);
    starts[i] = std::max(ranks[bucket], 1U) - 1;  // a missing id's search ends at the one before it
    size = std::max(size, ranks[bucket + 1] - starts[i]);
  }
  for (std::uint32_t& start : starts) start = std::min(start, ranks.back() - size);
  return size;
}

// Making it reads every id, so it is for large calls, once all pages are checked anyway.
const IdRun::Directory* IdRun::directory_for(std::size_t lookups) const {
  constexpr std::size_t kFewest = 1024;
  if (lookups < kFewest || size_ < kFewest || order_ || values_->from_if_checked(0) == nullptr)
    return nullptr;
  const auto no_fork = hold_off_forks();
  std::call_once(has_directory_, [&] { directory_.emplace(values_->all()); });
  return directory_->ranks.empty() ? nullptr : &*directory_;
}

// A group of binary searches in step, so that their cache misses overlap. `probe` is given each
// rank before it is asked for.
//
// A search that a damaged id misleads ends beside that id. Checking there costs more than the
// search, so a large commit leaves it out for the ids that it finds between the right neighbors.
template <class Value, class ValueAt, class Probe>
void IdRun::search(std::span<const Value> wanted, ValueAt value_at, Probe probe,
                   std::span<Vertex> positions, Lookup purpose) const {
  constexpr std::size_t kGroup = 64;
  constexpr std::size_t kMostAlwaysChecked = 256;
  const std::uint32_t ranked = rank_count();
  const auto is_in_order = [&](std::uint32_t rank) {
    return (rank == 0 || value_at(rank - 1) < value_at(rank)) &&
           (rank + 1 == ranked || value_at(rank) < value_at(rank + 1));
  };
  const Directory* const directory = text_ ? nullptr : directory_for(wanted.size());
  std::vector<std::uint32_t> doubted;
  for (std::size_t first = 0; first < wanted.size(); first += kGroup) {
    check_cancelled();
    const auto group = wanted.subspan(first, std::min(kGroup, wanted.size() - first));
    std::array<std::uint32_t, kGroup> ranks{};
    std::uint32_t size = ranked;
    if constexpr (std::is_same_v<Value, std::int64_t>) {
      if (directory != nullptr) size = directory->narrow(group, ranks);
    }
    for (std::size_t i = 0; i < group.size(); ++i) probe(ranks[i] + size / 2);
    while (size > 1) {
      const std::uint32_t half = size / 2;
      size -= half;
      for (std::size_t i = 0; i < group.size(); ++i) {
        ranks[i] += half * std::uint32_t{value_at(ranks[i] + half) <= group[i]};
        probe(ranks[i] + size / 2);
      }
    }
    for (std::size_t i = 0; i < group.size(); ++i) {
      const bool is_found = value_at(ranks[i]) == group[i];
      positions[first + i] = is_found ? position_of(ranks[i]) : kNoVertex;
      if (purpose == Lookup::kToRead ||
          (is_found && wanted.size() > kMostAlwaysChecked && is_in_order(ranks[i])))
        continue;
      doubted.push_back(ranks[i]);
      if (!is_found && ranks[i] + 1 < ranked) doubted.push_back(ranks[i] + 1);
    }
  }
  if (!doubted.empty()) check_again(doubted);
}

void IdRun::find_missing(std::span<const Id> ids, Vertex first, std::span<Vertex> indices,
                         Lookup purpose) const {
  if (rank_count() == 0) return;
  std::vector<std::size_t> asked;
  std::vector<std::int64_t> integers;
  std::vector<std::string> texts;
  asked.reserve(ids.size());
  text_ ? texts.reserve(ids.size()) : integers.reserve(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (indices[i] != kNoVertex) continue;
    const auto* text = std::get_if<std::string>(&ids[i]);
    if (text_) {
      texts.push_back(to_string(ids[i]));
    } else if (const auto value =
                   text != nullptr ? plain_integer(*text) : std::get<std::int64_t>(ids[i])) {
      integers.push_back(*value);
    } else {
      continue;
    }
    asked.push_back(i);
  }

  std::vector<Vertex> positions(asked.size());
  const auto no_probe = [](std::uint32_t /*rank*/) {};
  if (text_) {
    search<std::string>(
        texts, [&](std::uint32_t rank) { return text_at(position_of(rank)); }, no_probe, positions,
        purpose);
  } else if (const std::int64_t* all = values_ && !order_ ? values_->from_if_checked(0) : nullptr) {
    search<std::int64_t>(
        integers, [all](std::uint32_t rank) { return all[rank]; },
        [all](std::uint32_t rank) { __builtin_prefetch(all + rank); }, positions, purpose);
  } else if (values_) {
    search<std::int64_t>(
        integers, [&](std::uint32_t rank) { return (*values_)[position_of(rank)]; }, no_probe,
        positions, purpose);
  } else {
    std::ranges::transform(integers, positions.begin(), [&](std::int64_t value) {
      const auto position =
          static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(first_value_);
      return position < size_ ? static_cast<Vertex>(position) : kNoVertex;
    });
  }
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (positions[i] != kNoVertex) indices[asked[i]] = first + positions[i];
  }
}

Id IdRun::at(std::uint32_t position) const {
  if (text_) return std::string(text_at(position));
  return values_ ? (*values_)[position] : first_value_ + position;
}

}  // namespace edgeloam::storage
