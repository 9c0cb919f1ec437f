// The parts of a log's entry: numbers of 64 bits, and arrays that start with their size in bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "storage/io/file.h"

namespace edgeloam::storage {

class EntryWriter {
 public:
  explicit EntryWriter(std::string& bytes) : bytes_(bytes) {}

  void number(std::uint64_t value) const {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void array(const auto& values) const {
    const std::size_t size = std::span(values).size_bytes();
    number(size);
    bytes_.append(reinterpret_cast<const char*>(values.data()), size);
  }

 private:
  std::string& bytes_;
};

class EntryReader {
 public:
  EntryReader(std::string_view bytes, const Location& origin) : left_(bytes), origin_(origin) {}

  bool ended() const { return left_.empty(); }
  std::uint64_t number() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view array() { return take(number()); }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > left_.size()) fail_damaged(origin_, "an entry is cut short");
    const std::string_view taken = left_.substr(0, count);
    left_.remove_prefix(count);
    return taken;
  }

  std::string_view left_;
  const Location& origin_;
};

}  // namespace edgeloam::storage
