#include "storage/import/arrays/zip_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include "storage/base/fail.h"

namespace edgeloam::storage {

ZipReader::ZipReader(const Path& path)
    : file_(File::open_to_read(path)), archive_(archive_read_new(), archive_read_free) {
  constexpr std::size_t kReadBytes = 256 << 10;
  archive_read_support_format_zip_seekable(archive_.get());
  if (archive_read_open_fd(archive_.get(), file_.descriptor(), kReadBytes) != ARCHIVE_OK)
    refuse("it does not end as a zip archive does");
}

std::optional<std::string> ZipReader::next() {
  constexpr std::uint64_t kBestDeflateRatio = 1032;
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) refuse(archive_error_string(archive_.get()));
    const char* name = archive_entry_pathname(entry);
    if (name == nullptr || archive_entry_filetype(entry) != AE_IFREG) continue;
    size_ = archive_entry_size(entry);
    if (size_ / kBestDeflateRatio > file_.size()) refuse("it declares more than it can hold");
    return name;
  }
}

std::size_t ZipReader::read(std::span<char> into) {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const la_ssize_t got = archive_read_data(archive_.get(), &into[filled], into.size() - filled);
    if (got < 0) refuse(archive_error_string(archive_.get()));
    if (got == 0) break;
    filled += got;
  }
  return filled;
}

void ZipReader::refuse(const char* cause) const {
  const std::string_view text = cause != nullptr ? cause : "it cannot be decompressed";
  fail(ErrorCode::kBadInput, "{} is truncated or damaged: {}", file_.path().string(),
       text.substr(0, text.find('\n')));
}

}  // namespace edgeloam::storage
