#include "storage/catalog/catalog.h"

#include <utility>

#include "storage/base/fail.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

constexpr const char* kManifestKey = "manifest";

std::string partition_prefix(AdjacencyKey key) {
  return fmt::format("partition/{:08x}/{}/", key.edge_type,
                     key.direction == Direction::kOut ? "out" : "in");
}

std::string removed_prefix(std::size_t vertex_type) {
  return fmt::format("removed/{:08x}/", vertex_type);
}

}  // namespace

std::vector<records::SegmentFile> CatalogContents::segments() const {
  std::vector<records::SegmentFile> files;
  for_each_segment(*this, [&](const records::SegmentFile& segment) { files.push_back(segment); });
  return files;
}

Path CatalogContents::path_of(const records::SegmentFile& segment) const {
  return Path(manifest.folders.at(segment.folder)) / segment.name;
}

std::vector<std::string> CatalogContents::segment_paths() const {
  std::vector<std::string> paths;
  for (const records::SegmentFile& segment : segments()) paths.push_back(path_of(segment));
  return paths;
}

std::vector<Path> CatalogContents::drives() const {
  if (manifest.folders.empty()) return {};
  return {manifest.folders.begin() + 1, manifest.folders.end()};
}

KeyValues encode_catalog(const CatalogContents& contents) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  KeyValues entries;
  records::Manifest manifest = contents.manifest;
  for (std::size_t type = 0; type < manifest.vertex_types.size(); ++type) {
    const std::string removed = std::exchange(manifest.vertex_types[type].removed, {});
    for (std::size_t at = 0; at < removed.size(); at += kPieceBytes) {
      entries[fmt::format("{}{:08x}", removed_prefix(type), at / kPieceBytes)] =
          removed.substr(at, kPieceBytes);
    }
  }
  entries[kManifestKey] = encode(manifest);
  for (const auto& [key, partitions] : contents.partitions) {
    for (const records::Partition& partition : partitions)
      entries[fmt::format("{}{:08x}", partition_prefix(key), partition.first_vertex)] =
          encode(partition);
  }
  return entries;
}

CatalogContents decode_catalog(const KeyValues& entries, const Location& origin) {
  CatalogContents contents;
  records::Manifest& manifest = contents.manifest;
  if (!entries.contains(kManifestKey)) fail_damaged(origin, "it has no manifest");
  decode_into(manifest, entries.at(kManifestKey), origin);
  check_format_version(origin, manifest.format_version);

  for (std::size_t type = 0; type < manifest.vertex_types.size(); ++type) {
    for_each_with_prefix(entries, removed_prefix(type), [&](auto& /*key*/, auto& piece) {
      manifest.vertex_types[type].removed += piece;
    });
  }
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type) {
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      const AdjacencyKey key{.edge_type = type, .direction = direction};
      auto& partitions = contents.partitions[key];
      for_each_with_prefix(entries, partition_prefix(key), [&](auto& /*key*/, auto& bytes) {
        decode_into(partitions.emplace_back(), bytes, origin);
      });
    }
  }
  return contents;
}

}  // namespace edgeloam::storage
