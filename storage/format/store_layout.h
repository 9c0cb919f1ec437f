// The names inside a store's folder, and the marker that makes the folder a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/io/file.h"

namespace edgeloam::storage {

namespace records {
class Manifest;
}

inline constexpr int kFormatVersion = 1;

inline constexpr const char* kMarkerFile = "EDGELOAM";
/// The marker's name while the store is being created. Renaming it is what creates the store.
inline constexpr const char* kUnfinishedMarkerFile = "EDGELOAM.unfinished";
inline constexpr const char* kSegmentsFolder = "segments";
inline constexpr const char* kCatalogFolder = "catalog";
inline constexpr const char* kSnapshotsFolder = "snapshots";
/// Lists the drives while the store is being created, for whoever clears up after a kill.
inline constexpr const char* kUnfinishedDrivesFile = "DRIVES.unfinished";
/// How the name of a store's subfolder on a drive starts, and the file there that says whose it is.
inline constexpr const char* kDrivePrefix = "edgeloam-";
inline constexpr const char* kOwnerFile = "OWNER";

/// An entry of Manifest.folders; by default the store's own.
struct SegmentFolder {
  int index = 0;
  Path path = kSegmentsFolder;
};

/// `drive` counts round the store's drives. A store with none has only its own folder.
SegmentFolder drive_folder(const records::Manifest& manifest, std::size_t drive);

std::string segment_name(std::int64_t id);
/// Empty for any other name.
std::optional<std::int64_t> segment_id(const std::string& name);

std::string marker_text();
/// Throws unless `store` is a finished store in a format that this version reads.
void check_marker(const Path& store);
void check_format_version(const Path& origin, int version);

}  // namespace edgeloam::storage
