#include "storage/text/input_stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "storage/base/fail.h"

namespace edgeloam::storage {
namespace {

constexpr unsigned kBufferBytes = 256 << 10;

gzFile open_input(const Path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    fail(ErrorCode::kBadInput, "{} is a folder: name the files in it", path.string());
  }
  gzFile file = path == "-" ? gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb")
                            : gzopen(path.c_str(), "rbe");
  if (file == nullptr) fail_errno("open", path);
  gzbuffer(file, kBufferBytes / 2);  // reads of twice the size bypass it
  return file;
}

}  // namespace

InputStream::InputStream(const Path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      gzip_(open_input(path), gzclose),
      buffer_(kBufferBytes),
      archive_(archive_read_new(), archive_read_free) {
  for (const auto enable :
       {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_format_zip_streamable,
        archive_read_support_format_tar, archive_read_support_format_raw,
        archive_read_support_format_empty}) {
    enable(archive_.get());
  }
  const auto read_gzip = [](archive* /*reader*/, void* self, const void** data) -> la_ssize_t {
    auto& stream = *static_cast<InputStream*>(self);
    *data = stream.buffer_.data();
    const int got = gzread(stream.gzip_.get(), stream.buffer_.data(), kBufferBytes);
    int status = Z_OK;
    const std::string_view message = gzerror(stream.gzip_.get(), &status);
    if (status == Z_OK) return got;
    stream.gzip_error_ = message.substr(message.rfind(": ") + 2);  // zlib puts the path first
    return -1;
  };
  if (archive_read_open(archive_.get(), this, nullptr, read_gzip, nullptr) != ARCHIVE_OK) {
    fail_to_read();
  }
  ended_ = !next_member();
}

InputStream::~InputStream() = default;

std::uint64_t InputStream::position() const { return std::max<z_off_t>(gzoffset(gzip_.get()), 0); }

bool InputStream::next_member() {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    if (status < ARCHIVE_WARN) fail_to_read();
    const char* name = archive_entry_pathname(entry);
    const bool macos_attributes =
        name != nullptr && Path(name).filename().string().starts_with("._");
    if (archive_entry_filetype(entry) == AE_IFREG && !macos_attributes) return true;
  }
}

std::size_t InputStream::read(std::span<char> into) {
  std::size_t filled = 0;
  while (!ended_ && filled < into.size()) {
    const la_ssize_t got = archive_read_data(archive_.get(), &into[filled], into.size() - filled);
    if (got < 0) fail_to_read();
    filled += got;
    ended_ = got == 0;
    if (ended_ && next_member()) {
      fail(ErrorCode::kBadInput, "{} holds several files: unpack it, and name the edge lists",
           name_);
    }
  }
  if (!gzip_error_.empty()) fail_to_read();
  return filled;
}

void InputStream::fail_to_read() const {
  const char* cause =
      gzip_error_.empty() ? archive_error_string(archive_.get()) : gzip_error_.c_str();
  fail(ErrorCode::kBadInput, "{} is truncated or damaged: {}", name_,
       cause != nullptr ? cause : "it cannot be decompressed");
}

}  // namespace edgeloam::storage
