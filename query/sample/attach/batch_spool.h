// A sampled batch waits in the scratch file until its rows are packed. That takes a tenth of the
// time that sampling it again would.
#pragma once

#include <vector>

#include "query/sample/job/batch.h"
#include "storage/read/scratch_blocks.h"

namespace edgeloam::query {

/// All of a batch but its ids and rows.
using SpooledBatch = std::vector<storage::ScratchExtent>;

/// About what spool() writes.
std::uint64_t spooled_bytes(const Batch& batch);
SpooledBatch spool(const Batch& batch, storage::ScratchBlocks::Writer& writer);
/// It uses the batch's memory again, and if it `unpacks` leaves no edge packed. Requires room for a
/// block in the buffer.
void unspool(const SpooledBatch& spooled, const storage::ScratchBlocks& file,
             storage::ReadBuffer buffer, bool unpacks, Batch& batch);

}  // namespace edgeloam::query
