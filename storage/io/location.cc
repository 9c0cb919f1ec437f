#include "storage/io/location.h"

#include <fcntl.h>

#include "storage/io/file.h"

namespace edgeloam::storage {

Location Location::held() const {
  struct Anchor {
    File folder;
    int descriptor = folder.descriptor();
  };
  const auto anchor = std::make_shared<const Anchor>(Anchor{File(*this, O_PATH | O_DIRECTORY)});
  return {{anchor, &anchor->descriptor}, path_, "."};
}

int Location::anchor() const { return anchor_ ? *anchor_ : AT_FDCWD; }

}  // namespace edgeloam::storage
