// The catalog: a RocksDB of Thrift records that say which sealed files make up the graph.
#pragma once

#include <edgeloam/types.h>

#include <compare>
#include <map>
#include <memory>
#include <vector>

#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace rocksdb {
class DB;
}

namespace edgeloam::storage {

struct AdjacencyKey {
  int edge_type;
  Direction direction;

  auto operator<=>(const AdjacencyKey&) const = default;
};

struct CatalogContents {
  records::Manifest manifest;
  /// The chunk index, in vertex order.
  std::map<AdjacencyKey, std::vector<records::Partition>> partitions;
};

/// Loads a published checkpoint, and changes nothing in it.
CatalogContents read_checkpoint(const Path& folder);

/// The live catalog. Only the holder of the store's lock opens it: beside a writer, RocksDB's
/// read-only modes lose keys.
class Catalog {
 public:
  static Catalog create(const Path& folder);
  ~Catalog();

  /// Atomic, and durable on return.
  void put(const CatalogContents& contents);

  /// Makes the new `folder` a RocksDB of its own with the present contents.
  void checkpoint(const Path& folder);

 private:
  Catalog(Path folder, std::unique_ptr<rocksdb::DB> db);

  Path folder_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace edgeloam::storage
