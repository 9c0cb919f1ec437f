#include "storage/io/location.h"

#include <fcntl.h>

#include "storage/io/file.h"

namespace edgeloam::storage {

struct Location::Anchor {
  File folder;
  const char* model;
};

Location Location::held(const char* model) const {
  return {std::make_shared<const Anchor>(Anchor{File(*this, O_PATH | O_DIRECTORY), model}), path_,
          "."};
}

int Location::anchor() const { return anchor_ ? anchor_->folder.descriptor() : AT_FDCWD; }
const char* Location::model() const { return anchor_ ? anchor_->model : nullptr; }

}  // namespace edgeloam::storage
