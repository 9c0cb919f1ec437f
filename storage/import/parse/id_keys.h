#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <mutex>
#include <string_view>
#include <vector>

namespace edgeloam::storage {

/// Stands for an id until all ids are known and can be numbered in sorted order.
using IdKey = std::uint32_t;

/// Gives each id a key. A small integer is its own, so the common file costs no lookup, and an
/// edge is 8 bytes whatever its ids. Every other id is interned. Safe from many threads.
class IdKeys {
 public:
  static constexpr IdKey kFirstInterned = IdKey{1} << 28;

  static bool is_small(std::int64_t id) { return id >= 0 && id < kFirstInterned; }

  /// Requires an id that is no small plain integer.
  IdKey intern(std::string_view id);

  std::uint64_t memory_bytes() const { return memory_bytes_; }

  /// The interned ids, by key less kFirstInterned. Requires that no thread is interning.
  std::vector<std::string_view> interned() const;

 private:
  struct Slot {
    std::string_view id;
    std::uint32_t hash = 0;
    IdKey key = 0;  // 0 in a free slot
  };
  struct alignas(64) Shard {
    Slot& slot_for(std::string_view id, std::uint32_t hash);
    void grow();

    std::mutex mutex;
    std::vector<Slot> slots = std::vector<Slot>(16);
    std::size_t used = 0;
    std::pmr::monotonic_buffer_resource text;
  };

  std::array<Shard, 64> shards_;
  std::atomic<std::uint64_t> next_key_ = kFirstInterned;
  std::atomic<std::uint64_t> memory_bytes_ = 0;
};

}  // namespace edgeloam::storage
