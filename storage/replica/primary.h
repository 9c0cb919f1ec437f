// Copying the store of a server, for a follower or a backup.
#pragma once

#include <string>

#include "storage/log/lineage.h"
#include "storage/replica/shipment.h"
#include "storage/store/mirror.h"

namespace edgeloam::storage {

/// The calls of a Shipper, wherever it is. Each throws kUnreachable while it is away.
class Primary {
 public:
  virtual ~Primary() = default;
  virtual std::string address() const = 0;
  virtual std::string ship(const Position& from) = 0;
  virtual std::string ship_whole(const AsOf& as_of) = 0;
  /// At least a byte of it.
  virtual std::string read_segment(std::int64_t id, std::uint64_t offset) = 0;
};

/// For the segments of the catalog that it has shipped last, one at a time.
Mirror::Fetch fetch_from(Primary& primary, const CatalogContents& theirs);

/// Makes a follower of it in a new or empty folder.
void copy_primary(Primary& primary, const Path& folder, const ProgressHandler& on_progress);
BackupSummary back_up_primary(Primary& primary, const AsOf& as_of, const Path& destination,
                              bool incremental, const ProgressHandler& on_progress);

}  // namespace edgeloam::storage
