#include "storage/format/page.h"

#include <isa-l/crc.h>

#include <algorithm>

namespace edgeloam::storage {

std::uint32_t crc32c(std::span<const std::byte> bytes, std::uint32_t before) {
  std::uint32_t state = ~before;
  while (!bytes.empty()) {
    const std::size_t step = std::min(bytes.size(), std::size_t{1} << 30);  // ISA-L takes an int
    auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
    state = crc32_iscsi(data, static_cast<int>(step), state);
    bytes = bytes.subspan(step);
  }
  return ~state;
}

}  // namespace edgeloam::storage
