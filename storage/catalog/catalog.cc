#include "storage/catalog/catalog.h"

#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>

#include <string>
#include <string_view>
#include <utility>

#include "storage/base/fail.h"
#include "storage/catalog/rocksdb_env.h"
#include "storage/format/id_text.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

constexpr std::string_view kManifestKey = "manifest";
constexpr const char* kReceiptPrefix = "request/";
constexpr std::int64_t kReceiptsKept = 100'000;

std::string partition_prefix(AdjacencyKey key) {
  return fmt::format("partition/{:08x}/{}/", key.edge_type,
                     key.direction == Direction::kOut ? "out" : "in");
}

std::string commit_key(std::uint64_t number) { return fmt::format("commit/{:016x}", number); }

std::string encode_commit(const Commit& commit) {
  records::Commit record;
  record.number = static_cast<std::int64_t>(commit.number);
  for (const std::vector<Id>& ids : commit.new_ids) {
    auto& texts = record.new_ids.emplace_back();
    for (const Id& id : ids) texts.push_back(to_string(id));
  }
  record.edits = pack_array<Edit>(commit.edits);
  record.edge_data = pack_array<EdgeData>(commit.edge_data);
  record.edge_id_counts = pack_array<std::uint64_t>(commit.edge_id_counts);
  for (const RowUpdates& updates : commit.row_updates) {
    record.row_updates.emplace_back().rows = pack_array<std::uint64_t>(updates.rows);
    record.row_updates.back().values = updates.values;
  }
  return encode(record);
}

Commit decode_commit(std::string_view bytes, const Path& origin) {
  auto record = decode<records::Commit>(bytes, origin);
  Commit commit{.number = static_cast<std::uint64_t>(record.number),
                .edits = unpack_array<Edit>(record.edits),
                .edge_data = unpack_array<EdgeData>(record.edge_data),
                .edge_id_counts = unpack_array<std::uint64_t>(record.edge_id_counts)};
  for (const std::vector<std::string>& texts : record.new_ids) {
    auto& ids = commit.new_ids.emplace_back();
    for (const std::string& id : texts) ids.push_back(canonical(id));
  }
  for (records::RowUpdates& updates : record.row_updates) {
    commit.row_updates.push_back(
        {.rows = unpack_array<std::uint64_t>(updates.rows), .values = std::move(updates.values)});
  }
  return commit;
}

void check(const rocksdb::Status& status, const Path& folder) {
  if (status.ok()) return;
  if (!status.IsIOError() || status.IsPathNotFound()) fail_damaged(folder, status.ToString());
  fail(ErrorCode::kIo, "{}: {}", folder.string(), status.ToString());
}

rocksdb::Options common_options() {
  rocksdb::Options options;
  options.env = routed_env();
  options.info_log = silent_logger();
  options.compression = rocksdb::kNoCompression;  // so that any build of RocksDB can read it
  options.db_host_id = "";                        // or each file would carry the machine's name
  options.max_file_opening_threads = 1;
  options.disable_auto_compactions = true;  // so that no write fails where nobody is told
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

template <class Visit>
void scan(rocksdb::DB& db, const Path& folder, const std::string& prefix, Visit visit) {
  const std::unique_ptr<rocksdb::Iterator> entry(db.NewIterator({}));
  for (entry->Seek(prefix); entry->Valid() && entry->key().starts_with(prefix); entry->Next()) {
    visit(entry->key(), entry->value().ToStringView());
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
      scan(db, folder, partition_prefix(key), [&](rocksdb::Slice /*key*/, std::string_view bytes) {
        decode_into(partitions.emplace_back(), bytes, folder);
      });
    }
  }
  scan(db, folder, "commit/", [&](rocksdb::Slice /*key*/, std::string_view bytes) {
    auto commit = std::make_shared<const Commit>(decode_commit(bytes, folder));
    if (commit->number != contents.last_commit() + 1) fail_damaged(folder, "a commit is missing");
    contents.commits.push_back(std::move(commit));
  });
  return contents;
}

}  // namespace

