// The names inside a store's folder, and the marker that makes the folder a store.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/io/file.h"

namespace edgeloam::storage {

inline constexpr int kFormatVersion = 1;

inline constexpr const char* kMarkerFile = "EDGELOAM";
/// The marker's name while the store is being created. Renaming it is what creates the store.
inline constexpr const char* kUnfinishedMarkerFile = "EDGELOAM.unfinished";
inline constexpr const char* kSegmentsFolder = "segments";
inline constexpr const char* kCatalogFolder = "catalog";
inline constexpr const char* kSnapshotsFolder = "snapshots";

std::string segment_name(std::int64_t id);
/// Empty for any other name.
std::optional<std::int64_t> segment_id(const std::string& name);

std::string marker_text();
/// Throws unless `store` is a finished store in a format that this version reads.
void check_marker(const Path& store);
void check_format_version(const Path& origin, int version);

}  // namespace edgeloam::storage
