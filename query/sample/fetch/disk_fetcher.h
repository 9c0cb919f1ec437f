#pragma once

#include <memory>

#include "query/sample/plan/fetcher.h"
#include "storage/read/edge_window.h"

namespace edgeloam::query {

constexpr std::uint64_t hot_page_bytes(std::uint64_t budget_bytes) { return budget_bytes / 32; }

/// Samples on the CPU from lists that do not fit in memory.
std::unique_ptr<Fetcher> disk_fetcher(const SampleJob& job, std::shared_ptr<storage::HotPages> hot);

/// What a buffer takes that holds any window of the job's lists.
std::uint64_t window_buffer_bytes(const SampleJob& job, std::uint64_t window_bytes);

}  // namespace edgeloam::query
