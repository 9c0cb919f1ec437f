#pragma once

#include <edgeloam/rows.h>

#include <memory>
#include <vector>

#include "query/gather/run_order.h"
#include "storage/graph/graph.h"
#include "storage/read/read_buffers.h"
#include "storage/runtime/prefetcher.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::query {

/// The work of a RowLoader. It belongs to one thread at a time, and reads one buffer ahead.
class RowStream {
 public:
  RowStream(std::shared_ptr<const storage::Graph> graph, const RowLoaderOptions& options,
            Runtime runtime);

  /// False once every row has been given.
  bool next(RowBatch& batch);

 private:
  struct Buffer {
    RowBatch rows;
    std::vector<std::uint32_t> order;
  };

  StreamKey key(Purpose purpose, std::uint64_t number) const;
  void fill(std::uint64_t number, Buffer& buffer);

  std::shared_ptr<const storage::Graph> graph_;
  RowLoaderOptions options_;
  Runtime runtime_;
  Reservation memory_;
  std::vector<int> columns_;
  RunOrder runs_;
  storage::ReadBuffers buffers_;
  bool ended_ = false;
  Buffer current_;
  std::size_t given_ = 0;                     // of that buffer
  std::optional<Prefetcher<Buffer>> coming_;  // last, so that the reading ends before the rest goes
};

}  // namespace edgeloam::query
