// The names inside a store's folder, and the marker that makes the folder a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/io/file.h"

namespace edgeloam::storage {

namespace records {
class Manifest;
class SegmentFile;
}  // namespace records

inline constexpr int kFormatVersion = 2;

inline constexpr const char* kMarkerFile = "EDGELOAM";
/// The marker's name while the store is being created. Renaming it is what creates the store.
inline constexpr const char* kUnfinishedMarkerFile = "EDGELOAM.unfinished";
inline constexpr const char* kSegmentsFolder = "segments";
inline constexpr const char* kCatalogFolder = "catalog";
inline constexpr const char* kSnapshotsFolder = "snapshots";
/// Where the next snapshot and the next catalog are written, and where old ones go to be removed.
inline constexpr const char* kNextSnapshotFolder = "snapshots/next";
inline constexpr const char* kNextCatalogFolder = "snapshots/next-catalog";
inline constexpr const char* kTrashFolder = "snapshots/trash";
/// The files of the catalog and of each snapshot, besides RocksDB's.
inline constexpr const char* kSealFile = "SEAL";
inline constexpr const char* kRequestsFile = "REQUESTS";
inline constexpr const char* kLogFile = "COMMITS";
inline constexpr const char* kHeadFile = "HEAD";
/// On a shard, while a commit is not known to be on all.
inline constexpr const char* kUndecidedFile = "UNDECIDED";
/// Lists the drives while the store is being created, for whoever clears up after a kill.
inline constexpr const char* kUnfinishedDrivesFile = "DRIVES.unfinished";
/// How the name of a store's subfolder on a drive starts, and the file there that says whose it is.
inline constexpr const char* kDrivePrefix = "edgeloam-";
inline constexpr const char* kOwnerFile = "OWNER";
inline constexpr const char* kDriveLockFile = "LOCK";

/// An entry of Manifest.folders; by default the store's own.
struct SegmentFolder {
  int index = 0;
  Path path = kSegmentsFolder;
};

std::size_t drive_count(const records::Manifest& manifest);
/// Empty for a segment in the store's own folder.
std::optional<unsigned> drive_of(const records::SegmentFile& segment);
/// `drive` counts round the store's drives. A store with none has only its own folder.
SegmentFolder drive_folder(const records::Manifest& manifest, std::size_t drive);

std::string segment_name(std::int64_t id);
/// Empty for any other name.
std::optional<std::int64_t> segment_id(const std::string& name);

Location snapshot_folder(const Location& store, std::uint64_t number);
/// Oldest first.
std::vector<std::uint64_t> list_snapshots(const Location& store);

std::string marker_text(int version = kFormatVersion);
/// Throws kNotFound, with what is there instead, unless `store` is a folder with a marker.
void require_marker(const Location& store);
/// The format that it names. Throws unless this version reads that.
int read_marker(const File& marker);
void check_format_version(const Location& origin, int version);

}  // namespace edgeloam::storage
