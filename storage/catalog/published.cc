#include "storage/catalog/published.h"

#include <string>

#include "storage/base/fail.h"
#include "storage/format/page.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

constexpr const char* kSealFile = "SEAL";
constexpr std::size_t kNameDigits = 12;

// 0 where there is none. Other names are unfinished snapshots.
std::uint64_t latest_number(const Path& snapshots) {
  std::uint64_t latest = 0;
  for (const std::string& name : list_folder(snapshots)) {
    if (name.size() == kNameDigits && name.find_first_not_of("0123456789") == std::string::npos) {
      latest = std::stoull(name);
    }
  }
  return latest;
}

std::string snapshot_name(std::uint64_t number) {
  return fmt::format("{:0{}}", number, kNameDigits);
}

records::SealedFile describe(const Path& path) {
  const std::string contents = File::open_to_read(path).read_all();
  records::SealedFile file;
  file.name = path.filename();
  file.bytes = std::ssize(contents);
  file.checksum = static_cast<std::int32_t>(crc32c(std::as_bytes(std::span(contents))));
  return file;
}

}  // namespace

void publish(const Path& store, Catalog& catalog) {
  FileSystem& files = FileSystem::current();
  const Path snapshots = store / kSnapshotsFolder;
  const Path staging = snapshots / "next";
  files.remove_tree(staging);
  catalog.checkpoint(staging);

  records::Seal seal;
  for (const std::string& name : list_folder(staging))
    seal.files.push_back(describe(staging / name));
  files.write_synced(staging / kSealFile, encode(seal));
  files.sync_folder(staging);
  files.rename(staging, snapshots / snapshot_name(latest_number(snapshots) + 1));
  files.sync_folder(snapshots);
}

SnapshotPin SnapshotPin::latest(const Path& store) {
  const Path snapshots = store / kSnapshotsFolder;
  const std::uint64_t number = latest_number(snapshots);
  if (number == 0) fail_damaged(snapshots, "it holds no snapshot");
  File lock = File::open_to_read(snapshots / snapshot_name(number));
  if (!lock.try_lock(LockKind::kShared)) {
    fail(ErrorCode::kBusy, "{} is locked by another process", lock.path().string());
  }
  return SnapshotPin(std::move(lock));
}

CatalogContents SnapshotPin::read() const {
  const Path seal_path = folder() / kSealFile;
  const auto seal = decode<records::Seal>(File::open_to_read(seal_path).read_all(), seal_path);
  for (const records::SealedFile& expected : seal.files) {
    const Path path = folder() / expected.name;
    if (!path_exists(path)) fail_damaged(path, "the file is missing");
    if (describe(path) != expected) fail_damaged(path, "it is not as it was published");
  }
  return read_checkpoint(folder());
}

}  // namespace edgeloam::storage
