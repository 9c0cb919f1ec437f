#pragma once

#include <edgeloam/types.h>

#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

namespace edgeloam::storage {

/// A CRC-64 of values, which tells graphs and commits apart. It is no defence against forgery.
class Digest {
 public:
  explicit Digest(std::uint64_t so_far = 0) : value_(so_far) {}

  /// With their number. The values must have no padding.
  template <std::ranges::contiguous_range Values>
  void add_all(const Values& values) {
    static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>);
    add_number(std::ranges::size(values));
    add_bytes(std::as_bytes(std::span(values)));
  }
  void add_number(std::uint64_t number) { add_bytes(std::as_bytes(std::span(&number, 1))); }
  void add_id(const Id& id);

  std::uint64_t value() const { return value_; }

 private:
  void add_bytes(std::span<const std::byte> bytes);

  std::uint64_t value_;
};

}  // namespace edgeloam::storage
