#pragma once

#include <edgeloam/shard_options.h>

#include "storage/io/file.h"

namespace edgeloam::storage {

/// Writes the latest graph of a store, or of a folder of shards, as shards in `folder`.
ShardSummary deal_shards(const Path& source, const Path& folder, const ShardOptions& options);

}  // namespace edgeloam::storage
