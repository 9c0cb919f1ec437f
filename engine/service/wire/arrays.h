// Arrays as packed binary. A string that is used again keeps its memory.
#pragma once

#include <edgeloam/rows.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "engine/service/wire/edgeloam_types.h"

namespace edgeloam::service {

[[noreturn]] void fail_malformed(std::string_view what);
[[noreturn]] void fail_no_index(Index index);

/// Throws kNotFound for an index that 32 bits cannot hold.
template <class Packed, std::ranges::contiguous_range Values>
void pack(const Values& values, std::string& bytes) {
  constexpr bool kNarrows = std::is_same_v<Packed, std::uint32_t> && sizeof(values[0]) == 8;
  const std::span all(values);
  bytes.resize(all.size() * sizeof(Packed));
  char* into = bytes.data();
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto value = static_cast<Packed>(all[i]);
    std::memcpy(into + i * sizeof value, &value, sizeof value);
    if constexpr (kNarrows) bits |= all[i];
  }
  if constexpr (kNarrows) {
    if (bits >> 32 != 0)
      fail_no_index(*std::ranges::find_if(all, [](auto value) { return value >> 32 != 0; }));
  }
}

template <class Packed, std::ranges::contiguous_range Values>
std::string packed(const Values& values) {
  std::string bytes;
  pack<Packed>(values, bytes);
  return bytes;
}

template <class Packed, class Value>
void unpack(const std::string& bytes, std::vector<Value>& values) {
  if (bytes.size() % sizeof(Packed) != 0) fail_malformed("an array ends within a value");
  values.resize(bytes.size() / sizeof(Packed));
  const char* from = bytes.data();
  const std::span into(values);
  for (std::size_t i = 0; i < into.size(); ++i) {
    Packed value;
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    into[i] = value;
  }
}

template <class Packed, class Value = Packed>
std::vector<Value> unpacked(const std::string& bytes) {
  std::vector<Value> values;
  unpack<Packed>(bytes, values);
  return values;
}

inline std::vector<Index> unpacked_indices(const std::string& bytes) {
  return unpacked<std::uint32_t, Index>(bytes);
}

/// Requires values of 32 bits.
void pack_runs(std::span<const std::int64_t> values, wire::Runs& runs);
void unpack_runs(const wire::Runs& runs, std::size_t count, std::vector<std::int64_t>& values);

void pack_ids(std::span<const Id> ids, wire::Ids& packed_ids);
std::vector<Id> unpacked_ids(const wire::Ids& packed_ids);

}  // namespace edgeloam::service
