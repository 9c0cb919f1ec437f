#include "storage/catalog/table_checksums.h"

#include <cstdint>

namespace edgeloam::storage {
namespace {

// It has the kind of checksum, and then the handles of the list of meta blocks and of the index.
constexpr std::size_t kTableFooterBytes = 53;

std::size_t next_varint(const std::string& table, std::size_t& at) {
  std::size_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(table.at(at++));
    value |= std::size_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// Reads a block's handle, and returns its start and end. A checksum comes one byte after that.
std::pair<std::size_t, std::size_t> clear_checksum(std::string& table, std::size_t& at) {
  const std::size_t start = next_varint(table, at);
  const std::size_t end = start + next_varint(table, at);
  table.replace(end + 1, 4, 4, '\0');
  return {start, end};
}

}  // namespace

bool has_xxh3_checksums(std::string_view table) {
  return table.size() >= kTableFooterBytes && table[table.size() - kTableFooterBytes] == 4;
}

std::string without_checksums(std::string table) {
  std::size_t footer = table.size() - kTableFooterBytes;
  table[footer++] = 0;
  auto [at, end] = clear_checksum(table, footer);
  clear_checksum(table, footer);
  // The list ends with an offset for each of its few entries, and their number.
  for (int left = static_cast<std::uint8_t>(table.at(end - 4)); left > 0; --left) {
    next_varint(table, at);  // what its name shares with the last
    const std::size_t name_bytes = next_varint(table, at);
    next_varint(table, at);  // the handle's size
    at += name_bytes;
    clear_checksum(table, at);
  }
  return table;
}

}  // namespace edgeloam::storage
