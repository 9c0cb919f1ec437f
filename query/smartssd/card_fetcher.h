#pragma once

#include <edgeloam/device.h>

#include <memory>
#include <vector>

#include "query/sample/streaming_source.h"
#include "query/smartssd/card.h"

namespace edgeloam::query {

/// Pushes draws down to cards, which split the partitions. Each chunk goes from the drive to a
/// card's memory, while the kernel samples the one before it.
std::unique_ptr<ChunkFetcher> card_fetcher(std::vector<std::unique_ptr<Card>> cards);

}  // namespace edgeloam::query
