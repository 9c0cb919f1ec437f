// The ids and the rows that come with a batch.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "query/gather/row_copier.h"
#include "query/sample/plan/row_plan.h"

namespace edgeloam::query {

/// Which of a batch's vertices or edges have rows attached: the first, and how many.
std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph);
/// Those that the host gathers, of an attachment by its number.
std::span<const Index> rows_wanted(const SampleJob& job, std::size_t attachment,
                                   const Batch& batch);
/// Sets Batch::host_rows.
void leave_out_device_rows(const SampleJob& job, const RowPlan& plan, Batch& batch);

using GatherAttached = std::function<void(std::size_t attachment, const RowCopier&,
                                          std::span<const Index> rows, std::span<std::byte> into)>;
/// Sets the ids, makes room for each attachment's rows where the plan says, and has `gather` fill
/// that.
void attach_with(const SampleJob& job, Batch& subgraph, const RowPlan& plan,
                 const GatherAttached& gather);
/// On this thread, through the mapping.
void attach_mapped(const SampleJob& job, Batch& subgraph);

}  // namespace edgeloam::query
