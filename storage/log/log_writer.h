#pragma once

#include <span>

#include "storage/io/lock_file.h"
#include "storage/log/log_file.h"

namespace edgeloam::storage {

/// Writes a whole copy of a log into a new folder, durably but for the names, and returns its end.
LogCursor write_log(const Location& folder, const LogName& log, std::uint64_t sealed_commit,
                    std::span<const LogEntry> entries);

/// Appends to one copy of a log. It keeps all that lies past the acknowledged end locked, so a
/// reader on any host learns that end from the lock, and takes no frame that may yet fail. After a
/// crash there is no lock, and every whole frame counts.
class LogWriter {
 public:
  /// Cuts off what lies past `end`, and makes the rest durable. With `keeps_room`, zeros follow the
  /// frames until it is closed.
  LogWriter(const Location& folder, const LogName& log, const LogCursor& end, bool keeps_room);
  LogWriter(const LogWriter&) = delete;
  LogWriter& operator=(const LogWriter&) = delete;
  ~LogWriter();

  /// Durable on return. If it throws, the entries are out of the log again, or else are taken out
  /// by the next call.
  void append(std::span<const LogEntry> entries);
  /// Does what a failing drive has kept an earlier call from finishing.
  void settle();
  const LogCursor& end() const { return end_; }

  /// Says in HEAD that no copy has more, so that the other may be lost and nothing with it.
  void mark_final();
  /// Takes that back, durably. It must come before the other copy grows.
  void mark_open();

  /// As after `cp -al`, where a frame would go into both stores.
  bool is_hard_linked() const { return frames_.file().link_count() > 1; }
  /// Throws kNotFound unless the file is where it was.
  void check_name() const;
  /// The same, and unless it ends as this writer left it.
  void check_in_place() const;

 private:
  void cut_to_end();
  void make_room_after(std::uint64_t end);
  void write_head() const;
  void note_end();

  Location location_;
  LogName log_;
  LockFile frames_;
  struct stat identity_;  // of that file
  File head_;
  LogCursor end_;
  bool keeps_room_;
  std::uint64_t size_ = 0;  // of the file
  bool has_failed_frames_ = false;
  bool is_head_behind_ = false;
  bool is_final_;
  bool is_durably_open_ = false;
};

}  // namespace edgeloam::storage
