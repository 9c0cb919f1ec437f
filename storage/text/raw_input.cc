#include "storage/text/raw_input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <new>
#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr std::size_t kBufferBytes = 256 << 10;

File open_input(const Path& path) {
  if (path == "-") return File::standard_input();
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    fail(ErrorCode::kBadInput, "{} is a folder: name the files in it", path.string());
  }
  return File::open_to_read(path);
}

}  // namespace

RawInput::RawInput(const Path& path, std::function<void()> while_idle)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(open_input(path)),
      while_idle_(std::move(while_idle)),
      buffer_(kBufferBytes) {
  fcntl(file_.descriptor(), F_SETPIPE_SZ, 1 << 20);  // so that a pipe's writer waits less often
  refill();
  if (unread_.size() < 2 || unread_[0] != 0x1F || unread_[1] != 0x8B) return;
  inflated_.resize(kBufferBytes);
  gzip_ = std::make_unique<z_stream>();
  if (inflateInit2(gzip_.get(), MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
}

RawInput::~RawInput() {
  if (gzip_) inflateEnd(gzip_.get());
}

void RawInput::refill() {
  constexpr int kIdleMilliseconds = 100;
  std::size_t size = 0;
  while (size < buffer_.size()) {
    pollfd input{.fd = file_.descriptor(), .events = POLLIN, .revents = 0};
    if (poll(&input, 1, kIdleMilliseconds) <= 0) {
      if (while_idle_) while_idle_();
      continue;
    }
    const ssize_t got = read(file_.descriptor(), &buffer_[size], buffer_.size() - size);
    if (got == 0) break;
    if (got < 0 && errno != EINTR && errno != EAGAIN) fail_errno("read", Path(name_));
    if (got > 0) size += got;
    if (got > 0 && size < buffer_.size() && while_idle_) while_idle_();
  }
  position_ += size;
  ended_ = size < buffer_.size();
  unread_ = {buffer_.data(), size};
}

std::span<const unsigned char> RawInput::next() {
  while (true) {
    if (unread_.empty() && !ended_) refill();
    if (!gzip_) return std::exchange(unread_, {});
    if (unread_.empty() && !inside_member_) return {};
    if (const auto bytes = inflate_some(); !bytes.empty()) return bytes;
  }
}

std::span<const unsigned char> RawInput::inflate_some() {
  if (!inside_member_) {
    while (!unread_.empty() && unread_.front() == 0) unread_ = unread_.subspan(1);  // padding
    if (unread_.empty()) return {};
    inflateReset(gzip_.get());
  }
  gzip_->next_in = unread_.data();
  gzip_->avail_in = static_cast<uInt>(unread_.size());
  gzip_->next_out = inflated_.data();
  gzip_->avail_out = static_cast<uInt>(inflated_.size());
  const int status = inflate(gzip_.get(), Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END) {
    fail_damaged(gzip_->msg != nullptr ? gzip_->msg : "it ends in the middle of its data");
  }
  inside_member_ = status == Z_OK;
  unread_ = unread_.last(gzip_->avail_in);
  return std::span(inflated_).first(inflated_.size() - gzip_->avail_out);
}

void RawInput::fail_damaged(std::string_view cause) const {
  fail(ErrorCode::kBadInput, "{} is truncated or damaged: {}", name_, cause);
}

}  // namespace edgeloam::storage
