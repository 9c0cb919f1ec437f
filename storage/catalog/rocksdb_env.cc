#include "storage/catalog/rocksdb_env.h"

#include <rocksdb/file_system.h>

#include <string>
#include <utility>

#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

using rocksdb::IOStatus;
using Options = const rocksdb::IOOptions&;
using Debug = rocksdb::IODebugContext*;

// No exception may pass through RocksDB.
template <class Call>
IOStatus as_status(Call call) {
  try {
    call(FileSystem::current());
    return IOStatus::OK();
  } catch (const std::exception& error) {
    return IOStatus::IOError(error.what());
  }
}

class RoutedFile : public rocksdb::FSWritableFile {
 public:
  explicit RoutedFile(File file) : file_(std::move(file)) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& data, Options, Debug) override {
    return as_status([&](FileSystem& files) {
      files.write(file_, size_, std::as_bytes(std::span(data.data(), data.size())));
      size_ += data.size();
    });
  }
  IOStatus Sync(Options, Debug) override {
    return as_status([&](FileSystem& files) { files.sync(file_); });
  }
  IOStatus Flush(Options, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }
  bool IsSyncThreadSafe() const override { return true; }
  std::uint64_t GetFileSize(Options, Debug) override { return size_; }

 private:
  File file_;
  std::uint64_t size_ = 0;
};

class RoutedFolder : public rocksdb::FSDirectory {
 public:
  explicit RoutedFolder(Path path) : path_(std::move(path)) {}

  IOStatus Fsync(Options, Debug) override {
    return as_status([&](FileSystem& files) { files.sync_folder(path_); });
  }
  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }

 private:
  Path path_;
};

class RoutedFileSystem : public rocksdb::FileSystemWrapper {
 public:
  RoutedFileSystem() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "Edgeloam"; }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* file, Debug) override {
    return as_status(
        [&](auto& files) { *file = std::make_unique<RoutedFile>(files.create(path)); });
  }
  IOStatus NewDirectory(const std::string& path, Options,
                        std::unique_ptr<rocksdb::FSDirectory>* folder, Debug) override {
    *folder = std::make_unique<RoutedFolder>(path);
    return IOStatus::OK();
  }
  IOStatus CreateDir(const std::string& path, Options, Debug) override {
    return as_status([&](auto& files) { files.make_folder(path); });
  }
  IOStatus CreateDirIfMissing(const std::string& path, Options, Debug) override {
    return as_status([&](auto& files) {
      if (!path_exists(path)) files.make_folder(path);
    });
  }
  IOStatus DeleteFile(const std::string& path, Options, Debug) override {
    return as_status([&](auto& files) { files.remove(path); });
  }
  IOStatus DeleteDir(const std::string& path, Options options, Debug debug) override {
    return DeleteFile(path, options, debug);
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, Options, Debug) override {
    return as_status([&](auto& files) { files.rename(from, to); });
  }
  IOStatus LinkFile(const std::string& from, const std::string& to, Options, Debug) override {
    // Where the file system has no hard links, this answer makes a checkpoint copy instead.
    const IOStatus status = as_status([&](auto& files) { files.link(from, to); });
    return status.ok() ? status : IOStatus::NotSupported(status.ToString());
  }
  // The store's own lock already keeps out a second writer.
  IOStatus LockFile(const std::string&, Options, rocksdb::FileLock** lock, Debug) override {
    *lock = nullptr;
    return IOStatus::OK();
  }
};

class SilentLogger : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

}  // namespace

rocksdb::Env* routed_env() {
  // Never destroyed: a store may be closed by another static object's destructor.
  static rocksdb::Env* const env =
      rocksdb::NewCompositeEnv(std::make_shared<RoutedFileSystem>()).release();
  return env;
}

std::shared_ptr<rocksdb::Logger> silent_logger() { return std::make_shared<SilentLogger>(); }

}  // namespace edgeloam::storage
