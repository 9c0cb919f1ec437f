// The ids and the rows that come with a batch.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "query/gather/row_copier.h"
#include "query/sample/job/sample_job.h"

namespace edgeloam::query {

/// Which of a batch's vertices or edges have rows attached: the first, and how many.
std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph);
/// The rows themselves, of an attachment by its number.
std::span<const Index> rows_wanted(const SampleJob& job, std::size_t attachment,
                                   const Subgraph& subgraph);

using GatherAttached = std::function<void(std::size_t attachment, const RowCopier&,
                                          std::span<const Index> rows, std::span<std::byte> into)>;
/// Sets the ids, makes room for each attachment's rows, and has `gather` fill that.
void attach_with(const SampleJob& job, Subgraph& subgraph, bool widens,
                 const GatherAttached& gather);
/// On this thread, through the mapping.
void attach_mapped(const SampleJob& job, Subgraph& subgraph);

}  // namespace edgeloam::query
