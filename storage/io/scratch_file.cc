#include "storage/io/scratch_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"

namespace edgeloam::storage {

File create_unnamed(const Location& folder) {
  constexpr int kFlags = O_RDWR | O_EXCL | O_CLOEXEC;
  int descriptor = folder.empty()
                       ? memfd_create("scratch", MFD_CLOEXEC)
                       : openat(folder.anchor(), folder.relative(), kFlags | O_TMPFILE, 0600);
  if (descriptor < 0 && errno == EOPNOTSUPP) {  // as on NFS
    const Location name = folder / fmt::format("scratch-{:016x}", random_id());
    descriptor = openat(name.anchor(), name.relative(), kFlags | O_CREAT, 0600);
    if (descriptor >= 0) unlinkat(name.anchor(), name.relative(), 0);
  }
  if (descriptor < 0) fail_errno("create a temporary file in", folder);
  return File::adopt(folder.path(), descriptor);
}

void write_unnamed(const File& file, std::uint64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(file.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_errno("write a temporary file in", file.path());
    offset += done;
    bytes = bytes.subspan(done);
  }
}

void ScratchFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  std::call_once(made_, [&] { file_.emplace(create_unnamed(folder_)); });
  write_unnamed(*file_, offset, bytes);
}

}  // namespace edgeloam::storage
