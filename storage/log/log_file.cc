#include "storage/log/log_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

template <class T>
std::span<const std::byte> object_bytes(const T& object) {
  static_assert(std::has_unique_object_representations_v<T>);
  return std::as_bytes(std::span(&object, 1));
}

std::uint32_t header_checksum(const LogName& log, std::uint64_t offset, const FrameHeader& header) {
  const std::array<std::uint64_t, 3> covered{offset, header.entry_bytes, header.entry_checksum};
  return crc32c(object_bytes(covered), crc32c(object_bytes(log)));
}

}  // namespace

std::string encode_head(const LogName& log, const LogCursor& end, bool is_final) {
  const LogHead head{
      .log = log, .bytes = end.offset, .commit = end.commit, .is_final = is_final ? 1U : 0U};
  const std::uint32_t checksum = crc32c(object_bytes(head));
  return std::string(reinterpret_cast<const char*>(&head), sizeof head)
      .append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

std::optional<LogHead> read_head(const Location& folder) {
  const std::optional<File> file = File::open_if_present(folder / kHeadFile);
  return file ? read_head(*file) : std::nullopt;
}

std::optional<LogHead> read_head(const File& file) {
  LogHead head{};
  std::uint32_t checksum = 0;
  std::array<std::byte, sizeof head + sizeof checksum> bytes{};
  if (!file.try_read(0, bytes)) return std::nullopt;
  std::memcpy(&head, bytes.data(), sizeof head);
  std::memcpy(&checksum, &bytes[sizeof head], sizeof checksum);
  return checksum == crc32c(object_bytes(head)) ? std::optional(head) : std::nullopt;
}

void append_frame(const LogName& log, const LogEntry& entry, LogCursor& at, std::string& bytes) {
  FrameHeader header;
  const std::size_t start = bytes.size();
  bytes.resize(start + sizeof header);
  append_encoded(entry, bytes);
  const auto encoded = std::as_bytes(std::span(bytes)).subspan(start + sizeof header);
  header.entry_bytes = encoded.size();
  header.entry_checksum = crc32c(encoded);
  header.checksum = header_checksum(log, at.offset, header);
  std::memcpy(&bytes[start], &header, sizeof header);
  at.pass(header, entry.number);
}

bool has_frame_before(const File& file, const LogCursor& cursor) {
  FrameHeader found;
  return cursor.offset == 0 ||
         (file.try_read(cursor.offset - cursor.last.entry_bytes - sizeof found,
                        std::as_writable_bytes(std::span(&found, 1))) &&
          found == cursor.last);
}

std::optional<std::string_view> FrameReader::bytes_at(std::uint64_t offset, std::uint64_t count) {
  constexpr std::uint64_t kReadAhead = 64 << 10;
  if (offset > limit_ || count > limit_ - offset) return std::nullopt;
  if (offset < buffer_offset_ || offset + count > buffer_offset_ + buffer_.size()) {
    const auto fill = [&](std::uint64_t size) {
      buffer_.resize(size);
      if (file_.try_read(offset, std::as_writable_bytes(std::span(buffer_)))) return true;
      buffer_.clear();
      return false;
    };
    buffer_offset_ = offset;
    if (!fill(std::max(count, std::min(kReadAhead, limit_ - offset))) && !fill(count))
      return std::nullopt;
  }
  return std::string_view(buffer_).substr(offset - buffer_offset_, count);
}

std::optional<FrameHeader> FrameReader::header_at(std::uint64_t offset) {
  FrameHeader header;
  const auto bytes = bytes_at(offset, sizeof header);
  if (!bytes) return std::nullopt;
  std::memcpy(&header, bytes->data(), sizeof header);
  const bool is_sound = header.entry_bytes != 0 && header.entry_bytes >> 56 == 0 &&
                        header.checksum == header_checksum(log_, offset, header);
  return is_sound ? std::optional(header) : std::nullopt;
}

std::optional<LogEntry> FrameReader::read(LogCursor& at) {
  const std::optional<FrameHeader> header = header_at(at.offset);
  const auto bytes =
      header ? bytes_at(at.offset + sizeof(FrameHeader), header->entry_bytes) : std::nullopt;
  if (!bytes || crc32c(std::as_bytes(std::span(*bytes))) != header->entry_checksum)
    return std::nullopt;
  LogEntry entry = decode_entry(*bytes, file_.path());
  at.pass(*header, entry.number);
  return entry;
}

Log FrameReader::read_beyond(LogCursor unsound) {
  Log found;
  for (LogCursor& at = unsound; at.offset < limit_;) {
    if (std::optional<LogEntry> entry = read(at)) {
      found.push_back(std::move(*entry));
    } else {
      const std::optional<FrameHeader> header = header_at(at.offset);
      at.offset += header ? sizeof(FrameHeader) + header->entry_bytes : 1;
    }
  }
  return found;
}

}  // namespace edgeloam::storage
