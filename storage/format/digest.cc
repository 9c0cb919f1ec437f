#include "storage/format/digest.h"

#include <isa-l/crc64.h>

namespace edgeloam::storage {

void Digest::add_bytes(std::span<const std::byte> bytes) {
  value_ =
      crc64_ecma_refl(value_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

void Digest::add_id(const Id& id) {
  const auto* text = std::get_if<std::string>(&id);
  text != nullptr ? add_all(*text) : add_number(std::get<std::int64_t>(id));
}

}  // namespace edgeloam::storage
