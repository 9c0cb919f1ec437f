// Room on disk for work that outgrows memory.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// A file with no name, so that nothing is left of it however the process ends. It lies in
/// `folder`, or in memory where that is empty.
File create_unnamed(const Location& folder);
void write_unnamed(const File& file, std::uint64_t offset, std::span<const std::byte> bytes);

/// Such a file, which is made at the first write. Safe from many threads.
class ScratchFile {
 public:
  explicit ScratchFile(Location folder) : folder_(std::move(folder)) {}

  /// Returns where the room starts.
  std::uint64_t reserve(std::uint64_t bytes) { return end_.fetch_add(bytes); }

  template <class T>
  void write(std::uint64_t offset, std::span<T> values) {
    write_bytes(offset, std::as_bytes(values));
  }
  template <class T>
  void read(std::uint64_t offset, std::span<T> into) const {
    if (!into.empty()) file_->read(offset, std::as_writable_bytes(into));
  }

 private:
  void write_bytes(std::uint64_t offset, std::span<const std::byte> bytes);

  Location folder_;
  std::atomic<std::uint64_t> end_ = 0;
  std::once_flag made_;
  std::optional<File> file_;
};

/// Writes values from an offset on, through a buffer of `step` of them.
template <class T>
class ScratchWriter {
 public:
  ScratchWriter(ScratchFile& file, std::uint64_t offset, std::size_t step)
      : file_(&file), offset_(offset), step_(step) {}

  void add(const T& value) {
    buffer_.push_back(value);
    if (buffer_.size() >= step_) flush();
  }
  void add(std::span<const T> values) {
    buffer_.insert(buffer_.end(), values.begin(), values.end());
    if (buffer_.size() >= step_) flush();
  }
  void flush() {
    file_->write(offset_, std::span(buffer_));
    offset_ += buffer_.size() * sizeof(T);
    buffer_.clear();
  }

  std::uint64_t offset() const { return offset_; }
  std::span<const T> unwritten() const { return buffer_; }

 private:
  ScratchFile* file_;
  std::uint64_t offset_;
  std::size_t step_;
  std::vector<T> buffer_;
};

/// Reads `count` values from an offset on, `step` at a time, and then those of `tail`.
template <class T>
class ScratchReader {
 public:
  ScratchReader(const ScratchFile& file, std::uint64_t offset, std::uint64_t count,
                std::size_t step, std::span<const T> tail = {})
      : file_(&file),
        offset_(offset),
        unread_(count),
        step_(std::max<std::size_t>(step, 1)),
        tail_(tail) {}

  bool ended() const { return ready_.empty() && unread_ == 0 && tail_.empty(); }

  /// At least one value and at most `most`, valid until the next call. Requires that some are left.
  std::span<const T> take(std::size_t most = SIZE_MAX) {
    if (ready_.empty()) refill();
    const std::span<const T> taken = ready_.first(std::min(most, ready_.size()));
    ready_ = ready_.subspan(taken.size());
    return taken;
  }
  T next() { return take(1).front(); }

 private:
  void refill() {
    if (unread_ == 0) return std::swap(ready_, tail_);
    buffer_.resize(std::min<std::uint64_t>(step_, unread_));
    file_->read(offset_, std::span(buffer_));
    offset_ += buffer_.size() * sizeof(T);
    unread_ -= buffer_.size();
    ready_ = buffer_;
  }

  const ScratchFile* file_;
  std::uint64_t offset_;
  std::uint64_t unread_;
  std::size_t step_;
  std::span<const T> tail_;
  std::vector<T> buffer_;
  std::span<const T> ready_;
};

/// Values to be read back in order, of which at most 1 MiB stay in memory.
template <class T>
class Spool {
 public:
  explicit Spool(const Location& folder) : file_(folder), writer_(file_, 0, kStep) {}

  void add(const T& value) { writer_.add(value); }
  void add(std::span<const T> values) { writer_.add(values); }
  std::uint64_t size() const { return writer_.offset() / sizeof(T) + writer_.unwritten().size(); }
  ScratchReader<T> reader() const {
    return {file_, 0, writer_.offset() / sizeof(T), kStep, writer_.unwritten()};
  }

 private:
  static constexpr std::size_t kStep = (1 << 20) / sizeof(T);

  ScratchFile file_;
  ScratchWriter<T> writer_;
};

}  // namespace edgeloam::storage
