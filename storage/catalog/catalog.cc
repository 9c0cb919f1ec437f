#include "storage/catalog/catalog.h"

#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>

#include <string>
#include <string_view>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/rocksdb_env.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kManifestKey = "manifest";

std::string partition_prefix(AdjacencyKey key) {
  return fmt::format("partition/{:08x}/{}/", key.edge_type,
                     key.direction == Direction::kOut ? "out" : "in");
}

void check(const rocksdb::Status& status, const Path& folder) {
  if (status.ok()) return;
  if (status.IsCorruption() || status.IsNotFound()) fail_damaged(folder, status.ToString());
  fail(ErrorCode::kIo, "{}: {}", folder.string(), status.ToString());
}

rocksdb::Options common_options() {
  rocksdb::Options options;
  options.env = routed_env();
  options.info_log = silent_logger();
  options.compression = rocksdb::kNoCompression;  // so that any build of RocksDB can read it
  options.max_file_opening_threads = 1;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

template <class Visit>
void scan(rocksdb::DB& db, const Path& folder, const std::string& prefix, Visit visit) {
  const std::unique_ptr<rocksdb::Iterator> entry(db.NewIterator({}));
  for (entry->Seek(prefix); entry->Valid() && entry->key().starts_with(prefix); entry->Next()) {
    visit(entry->value().ToStringView());
  }
  check(entry->status(), folder);
}

CatalogContents read_contents(rocksdb::DB& db, const Path& folder) {
  CatalogContents contents;
  std::string value;
  check(db.Get({}, kManifestKey, &value), folder);
  decode_into(contents.manifest, value, folder);
  check_format_version(folder, contents.manifest.format_version);

  for (int type = 0; type < std::ssize(contents.manifest.edge_types); ++type) {
    for (const Direction direction : {Direction::kOut, Direction::kIn}) {
      const AdjacencyKey key{.edge_type = type, .direction = direction};
      auto& partitions = contents.partitions[key];
      scan(db, folder, partition_prefix(key),
           [&](std::string_view bytes) { decode_into(partitions.emplace_back(), bytes, folder); });
    }
  }
  return contents;
}

}  // namespace

CatalogContents read_checkpoint(const Path& folder) {
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::OpenForReadOnly(common_options(), folder, &opened), folder);
  const std::unique_ptr<rocksdb::DB> db(opened);
  return read_contents(*db, folder);
}

Catalog::Catalog(Path folder, std::unique_ptr<rocksdb::DB> db)
    : folder_(std::move(folder)), db_(std::move(db)) {}

Catalog::~Catalog() = default;

Catalog Catalog::create(const Path& folder) {
  rocksdb::Options options = common_options();
  options.create_if_missing = true;
  options.error_if_exists = true;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, folder, &opened), folder);
  return {folder, std::unique_ptr<rocksdb::DB>(opened)};
}

void Catalog::put(const CatalogContents& contents) {
  rocksdb::WriteBatch batch;
  check(batch.Put(kManifestKey, encode(contents.manifest)), folder_);
  for (const auto& [key, partitions] : contents.partitions) {
    for (const records::Partition& partition : partitions) {
      check(batch.Put(fmt::format("{}{:08x}", partition_prefix(key), partition.first_vertex),
                      encode(partition)),
            folder_);
    }
  }
  rocksdb::WriteOptions durable;
  durable.sync = true;
  check(db_->Write(durable, &batch), folder_);
}

void Catalog::checkpoint(const Path& folder) {
  rocksdb::Checkpoint* created = nullptr;
  check(rocksdb::Checkpoint::Create(db_.get(), &created), folder_);
  check(std::unique_ptr<rocksdb::Checkpoint>(created)->CreateCheckpoint(folder), folder);
}

}  // namespace edgeloam::storage
