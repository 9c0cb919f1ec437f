// What the ranks of one job send each other. They run the same build, so values travel as they lie
// in memory, each padded to 8 bytes, and are read in place.
#pragma once

#include <edgeloam/error.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>

#include "storage/runtime/scratch_vector.h"

namespace edgeloam {

/// Bytes that never change. Copies share them.
struct Message {
  std::shared_ptr<const void> owner{};
  std::span<const std::byte> bytes{};
};

class Packer {
 public:
  /// The memory may be null, for the heap.
  explicit Packer(std::shared_ptr<std::pmr::memory_resource> memory = {}, std::size_t capacity = 0)
      : buffer_(std::make_shared<Buffer>(std::move(memory))) {
    buffer_->words.reserve(divide_up(capacity, sizeof(std::uint64_t)));
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  Packer& put(const T& value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
    return *this;
  }
  template <std::ranges::contiguous_range Values>
  Packer& put_all(const Values& values) {
    std::ranges::copy(values, room<std::ranges::range_value_t<Values>>(std::size(values)).begin());
    return *this;
  }
  /// An array that the caller fills, before it puts anything else.
  template <class T>
  std::span<T> room(std::size_t count) {
    put(std::uint64_t{count});
    return {reinterpret_cast<T*>(extend(count * sizeof(T))), count};
  }

  Message message() const { return {buffer_, std::as_bytes(std::span(buffer_->words))}; }

 private:
  struct Buffer {
    explicit Buffer(std::shared_ptr<std::pmr::memory_resource> its_memory)
        : memory(std::move(its_memory)),
          words({memory ? memory.get() : std::pmr::new_delete_resource()}) {}

    std::shared_ptr<std::pmr::memory_resource> memory;
    ScratchVector<std::uint64_t> words;
  };

  std::byte* extend(std::size_t bytes) {
    ScratchVector<std::uint64_t>& words = buffer_->words;
    const std::size_t first = words.size();
    words.resize(first + divide_up(bytes, sizeof(std::uint64_t)));
    if (bytes != 0) words.back() = 0;
    return reinterpret_cast<std::byte*>(words.data() + first);
  }

  std::shared_ptr<Buffer> buffer_;
};

/// The message must outlive the arrays that it gives.
class Unpacker {
 public:
  explicit Unpacker(const Message& message) : left_(message.bytes) {}

  bool ended() const { return left_.empty(); }
  template <class T>
  T get() {
    T value;
    std::memcpy(static_cast<void*>(&value), take(1, sizeof value), sizeof value);
    return value;
  }
  template <class T>
  std::span<const T> all() {
    const auto count = get<std::uint64_t>();
    return {reinterpret_cast<const T*>(take(count, sizeof(T))), count};
  }
  std::string_view text() {
    const std::span<const char> letters = all<char>();
    return {letters.data(), letters.size()};
  }

 private:
  const std::byte* take(std::uint64_t count, std::size_t each) {
    if (count > left_.size() / each)
      throw Error(ErrorCode::kUnreachable, "a message from another rank is cut short");
    const std::byte* start = left_.data();
    left_ = left_.subspan(round_up(count * each, sizeof(std::uint64_t)));
    return start;
  }

  std::span<const std::byte> left_;
};

}  // namespace edgeloam
