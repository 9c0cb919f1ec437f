#include "storage/catalog/seal.h"

#include <utility>

#include "storage/format/page.h"
#include "storage/format/record_codec.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {
namespace {

File open_listed(const Path& path) {
  if (!path_exists(path)) fail_damaged(path, "the file is missing");
  return File::open_to_read(path);
}

records::SealedFile describe(const File& file) {
  const std::string contents = file.read_all();
  records::SealedFile record;
  record.name = file.path().filename();
  record.bytes = std::ssize(contents);
  record.checksum = static_cast<std::int32_t>(crc32c(std::as_bytes(std::span(contents))));
  return record;
}

}  // namespace

void write_seal(const Path& folder, std::vector<std::string> segments) {
  FileSystem& files = FileSystem::current();
  const Path unfinished = folder / "SEAL.unfinished";
  files.remove_tree(unfinished);
  records::Seal seal;
  seal.segments = std::move(segments);
  for (const std::string& name : list_folder(folder)) {
    const File file = File::open_to_read(folder / name);
    files.sync(file);
    seal.files.push_back(describe(file));
  }
  files.write_synced(unfinished, encode(seal));
  files.sync_folder(folder);
  files.rename(unfinished, folder / kSealFile);
  files.sync_folder(folder);
}

records::Seal read_seal(const Path& folder) {
  return decode<records::Seal>(open_listed(folder / kSealFile).read_all(), folder / kSealFile);
}

void check_seal(const Path& folder) {
  for (const records::SealedFile& expected : read_seal(folder).files) {
    const File file = open_listed(folder / expected.name);
    if (describe(file) != expected) fail_damaged(file.path(), "it is not as it was written");
  }
}

}  // namespace edgeloam::storage
