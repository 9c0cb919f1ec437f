// The life of the store's own catalog: sealed while no writer has it, and checked when one opens
// it.
#pragma once

#include <cstdint>
#include <optional>

#include "storage/catalog/catalog.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// Whether a writer has the catalog open, or died with it open.
bool catalog_is_unsealed(const Path& store);

/// The last commit that a writer acknowledged, at least; 0 where that is unknown.
std::uint64_t acknowledged_commit(const Path& store);

/// Throws kCorruption if the catalog is damaged or has lost a commit. Changes nothing. Requires
/// that no writer has it open.
void check_catalog(const Path& store, const CatalogContents& published);

/// Requires the store's writer lock. Unless close() is called, it is left as a crash would leave
/// it.
class LiveCatalog {
 public:
  /// A catalog that was removed is made again from `published`.
  LiveCatalog(const Path& store, const CatalogContents& published);

  Catalog& records() { return *catalog_; }

  /// Durable on return.
  void append(const Commit& commit, const Request& request);
  void close();

 private:
  void note_acknowledged(std::uint64_t commit) const;

  Path folder_;
  std::optional<Catalog> catalog_;
  std::optional<File> head_;
};

}  // namespace edgeloam::storage
