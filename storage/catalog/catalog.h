// The catalog: a RocksDB of Thrift records that say which sealed files make up the graph.
#pragma once

#include <edgeloam/types.h>

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/format/commit.h"
#include "storage/format/records_types.h"
#include "storage/io/file.h"

namespace rocksdb {
class DB;
class WriteBatch;
}  // namespace rocksdb

namespace edgeloam::storage {

struct AdjacencyKey {
  int edge_type;
  Direction direction;

  auto operator<=>(const AdjacencyKey&) const = default;
};

struct CatalogContents {
  std::uint64_t last_commit() const { return manifest.sealed_commit + commits.size(); }
  std::vector<records::SegmentFile> segments() const;
  /// To be joined to the store's folder.
  Path path_of(const records::SegmentFile& segment) const;
  std::vector<std::string> segment_paths() const;
  /// The store's subfolder in each folder that the user gave, to be joined likewise.
  std::vector<Path> drives() const;

  records::Manifest manifest;
  /// The chunk index, in vertex order.
  std::map<AdjacencyKey, std::vector<records::Partition>> partitions;
  /// Those after the manifest's sealed_commit.
  Commits commits{};
};

/// What makes a commit that is sent twice apply once.
struct Request {
  std::string id{};  ///< Empty for none.
  std::uint64_t digest = 0;
};

/// Loads a RocksDB that nobody is writing, and changes nothing in it.
CatalogContents read_catalog(const Path& folder);

/// A catalog that is open to write. Only the holder of the store's lock opens it: beside a writer,
/// RocksDB's read-only modes lose keys. Each write is atomic, and durable on return.
class Catalog {
 public:
  static Catalog create(const Path& folder);
  static Catalog open(const Path& folder);
  Catalog(Catalog&& other) noexcept;
  ~Catalog();

  CatalogContents read();
  /// Also drops the commits that the manifest has sealed, and the oldest receipts.
  void put(const CatalogContents& contents);
  void append(const Commit& commit, const Request& request);
  /// For a request that changed nothing, and must not once the graph is another.
  void put_receipt(const Request& request, std::uint64_t commit);
  std::optional<records::Receipt> receipt_of(std::string_view request_id);
  void drop_commit(std::uint64_t number);

  /// Merges RocksDB's files, which gives back the space of what was dropped.
  void shrink();
  /// Makes the new `folder` a RocksDB of its own with the present contents.
  void checkpoint(const Path& folder);

 private:
  Catalog(Path folder, bool create);
  void add_receipt(const Request& request, std::uint64_t commit, rocksdb::WriteBatch& batch);
  void drop_receipts_outside(std::int64_t first, std::int64_t end, rocksdb::WriteBatch& batch);
  void write(rocksdb::WriteBatch& batch);

  Path folder_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace edgeloam::storage
