#include "engine/service/wire/arrays.h"

#include <array>

#include "storage/base/fail.h"

namespace edgeloam::service {

void fail_malformed(std::string_view what) {
  fail(ErrorCode::kInvalidArgument, "the message is malformed: {}", what);
}

void fail_no_index(Index index) { fail(ErrorCode::kNotFound, "index {} is not a vertex", index); }

// Runs are short and uneven, so neither of these two branches on where one ends.
void pack_runs(std::span<const std::int64_t> values, wire::Runs& runs) {
  constexpr std::size_t kBlock = 1024;
  std::array<std::uint32_t, kBlock> lasts{};
  std::array<std::uint32_t, kBlock> counts{};
  runs.values.clear();
  runs.counts.clear();
  for (std::size_t first = 0, covered = 0; first < values.size(); first += kBlock) {
    const std::size_t end = std::min(first + kBlock, values.size());
    std::size_t found = 0;
    for (std::size_t i = first; i + 1 < end; ++i) {
      lasts[found] = static_cast<std::uint32_t>(i);
      found += values[i] != values[i + 1] ? 1 : 0;
    }
    lasts[found] = static_cast<std::uint32_t>(end - 1);
    found += end == values.size() || values[end - 1] != values[end] ? 1 : 0;
    for (std::size_t run = 0; run < found; ++run) {
      counts[run] = static_cast<std::uint32_t>(lasts[run] + 1 - covered);
      covered += counts[run];
      lasts[run] = static_cast<std::uint32_t>(values[lasts[run]]);
    }
    runs.values.append(reinterpret_cast<const char*>(lasts.data()), found * sizeof lasts[0]);
    runs.counts.append(reinterpret_cast<const char*>(counts.data()), found * sizeof counts[0]);
  }
}

void unpack_runs(const wire::Runs& runs, std::size_t count, std::vector<std::int64_t>& values) {
  constexpr std::size_t kStride = 10;
  values.resize(count + kStride);
  std::int64_t* next = values.data();
  std::size_t left = count;
  const std::size_t bytes = std::min(runs.values.size(), runs.counts.size());
  for (std::size_t at = 0; at + sizeof(std::uint32_t) <= bytes; at += sizeof(std::uint32_t)) {
    std::uint32_t value = 0;
    std::uint32_t length = 0;
    std::memcpy(&value, &runs.values[at], sizeof value);
    std::memcpy(&length, &runs.counts[at], sizeof length);
    if (length > left) break;
    std::fill_n(next, kStride, std::int64_t{value});
    if (length > kStride) std::fill_n(next + kStride, length - kStride, std::int64_t{value});
    next += length;
    left -= length;
  }
  if (left != 0) fail_malformed("the runs do not add up to the edges");
  values.resize(count);
}

void pack_ids(std::span<const Id> ids, wire::Ids& packed_ids) {
  std::vector<std::int64_t> integers;
  std::vector<std::int32_t> lengths;
  packed_ids.text.clear();
  for (const Id& id : ids) {
    const auto* text = std::get_if<std::string>(&id);
    lengths.push_back(text != nullptr ? static_cast<std::int32_t>(text->size()) : -1);
    text != nullptr ? (void)packed_ids.text.append(*text)
                    : integers.push_back(std::get<std::int64_t>(id));
  }
  if (integers.size() == ids.size()) lengths.clear();
  pack<std::int64_t>(integers, packed_ids.integers);
  pack<std::int32_t>(lengths, packed_ids.lengths);
}

std::vector<Id> unpacked_ids(const wire::Ids& packed_ids) {
  const auto integers = unpacked<std::int64_t>(packed_ids.integers);
  auto lengths = unpacked<std::int32_t>(packed_ids.lengths);
  if (lengths.empty()) lengths.assign(integers.size(), -1);
  std::vector<Id> ids;
  ids.reserve(lengths.size());
  auto integer = integers.begin();
  std::string_view text = packed_ids.text;
  for (const std::int32_t length : lengths) {
    if (length == -1 && integer != integers.end()) {
      ids.emplace_back(*integer++);
    } else if (length >= 0 && length <= std::ssize(text)) {
      ids.emplace_back(std::string(text.substr(0, length)));
      text.remove_prefix(length);
    } else {
      break;
    }
  }
  if (ids.size() != lengths.size() || integer != integers.end() || !text.empty())
    fail_malformed("the ids' lengths do not match their integers and text");
  return ids;
}

}  // namespace edgeloam::service
