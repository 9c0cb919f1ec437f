#include "storage/text/input_stream.h"

#include <archive.h>
#include <archive_entry.h>

#include <utility>

#include "storage/base/fail.h"

namespace edgeloam::storage {

std::optional<TableFormat> table_format(std::string_view start) {
  if (start.find('\0') == std::string_view::npos) return std::nullopt;  // an id may be PAR1
  if (start.starts_with("PAR1")) return TableFormat::kParquet;
  if (start.starts_with("ARROW1")) return TableFormat::kArrowFile;
  if (start.starts_with("\xFF\xFF\xFF\xFF")) return TableFormat::kArrowStream;
  return std::nullopt;
}

InputStream::InputStream(const Path& path, std::function<void()> while_idle)
    : raw_(path, std::move(while_idle)), archive_(archive_read_new(), archive_read_free) {
  for (const auto enable :
       {archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd, archive_read_support_format_zip_streamable,
        archive_read_support_format_tar, archive_read_support_format_raw,
        archive_read_support_format_empty}) {
    enable(archive_.get());
  }
  const auto read_raw = [](archive* /*reader*/, void* self, const void** data) -> la_ssize_t {
    auto& stream = *static_cast<InputStream*>(self);
    try {
      const auto bytes = stream.raw_.next();
      *data = bytes.data();
      stream.raw_bytes_ += std::ssize(bytes);
      return std::ssize(bytes);
    } catch (...) {
      stream.raw_error_ = std::current_exception();
      return -1;
    }
  };
  if (archive_read_open(archive_.get(), this, nullptr, read_raw, nullptr) != ARCHIVE_OK) {
    fail_to_read();
  }
  ended_ = !next_member();
  if (raw_error_) fail_to_read();
}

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
    if (ended_) check_end();
  }
  if (raw_error_) fail_to_read();
  return filled;
}

void InputStream::check_end() {
  if (next_member()) {
    fail(ErrorCode::kBadInput,
         "{} holds several files: unpack it and name the edge lists, or save a spreadsheet as CSV",
         name());
  }
  // bzip2's reader stops quietly before a member whose start is damaged.
  const bool left_over = archive_filter_bytes(archive_.get(), -1) < raw_bytes_;
  if (left_over && archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) {
    raw_.fail_damaged("its last part cannot be decompressed");
  }
  while (!raw_.next().empty()) {  // an archive's padding, and then gzip's checksum
  }
}

void InputStream::fail_to_read() const {
  if (raw_error_) std::rethrow_exception(raw_error_);
  const char* cause = archive_error_string(archive_.get());
  raw_.fail_damaged(cause != nullptr ? cause : "it cannot be decompressed");
}

}  // namespace edgeloam::storage
