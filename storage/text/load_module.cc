#include <dlfcn.h>

#include "storage/base/fail.h"
#include "storage/io/module_folder.h"
#include "storage/text/arrow_module.h"

namespace edgeloam::storage {

const ArrowModule& arrow_module(const std::filesystem::path& needed_for) {
  const std::filesystem::path path = module_folder() / "libedgeloam_arrow.so";
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    fail(
        ErrorCode::kUnsupported,
        "{} needs Apache Arrow, which this build lacks: run tools/demo.sh, or install pyarrow with "
        "pip and give CMake -DEDGELOAM_ARROW=ITS_FOLDER",
        needed_for.string());
  }
  // Arrow's own Thrift has the same symbols as ours. It is never closed, since Arrow keeps threads.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_DEEPBIND);
  void* entry = module != nullptr ? dlsym(module, "edgeloam_arrow_module") : nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
  if (entry == nullptr) fail(ErrorCode::kUnsupported, "cannot load Apache Arrow: {}", dlerror());
  return *reinterpret_cast<decltype(&edgeloam_arrow_module)>(entry)();
}

}  // namespace edgeloam::storage
