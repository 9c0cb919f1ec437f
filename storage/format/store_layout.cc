#include "storage/format/store_layout.h"

#include <charconv>
#include <string_view>

#include "storage/base/fail.h"
#include "storage/format/records_types.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kMarkerPrefix = "Edgeloam store, format ";

}  // namespace

SegmentFolder drive_folder(const records::Manifest& manifest, std::size_t drive) {
  if (manifest.folders.size() <= 1) return {};
  const std::size_t index = 1 + drive % (manifest.folders.size() - 1);
  return {.index = static_cast<int>(index), .path = manifest.folders[index]};
}

std::string segment_name(std::int64_t id) { return fmt::format("{:08}.seg", id); }

std::optional<std::int64_t> segment_id(const std::string& name) {
  std::int64_t id = 0;
  std::from_chars(name.data(), name.data() + name.size(), id);
  return name == segment_name(id) ? std::optional(id) : std::nullopt;
}

std::string marker_text() { return fmt::format("{}{}\n", kMarkerPrefix, kFormatVersion); }

void check_marker(const Path& store) {
  if (!path_exists(store)) {
    fail(ErrorCode::kNotFound, "there is no store at {}: no such folder{}", store.string(),
         store.filename().string().find(':') != std::string::npos
             ? "; a server's address is for connect()"
             : "");
  }
  const Path marker = store / kMarkerFile;
  if (!path_exists(marker)) {
    fail(ErrorCode::kNotFound, "{} is not an Edgeloam store: {}", store.string(),
         !std::filesystem::is_directory(store)        ? "it is a file; import it first"
         : path_exists(store / kUnfinishedMarkerFile) ? "its creation has not finished"
                                                      : "it has no EDGELOAM file");
  }
  const std::string text = File::open_to_read(marker).read_all();
  int version = 0;
  if (text.starts_with(kMarkerPrefix)) {
    std::from_chars(&text[kMarkerPrefix.size()], text.data() + text.size(), version);
  }
  check_format_version(marker, version);
  if (text != marker_text()) fail_damaged(marker, "it does not name a format");
}

void check_format_version(const Path& origin, int version) {
  if (version > kFormatVersion) {
    fail(ErrorCode::kNewerFormat,
         "{} declares format version {}, and this Edgeloam reads up to version {}: upgrade it",
         origin.string(), version, kFormatVersion);
  }
}

}  // namespace edgeloam::storage
