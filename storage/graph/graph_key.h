#pragma once

#include <string>

#include "storage/format/commit.h"
#include "storage/format/digest.h"

namespace edgeloam::storage {

struct CatalogContents;

/// Names a graph by what it holds, and not by where it lies. So copies of a store agree on it for
/// as long as they get the same commits and compactions, and no longer.
class GraphKey {
 public:
  /// Of the sealed part.
  explicit GraphKey(const CatalogContents& contents);
  void add(const Commit& commit);

  std::string text() const;

 private:
  std::uint64_t commit_;
  Digest digest_;
};

}  // namespace edgeloam::storage
