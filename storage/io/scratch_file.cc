#include "storage/io/scratch_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"

namespace edgeloam::storage {

void ScratchFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  std::call_once(made_, [&] {
    const Location name = folder_ / fmt::format("scratch-{:016x}", random_id());
    const int descriptor = folder_.empty() ? memfd_create("scratch", MFD_CLOEXEC)
                                           : openat(name.anchor(), name.relative(),
                                                    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) fail_errno("create", name);
    file_.emplace(File::adopt(name.path(), descriptor));
    if (!folder_.empty()) unlinkat(name.anchor(), name.relative(), 0);
  });
  while (!bytes.empty()) {
    const ssize_t done =
        pwrite(file_->descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_errno("write a temporary file in", folder_);
    offset += done;
    bytes = bytes.subspan(done);
  }
}

}  // namespace edgeloam::storage
