#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/store_state.h"

namespace edgeloam::storage {

/// What a snapshot that the store keeps needs, beyond the latest catalog's segments.
struct KeptFiles {
  std::uint64_t snapshot;
  std::string name;                   ///< What a message calls it.
  std::optional<std::string> damage;  ///< Of its catalog or its log.
  std::vector<std::pair<Location, records::SegmentFile>> segments;
  std::shared_ptr<const SnapshotPin> pin;
};

std::vector<KeptFiles> kept_files(const StoreFolder& store, const CatalogContents& latest);

}  // namespace edgeloam::storage
