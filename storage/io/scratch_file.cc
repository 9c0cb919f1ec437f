#include "storage/io/scratch_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>

namespace edgeloam::storage {

void ScratchFile::write_bytes(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  std::call_once(made_, [&] {
    std::string name = folder_ / "scratch-XXXXXX";
    const int descriptor =
        folder_.empty() ? memfd_create("scratch", MFD_CLOEXEC) : mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) fail_errno("create", name);
    file_.emplace(File::adopt(name, descriptor));
    if (!folder_.empty()) unlink(name.c_str());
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
