#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "storage/format/commit.h"
#include "storage/format/digest.h"

namespace edgeloam {
class Collective;
}

namespace edgeloam::storage {

struct CatalogContents;

/// Names a graph by its import and the commits since, and not by where it lies or how it is sealed.
/// So copies of a store agree on it for as long as they get the same commits, and no longer.
class GraphKey {
 public:
  /// Of the sealed part.
  explicit GraphKey(const CatalogContents& contents);
  void add(const Commit& commit);

  std::string text() const;
  std::uint64_t digest() const { return digest_.value(); }
  /// The number of the commit that a text names, if it is a key at all.
  static std::optional<std::uint64_t> commit_in(std::string_view text);

 private:
  std::uint64_t commit_;
  Digest digest_;
};

/// Gives the catalogs of all shards one key, which follows from the segments of each. Throws
/// kInvalidArgument if they were given different rows.
void share_key(CatalogContents& contents, Collective& ranks);

}  // namespace edgeloam::storage
