#include "storage/catalog/seal.h"

#include <utility>

#include "storage/format/page.h"
#include "storage/format/record_codec.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {
namespace {

std::string read_listed(const Location& location) {
  const std::optional<File> file = File::open_if_present(location);
  if (!file) fail_damaged(location, "the file is missing");
  return file->read_all();
}

records::SealedFile describe(const std::string& name, const std::string& contents) {
  records::SealedFile record;
  record.name = name;
  record.bytes = std::ssize(contents);
  record.checksum = static_cast<std::int32_t>(crc32c(std::as_bytes(std::span(contents))));
  return record;
}

}  // namespace

std::string encode_seal(const FileImages& files, std::vector<std::string> segments) {
  records::Seal seal;
  seal.segments = std::move(segments);
  for (const auto& [name, contents] : files) seal.files.push_back(describe(name, contents));
  return encode(seal);
}

records::Seal read_seal(const Location& folder) {
  return decode<records::Seal>(read_listed(folder / kSealFile), folder / kSealFile);
}

std::string read_sealed_file(const Location& folder, const records::SealedFile& expected) {
  std::string contents = read_listed(folder / expected.name);
  if (describe(expected.name, contents) != expected)
    fail_damaged(folder / expected.name, "it is not as it was written");
  return contents;
}

}  // namespace edgeloam::storage