std::vector<records::SegmentFile> CatalogContents::segments() const {
  std::vector<records::SegmentFile> files;
  for (const records::VertexType& type : manifest.vertex_types) {
    for (const records::IdRun& run : type.id_runs) {
      if (run.__isset.segment) files.push_back(run.segment);
    }
  }
  for (const auto& [key, list] : partitions) {
    for (const records::Partition& partition : list) files.push_back(partition.segment);
  }
  for (const records::Column& column : manifest.columns)
    files.insert(files.end(), column.segments.begin(), column.segments.end());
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

CatalogContents read_catalog(const Path& folder) {
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::OpenForReadOnly(common_options(), folder, &opened), folder);
  const std::unique_ptr<rocksdb::DB> db(opened);
  return read_contents(*db, folder);
}

Catalog::Catalog(Path folder, bool create) : folder_(std::move(folder)) {
  rocksdb::Options options = common_options();
  options.create_if_missing = options.error_if_exists = create;
  rocksdb::DB* opened = nullptr;
  check(rocksdb::DB::Open(options, folder_, &opened), folder_);
  db_.reset(opened);
}

Catalog::Catalog(Catalog&& other) noexcept = default;
Catalog::~Catalog() = default;

Catalog Catalog::create(const Path& folder) { return {folder, true}; }
Catalog Catalog::open(const Path& folder) { return {folder, false}; }

CatalogContents Catalog::read() { return read_contents(*db_, folder_); }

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
  check(batch.DeleteRange(commit_key(0), commit_key(contents.manifest.sealed_commit + 1)), folder_);
  for (const auto& commit : contents.commits)
    check(batch.Put(commit_key(commit->number), encode_commit(*commit)), folder_);
  drop_receipts_outside(contents.manifest.sealed_commit - kReceiptsKept, INT64_MAX, batch);
  write(batch);
}

void Catalog::append(const Commit& commit, const Request& request) {
  rocksdb::WriteBatch batch;
  check(batch.Put(commit_key(commit.number), encode_commit(commit)), folder_);
  if (!request.id.empty()) add_receipt(request, commit.number, batch);
  write(batch);
}

void Catalog::put_receipt(const Request& request, std::uint64_t commit) {
  rocksdb::WriteBatch batch;
  add_receipt(request, commit, batch);
  write(batch);
}

void Catalog::add_receipt(const Request& request, std::uint64_t commit,
                          rocksdb::WriteBatch& batch) {
  records::Receipt receipt;
  receipt.commit = static_cast<std::int64_t>(commit);
  receipt.digest = static_cast<std::int64_t>(request.digest);
  check(batch.Put(kReceiptPrefix + request.id, encode(receipt)), folder_);
}

std::optional<records::Receipt> Catalog::receipt_of(std::string_view request_id) {
  std::string value;
  const rocksdb::Status status = db_->Get({}, kReceiptPrefix + std::string(request_id), &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status, folder_);
  return decode<records::Receipt>(value, folder_);
}

void Catalog::drop_receipts_outside(std::int64_t first, std::int64_t end,
                                    rocksdb::WriteBatch& batch) {
  scan(*db_, folder_, kReceiptPrefix, [&](rocksdb::Slice key, std::string_view bytes) {
    const std::int64_t commit = decode<records::Receipt>(bytes, folder_).commit;
    if (commit < first || commit >= end) check(batch.Delete(key), folder_);
  });
}

void Catalog::drop_commit(std::uint64_t number) {
  rocksdb::WriteBatch batch;
  check(batch.Delete(commit_key(number)), folder_);
  drop_receipts_outside(0, static_cast<std::int64_t>(number), batch);
  write(batch);
}

void Catalog::write(rocksdb::WriteBatch& batch) {
  rocksdb::WriteOptions durable;
  durable.sync = true;
  check(db_->Write(durable, &batch), folder_);
}

void Catalog::shrink() { check(db_->CompactRange({}, nullptr, nullptr), folder_); }

void Catalog::checkpoint(const Path& folder) {
  // Each checkpoint adds a file, which every later one links and every reader opens.
  constexpr int kMostFiles = 32;
  std::string files;
  if (db_->GetProperty("rocksdb.num-files-at-level0", &files) && std::stoi(files) >= kMostFiles)
    shrink();

  rocksdb::Checkpoint* created = nullptr;
  check(rocksdb::Checkpoint::Create(db_.get(), &created), folder_);
  check(std::unique_ptr<rocksdb::Checkpoint>(created)->CreateCheckpoint(folder), folder);
}

}  // namespace edgeloam::storage
