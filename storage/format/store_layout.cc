#include "storage/format/store_layout.h"

#include <charconv>
#include <string_view>

#include "storage/base/fail.h"
#include "storage/format/records_types.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kMarkerPrefix = "Edgeloam store, format ";
constexpr std::size_t kSnapshotDigits = 12;

}  // namespace

std::size_t drive_count(const records::Manifest& manifest) {
  return manifest.folders.empty() ? 0 : manifest.folders.size() - 1;
}

std::optional<unsigned> drive_of(const records::SegmentFile& segment) {
  if (segment.folder == 0) return std::nullopt;
  return static_cast<unsigned>(segment.folder - 1);
}

SegmentFolder drive_folder(const records::Manifest& manifest, std::size_t drive) {
  const std::size_t drives = drive_count(manifest);
  if (drives == 0) return {};
  const std::size_t index = 1 + drive % drives;
  return {.index = static_cast<int>(index), .path = manifest.folders[index]};
}

std::string segment_name(std::int64_t id) { return fmt::format("{:08}.seg", id); }

std::optional<std::int64_t> segment_id(const std::string& name) {
  std::int64_t id = 0;
  std::from_chars(name.data(), name.data() + name.size(), id);
  return name == segment_name(id) ? std::optional(id) : std::nullopt;
}

Location snapshot_folder(const Location& store, std::uint64_t number) {
  return store / kSnapshotsFolder / fmt::format("{:0{}}", number, kSnapshotDigits);
}

std::vector<std::uint64_t> list_snapshots(const Location& store) {
  std::vector<std::uint64_t> numbers;
  if (!path_exists(store / kSnapshotsFolder)) return numbers;
  for (const std::string& name : list_folder(store / kSnapshotsFolder)) {
    if (name.size() == kSnapshotDigits && name.find_first_not_of("0123456789") == std::string::npos)
      numbers.push_back(std::stoull(name));
  }
  return numbers;
}

std::string marker_text(int version) { return fmt::format("{}{}\n", kMarkerPrefix, version); }

void require_marker(const Location& store) {
  if (path_exists(store / kMarkerFile)) return;
  if (!path_exists(store)) {
    fail(ErrorCode::kNotFound, "there is no store at {}: no such folder{}", store.string(),
         store.path().filename().string().find(':') != std::string::npos
             ? "; a server's address is HOST:PORT, which the library takes in connect()"
             : "");
  }
  fail(ErrorCode::kNotFound, "{} is not an Edgeloam store: {}", store.string(),
       !is_folder(store) ? "it is a file; import it first"
       : path_exists(store / "0" / kMarkerFile)
           ? "it holds shards, which the ranks of a job open together"
       : path_exists(store / kUnfinishedMarkerFile) ? "its creation has not finished"
                                                    : "it has no EDGELOAM file");
}

int read_marker(const File& marker) {
  const std::string text = marker.read_all();
  int version = 0;
  if (text.starts_with(kMarkerPrefix)) {
    std::from_chars(&text[kMarkerPrefix.size()], text.data() + text.size(), version);
  }
  check_format_version(marker.path(), version);
  if (version < 1 || text != marker_text(version))
    fail_damaged(marker.path(), "it does not name a format");
  return version;
}

void check_format_version(const Location& origin, int version) {
  if (version > kFormatVersion) {
    fail(ErrorCode::kNewerFormat,
         "{} declares format version {}, and this Edgeloam reads up to version {}: upgrade it",
         origin.string(), version, kFormatVersion);
  }
}

}  // namespace edgeloam::storage
