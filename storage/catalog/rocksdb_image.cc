#include "storage/catalog/rocksdb_image.h"

#include <rocksdb/db.h>
#include <rocksdb/env.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>

#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "storage/base/fail.h"
#include "storage/base/fork_gate.h"
#include "storage/catalog/table_checksums.h"
#include "storage/io/file.h"

namespace edgeloam::storage {
namespace {

constexpr const char* kImageFolder = "/catalog";

std::string image_path(const std::string& name) { return fmt::format("{}/{}", kImageFolder, name); }

// RocksDB's own pool would have no threads in a forked child, and a flush would never end there.
class PoolFreeEnv : public rocksdb::EnvWrapper {
 public:
  PoolFreeEnv() : EnvWrapper(rocksdb::Env::Default()) {}

  void SetBackgroundThreads(int /*count*/, Priority /*pool*/) override {}
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*pool*/) override {}
  int GetBackgroundThreads(Priority /*pool*/) override { return 1; }
  int UnSchedule(void* /*tag*/, Priority /*pool*/) override { return 0; }
  void Schedule(void (*work)(void*), void* argument, Priority /*pool*/, void* /*tag*/,
                void (* /*undo*/)(void*)) override {
    const std::scoped_lock lock(mutex_);
    threads_.emplace_back(work, argument);
  }
  void WaitForJoin() override { threads_.clear(); }

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

class SilentLogger : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*values*/) override {}
};

// Every setting that decides the bytes is spelled out, since RocksDB's defaults move on to formats
// that its older versions take for damage.
rocksdb::Options pinned_options(rocksdb::Env& env) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.checksum = rocksdb::kCRC32c;
  table.index_type = rocksdb::BlockBasedTableOptions::kBinarySearch;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinarySearch;
  table.block_size = 4096;
  table.block_restart_interval = 16;
  table.index_block_restart_interval = 1;
  table.use_delta_encoding = true;
  table.enable_index_compression = false;
  table.filter_policy = nullptr;
  table.no_block_cache = true;

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.comparator = rocksdb::BytewiseComparator();
  options.compression = options.bottommost_compression = rocksdb::kNoCompression;
  options.num_levels = 7;
  options.write_dbid_to_manifest = false;
#if ROCKSDB_MAJOR * 100 + ROCKSDB_MINOR >= 615  // before that, none of these exists
  options.track_and_verify_wals_in_manifest = false;
  options.enable_blob_files = false;
  options.db_host_id = "";  // or each file would carry the machine's name
#endif

  options.env = &env;
  options.info_log = std::make_shared<SilentLogger>();
  options.disable_auto_compactions = true;
  options.level0_slowdown_writes_trigger = options.level0_stop_writes_trigger = 1 << 20;
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 0;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  return options;
}

template <class Open>
rocksdb::Status open_rocksdb(std::unique_ptr<rocksdb::DB>& db, Open open) {
#if ROCKSDB_MAJOR >= 10
  return open(&db);
#else
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = open(&opened);
  db.reset(opened);
  return status;
#endif
}

// RocksDB takes process-wide mutexes, even when a thread that has used it ends. So each job gets a
// thread that ends behind the gate. It makes static objects at its first job of each kind.
template <class Job>
auto with_rocksdb(Job job) {
  const auto gate = hold_off_exit();
  static std::once_flag first_job;
  const auto run = [&] {
    PoolFreeEnv threads;
    const std::unique_ptr<rocksdb::Env> memory(rocksdb::NewMemEnv(&threads));
    const std::shared_ptr<void> joined(nullptr, [&](void*) { threads.WaitForJoin(); });
    return job(*memory);
  };
  auto result = std::async(std::launch::async, run).get();
  std::call_once(first_job, guard_statics_at_exit);
  return result;
}

bool has_unknown_checksum(std::string_view name, std::string_view contents) {
  return ROCKSDB_MAJOR * 100 + ROCKSDB_MINOR < 627 && name.ends_with(".sst") &&
         has_xxh3_checksums(contents);
}

}  // namespace

FileImages build_rocksdb(const KeyValues& entries) {
  const auto check = [](const rocksdb::Status& status) {
    if (!status.ok()) fail(ErrorCode::kIo, "cannot build the catalog: {}", status.ToString());
  };
  return with_rocksdb([&](rocksdb::Env& env) {
    rocksdb::Options options = pinned_options(env);
    options.create_if_missing = true;
    std::unique_ptr<rocksdb::DB> db;
    check(open_rocksdb(db,
                       [&](auto* into) { return rocksdb::DB::Open(options, kImageFolder, into); }));
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    for (const auto& [key, value] : entries) check(db->Put(unlogged, key, value));
    check(db->Flush({}));
    db.reset();

    std::vector<std::string> names;
    check(env.GetChildren(kImageFolder, &names));
    FileImages files;
    for (const std::string& name : names) {
      if (name == "CURRENT" || name.starts_with("MANIFEST-") || name.ends_with(".sst"))
        check(rocksdb::ReadFileToString(&env, image_path(name), &files[name]));
    }
    return files;
  });
}

KeyValues read_rocksdb(const FileImages& files, const Location& origin, bool is_sealed) {
  const auto check = [&](const rocksdb::Status& status) {
    if (!status.ok()) fail_damaged(origin, status.ToString());
  };
  return with_rocksdb([&](rocksdb::Env& env) {
    for (const auto& [name, contents] : files) {
      if (!has_unknown_checksum(name, contents)) {
        check(rocksdb::WriteStringToFile(&env, contents, image_path(name)));
      } else if (is_sealed) {  // the seal has vouched for the bytes, so RocksDB need not
        check(rocksdb::WriteStringToFile(&env, without_checksums(contents), image_path(name)));
      } else {
        fail(ErrorCode::kUnsupported,
             "{} was left open by Edgeloam 0.1, and this build's RocksDB is too old to check it: "
             "compact the store once where it was written",
             origin.string());
      }
    }
    std::unique_ptr<rocksdb::DB> db;
    check(open_rocksdb(db, [&](auto* into) {
      return rocksdb::DB::OpenForReadOnly(pinned_options(env), kImageFolder, into);
    }));
    KeyValues entries;
    rocksdb::ReadOptions reading;
    reading.verify_checksums = !is_sealed;
    const std::unique_ptr<rocksdb::Iterator> entry(db->NewIterator(reading));
    for (entry->SeekToFirst(); entry->Valid(); entry->Next())
      entries.emplace_hint(entries.end(), entry->key().ToString(), entry->value().ToString());
    check(entry->status());
    return entries;
  });
}

}  // namespace edgeloam::storage
