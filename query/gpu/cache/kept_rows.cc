#include "query/gpu/cache/kept_rows.h"

#include <utility>

#include "query/gpu/cache/copy_rows.h"

namespace edgeloam::query {

KeptRows::KeptRows(PartitionCache& cache, const storage::Table& table, RowChoice choice,
                   double share, const MemoryPool& host_memory)
    : choice_(std::move(choice)),
      share_(share),
      charge_(host_memory, choice_.memory_bytes()),
      values_(cache.gpu, std::size_t{choice_.size()} * table.row_bytes(), Lifetime::kCached) {
  const std::size_t row_bytes = table.row_bytes();
  const DeviceArray<std::byte> whole(cache.gpu, table.pieces()[0]->rows.bytes());
  std::uint64_t first_row = 0;
  std::byte* next = values_.data();
  for (const auto& piece : table.pieces()) {
    std::vector<const std::byte*> chosen;
    for (std::uint64_t row = 0; row < piece->rows.bytes() / row_bytes; ++row) {
      if (choice_.contains(first_row + row)) chosen.push_back(whole.data() + row * row_bytes);
    }
    first_row += table.piece_rows();
    if (chosen.empty()) continue;
    cache.gpu.synchronize();  // the uploader does not wait for the stream
    cache.uploader.copy({{{.from = &piece->rows, .to = whole.data(), .to_host = false}}});
    cache.stats.bytes_uploaded += piece->rows.bytes();
    copy_rows({cache.gpu, chosen}, row_bytes, next);
    next += chosen.size() * row_bytes;
  }
}

void KeptRows::deliver(const storage::Table& table, std::span<const Index> rows,
                       std::span<const std::byte> from_host, std::byte* into) const {
  const GpuContext& gpu = values_.gpu();
  const DeviceArray<std::byte> others(gpu, from_host.size());
  gpu.copy(others.data(), from_host.data(), from_host.size());
  const std::size_t row_bytes = table.row_bytes();
  std::vector<const std::byte*> addresses;
  addresses.reserve(rows.size());
  std::size_t taken = 0;
  for (const Index row : rows) {
    addresses.push_back(choice_.serves(table, row)
                            ? values_.data() + std::size_t{choice_.slot(row)} * row_bytes
                            : others.data() + taken++ * row_bytes);
  }
  deliver_rows({gpu, addresses}, table.format(), into);
}

}  // namespace edgeloam::query
