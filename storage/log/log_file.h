// One copy of a snapshot's log: COMMITS, which is frames back to back and then perhaps zeros,
// and HEAD.
//
// A frame is a header and an entry. The header's checksum also covers the log's name and the
// frame's place, so a frame of another log is never taken for one of this. HEAD says how far the
// log has been synced. It is written after that and is not itself synced, so it costs little and is
// never ahead; it tells a log that has lost its end from one whose last write was torn.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/io/file.h"
#include "storage/log/log_entry.h"

namespace edgeloam::storage {

struct LogName {
  std::int64_t store_id = 0;
  std::uint64_t snapshot = 0;
  std::int64_t log_id = 0;

  bool operator==(const LogName&) const = default;
};

/// These bytes are stored.
struct FrameHeader {
  std::uint64_t entry_bytes = 0;
  std::uint32_t entry_checksum = 0;
  std::uint32_t checksum = 0;

  bool operator==(const FrameHeader&) const = default;
};

/// A place between frames.
struct LogCursor {
  void pass(const FrameHeader& header, std::uint64_t its_commit) {
    offset += sizeof header + header.entry_bytes;
    ++entries;
    commit = its_commit;
    last = header;
  }

  std::uint64_t offset = 0;
  std::uint64_t entries = 0;
  std::uint64_t commit = 0;  ///< The last one before it, which may be a sealed one.
  FrameHeader last{};        ///< Of the frame before it.
};

/// These bytes are stored, and then their CRC32C.
struct LogHead {
  LogName log;
  std::uint64_t bytes;
  std::uint64_t commit;
  /// 1 or 0: whether no copy of the log has more. It counts only in the snapshot's own.
  std::uint64_t is_final;
};

std::string encode_head(const LogName& log, const LogCursor& end, bool is_final);
/// Empty if the folder's is missing or damaged, or is being written at this very moment.
std::optional<LogHead> read_head(const Location& folder);
std::optional<LogHead> read_head(const File& file);

/// Appends the frame that belongs at `at`, and moves that past it.
void append_frame(const LogName& log, const LogEntry& entry, LogCursor& at, std::string& bytes);
/// Whether the file still has the frame that ends at the cursor.
bool has_frame_before(const File& file, const LogCursor& cursor);

/// Reads the frames that a file has below a limit.
class FrameReader {
 public:
  FrameReader(const LogName& log, const File& file, std::uint64_t limit)
      : log_(log), file_(file), limit_(limit) {}

  /// Empty, with the cursor as it was, unless a whole and sound frame is there.
  std::optional<LogEntry> read(LogCursor& at);
  /// The sound frames that lie beyond an unsound one.
  Log read_beyond(LogCursor unsound);

 private:
  std::optional<FrameHeader> header_at(std::uint64_t offset);
  std::optional<std::string_view> bytes_at(std::uint64_t offset, std::uint64_t count);

  LogName log_;
  const File& file_;
  std::uint64_t limit_;
  std::uint64_t buffer_offset_ = 0;
  std::string buffer_;
};

}  // namespace edgeloam::storage
