#include "storage/io/module_folder.h"

#include <dlfcn.h>
#include <link.h>

namespace edgeloam::storage {

std::filesystem::path module_folder() {
  Dl_info self{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&module_folder), &self, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const char* file = object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe";
  return std::filesystem::weakly_canonical(file).parent_path().parent_path() / "lib/edgeloam";
}

}  // namespace edgeloam::storage
