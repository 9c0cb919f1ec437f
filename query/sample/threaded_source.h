#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "query/sample/batch_source.h"

namespace edgeloam::query {

using MakeBatch = std::function<void(std::size_t batch, Subgraph&)>;

/// Makes the batches from `first` up to `end` on `threads` threads, two each ahead of the reader.
/// With none, it makes them on the reader's thread. It keeps `inner`, which may be null, for
/// `make`. A reader that has to wait calls `on_wait` now and then, which may throw.
std::unique_ptr<BatchSource> threaded_source(std::size_t first, std::size_t end, unsigned threads,
                                             MakeBatch make,
                                             std::unique_ptr<BatchSource> inner = {},
                                             std::function<void()> on_wait = {});

}  // namespace edgeloam::query
