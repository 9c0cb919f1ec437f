#pragma once

#include <edgeloam/rows.h>

#include <future>
#include <memory>
#include <vector>

#include "query/gather/gather.h"
#include "query/gather/run_order.h"
#include "storage/base/budget.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// The work of a RowLoader. It belongs to one thread at a time, and reads ahead on one of its own.
class RowStream {
 public:
  RowStream(std::shared_ptr<const storage::Graph> graph, const RowLoaderOptions& options,
            const Budget& budget);

  /// False once every row has been given.
  bool next(RowBatch& batch);

 private:
  struct Buffer {
    RowBatch rows;
    std::vector<std::uint32_t> order;
  };

  StreamKey key(Purpose purpose, std::uint64_t number) const;
  Buffer fill(Buffer buffer);

  std::shared_ptr<const storage::Graph> graph_;
  RowLoaderOptions options_;
  std::vector<int> columns_;
  RunOrder runs_;
  TableReader reader_;
  std::uint64_t fills_ = 0;
  Buffer current_;
  std::size_t given_ = 0;       // of that buffer
  std::future<Buffer> coming_;  // last, so that the reading ends before the rest goes
};

}  // namespace edgeloam::query
