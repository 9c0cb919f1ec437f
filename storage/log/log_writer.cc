#include "storage/log/log_writer.h"

#include <array>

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
  return at;
}

bool is_zero_at(const File& file, std::uint64_t offset) {
  FrameHeader header;
  const auto bytes = std::as_writable_bytes(std::span(&header, 1));
  return !file.try_read(offset, bytes) || header == FrameHeader();
}

[[noreturn]] void fail_taken_away(const Location& file) {
  fail(ErrorCode::kNotFound,
       "{} was removed, replaced or damaged under its writer: open the store again", file.string());
}

}  // namespace

LogCursor write_log(const Location& folder, const LogName& log, std::uint64_t sealed_commit,
                    std::span<const LogEntry> entries) {
  FileSystem& files = FileSystem::current();
  const File file = files.create(folder / kLogFile);
  const LogCursor end = write_frames(file, log, {.commit = sealed_commit}, entries);
  files.sync(file);
  files.write_synced(folder / kHeadFile, encode_head(log, end, /*is_final=*/true));
  return end;
}

LogWriter::LogWriter(const Location& folder, const LogName& log, const LogCursor& end,
                     bool keeps_room)
    : location_(folder / kLogFile),
      log_(log),
      frames_(location_),
      identity_(frames_.file().status()),
      head_(FileSystem::current().open_to_overwrite(folder / kHeadFile)),
      end_(end),
      keeps_room_(keeps_room),
      is_final_(read_head(head_).value_or(LogHead{}).is_final != 0) {
  if (!frames_.try_lock({.start = end_.offset, .count = kWholeFile - end_.offset}))
    fail(ErrorCode::kBusy, "another process has locked {}", location_.string());
  cut_to_end();
  note_end();
}

LogWriter::~LogWriter() {
  try {
    if (has_failed_frames_) settle();
    if (size_ == end_.offset) return;
    check_in_place();
    FileSystem::current().truncate(frames_.file(), end_.offset);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed commit may then appear, whole
  }
}

void LogWriter::cut_to_end() {
  FileSystem& files = FileSystem::current();
  if (frames_.file().size() > end_.offset) files.truncate(frames_.file(), end_.offset);
  size_ = end_.offset;
  files.sync(frames_.file());
  has_failed_frames_ = false;
}

// A sync that leaves the file's size alone needs no entry in the file system's journal.
void LogWriter::make_room_after(std::uint64_t end) {
  static constexpr std::array<std::byte, 32 << 10> kZeros{};
  if (end <= size_) return;
  size_ = end;
  if (!keeps_room_ || end - end_.offset > kZeros.size() / 8) return;
  FileSystem::current().write(frames_.file(), end, kZeros);
  size_ += kZeros.size();
}

void LogWriter::settle() {
  check_in_place();
  if (has_failed_frames_) cut_to_end();
  if (is_head_behind_) note_end();
}

void LogWriter::write_head() const {
  const std::string head = encode_head(log_, end_, is_final_);
  FileSystem::current().write(head_, 0, std::as_bytes(std::span(head)));
}

void LogWriter::mark_final() {
  if (is_final_) return;
  check_in_place();
  is_final_ = true;
  is_durably_open_ = false;
  write_head();
}

void LogWriter::mark_open() {
  if (is_durably_open_) return;
  check_in_place();
  is_final_ = false;
  write_head();
  FileSystem::current().sync(head_);
  is_durably_open_ = true;
}

void LogWriter::note_end() {
  try {
    write_head();
    is_head_behind_ = false;
  } catch (const Error&) {
    is_head_behind_ = true;  // the frames are durable all the same
  }
}

void LogWriter::check_name() const {
  if (!leads_to(location_, identity_)) fail_taken_away(location_);
}

void LogWriter::check_in_place() const {
  check_name();
  const std::uint64_t size = frames_.file().size();
  // An empty log has nothing but its HEAD to tell it from another that was copied over it.
  const std::optional<LogHead> head = end_.offset == 0 ? read_head(head_) : std::nullopt;
  const bool ends_as_it_did = has_failed_frames_ ? size >= end_.offset : size == size_;
  if (!ends_as_it_did || !has_frame_before(frames_.file(), end_) || (head && head->log != log_) ||
      (!has_failed_frames_ && size_ > end_.offset && !is_zero_at(frames_.file(), end_.offset)))
    fail_taken_away(location_);
}

void LogWriter::append(std::span<const LogEntry> entries) {
  settle();
  try {
    has_failed_frames_ = true;
    const LogCursor end = write_frames(frames_.file(), log_, end_, entries);
    make_room_after(end.offset);
    FileSystem::current().sync(frames_.file());
    check_name();
    frames_.unlock({.start = 0, .count = end.offset});
    end_ = end;
    has_failed_frames_ = is_final_ = false;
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
