#include "storage/log/log_writer.h"

#include "storage/base/fail.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

LogCursor write_frames(const File& file, const LogName& log, LogCursor at,
                       std::span<const LogEntry> entries) {
  constexpr std::size_t kWriteAtOnce = 1 << 20;
  std::string bytes;
  for (const LogEntry& entry : entries) {
    append_frame(log, entry, at, bytes);
    if (bytes.size() < kWriteAtOnce && &entry != &entries.back()) continue;
    FileSystem::current().write(file, at.offset - bytes.size(), std::as_bytes(std::span(bytes)));
    bytes.clear();
  }
  FileSystem::current().sync(file);
  return at;
}

[[noreturn]] void fail_taken_away(const Location& file) {
  fail(ErrorCode::kNotFound,
       "{} was removed, replaced or damaged under its writer: open the store again", file.string());
}

}  // namespace

LogCursor write_log(const Location& folder, const LogName& log, std::uint64_t sealed_commit,
                    std::span<const LogEntry> entries) {
  FileSystem& files = FileSystem::current();
  const LogCursor end =
      write_frames(files.create(folder / kLogFile), log, {.commit = sealed_commit}, entries);
  files.write_synced(folder / kHeadFile, encode_head(log, end));
  return end;
}

LogWriter::LogWriter(const Location& folder, const LogName& log, const LogCursor& end)
    : location_(folder / kLogFile),
      log_(log),
      frames_(location_),
      head_(FileSystem::current().open_to_overwrite(folder / kHeadFile)),
      end_(end) {
  if (!frames_.try_lock({.start = end_.offset, .count = kWholeFile - end_.offset}))
    fail(ErrorCode::kBusy, "another process has locked {}", location_.string());
  cut_to_end();
  note_end();
}

LogWriter::~LogWriter() {
  try {
    if (has_failed_frames_) settle();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit may then appear, whole
  }
}

void LogWriter::cut_to_end() {
  FileSystem& files = FileSystem::current();
  if (frames_.file().size() > end_.offset) files.truncate(frames_.file(), end_.offset);
  files.sync(frames_.file());
  has_failed_frames_ = false;
}

void LogWriter::settle() {
  check_in_place();
  if (has_failed_frames_) cut_to_end();
  if (is_head_behind_) note_end();
}

void LogWriter::note_end() {
  const std::string head = encode_head(log_, end_);
  try {
    FileSystem::current().write(head_, 0, std::as_bytes(std::span(head)));
    is_head_behind_ = false;
  } catch (const Error&) {
    is_head_behind_ = true;  // the frames are durable all the same
  }
}

void LogWriter::check_name() const {
  if (!frames_.file().is_at(location_)) fail_taken_away(location_);
}

void LogWriter::check_in_place() const {
  check_name();
  const std::uint64_t size = frames_.file().size();
  // An empty log has nothing but its HEAD to tell it from another that was copied over it.
  const std::optional<LogHead> head = end_.offset == 0 ? read_head(head_) : std::nullopt;
  if (size < end_.offset || (size > end_.offset && !has_failed_frames_) ||
      !has_frame_before(frames_.file(), end_) || (head && head->log != log_))
    fail_taken_away(location_);
}

void LogWriter::append(std::span<const LogEntry> entries) {
  settle();
  try {
    has_failed_frames_ = true;
    const LogCursor end = write_frames(frames_.file(), log_, end_, entries);
    check_name();
    frames_.unlock({.start = 0, .count = end.offset});
    end_ = end;
    has_failed_frames_ = false;
  } catch (...) {
    try {
      cut_to_end();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call tries again
    }
    throw;
  }
  note_end();
}

}  // namespace edgeloam::storage
