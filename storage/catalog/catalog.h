// The catalog: Thrift records, under RocksDB's keys, that say which sealed files make up the graph.
#pragma once

#include <edgeloam/types.h>

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "storage/catalog/rocksdb_image.h"
#include "storage/format/records_types.h"
#include "storage/io/location.h"

namespace edgeloam::storage {

struct AdjacencyKey {
  int edge_type;
  Direction direction;

  auto operator<=>(const AdjacencyKey&) const = default;
};

struct CatalogContents {
  std::vector<records::SegmentFile> segments() const;
  /// Calls visit(segment) for each, which may change it.
  template <class Contents, class Visit>
  static void for_each_segment(Contents& contents, Visit visit);
  /// To be joined to the store's folder.
  Path path_of(const records::SegmentFile& segment) const;
  std::vector<std::string> segment_paths() const;
  /// The store's subfolder in each folder that the user gave, to be joined likewise.
  std::vector<Path> drives() const;

  records::Manifest manifest;
  /// The chunk index, in vertex order.
  std::map<AdjacencyKey, std::vector<records::Partition>> partitions;
};

inline std::int64_t count_edges(const std::vector<records::Partition>& partitions) {
  std::int64_t edges = 0;
  for (const records::Partition& partition : partitions) {
    for (const records::Chunk& chunk : partition.chunks) edges += chunk.edges;
  }
  return edges;
}

KeyValues encode_catalog(const CatalogContents& contents);
/// Of any format so far. `origin` is what an error names.
CatalogContents decode_catalog(const KeyValues& entries, const Location& origin);

/// Calls visit(key, value) for each key that starts so, in order.
template <class Visit>
void for_each_with_prefix(const KeyValues& entries, const std::string& prefix, Visit visit) {
  for (auto entry = entries.lower_bound(prefix);
       entry != entries.end() && entry->first.starts_with(prefix); ++entry)
    visit(entry->first, entry->second);
}

template <class Contents, class Visit>
void CatalogContents::for_each_segment(Contents& contents, Visit visit) {
  for (auto& type : contents.manifest.vertex_types) {
    for (auto& run : type.id_runs) {
      if (run.__isset.segment) visit(run.segment);
    }
  }
  for (auto& [key, list] : contents.partitions) {
    for (auto& partition : list) visit(partition.segment);
  }
  for (auto& column : contents.manifest.columns) {
    for (auto& segment : column.segments) visit(segment);
    if (column.__isset.patch) visit(column.patch.segment);
    for (auto& run : column.words) {
      if (run.__isset.segment) visit(run.segment);
    }
  }
}

}  // namespace edgeloam::storage
