// The plain way to keep a graph in RocksDB: a key for each edge and direction, in synced batches.
#include <rocksdb/db.h>

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>

#include "protocol.h"

namespace edgeloam::bench {
namespace {

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

class RocksDbWorker {
 public:
  explicit RocksDbWorker(const Message& config) {
    options_.create_if_missing = true;
    options_.IncreaseParallelism(config.at("threads").get<int>());
  }

  Message handle(const Message& request) const {
    const auto ends = read_array<std::uint32_t>(path_of(request, "edges"));
    const auto batch_size = request.at("batch_size").get<std::size_t>();
    const auto directions = request.at("directions").get<std::uint32_t>();
#if ROCKSDB_MAJOR >= 10
    std::unique_ptr<rocksdb::DB> db;
    check(rocksdb::DB::Open(options_, path_of(request, "store"), &db));
#else
    rocksdb::DB* opened = nullptr;
    check(rocksdb::DB::Open(options_, path_of(request, "store"), &opened));
    const std::unique_ptr<rocksdb::DB> db(opened);
#endif
    rocksdb::WriteOptions durable;
    durable.sync = true;

    const Stopwatch stopwatch;
    rocksdb::WriteBatch batch;
    for (std::size_t edge = 0; edge < ends.size() / 2; ++edge) {
      for (std::uint32_t in = 0; in < directions; ++in) {
        // Big-endian, so that a vertex's edges lie together. The number keeps parallel ones apart.
        std::array key{in, ends[2 * edge + in], ends[2 * edge + 1 - in],
                       static_cast<std::uint32_t>(edge)};
        for (std::uint32_t& word : key) word = __builtin_bswap32(word);
        check(batch.Put({reinterpret_cast<const char*>(key.data()), sizeof key}, {}));
      }
      if ((edge + 1) % batch_size != 0 && edge + 1 < ends.size() / 2) continue;
      check(db->Write(durable, &batch));
      batch.Clear();
    }
    const double seconds = stopwatch.seconds();

    std::size_t keys = 0;
    const std::unique_ptr<rocksdb::Iterator> entry(db->NewIterator({}));
    for (entry->SeekToFirst(); entry->Valid(); entry->Next()) ++keys;
    return {{"seconds", seconds}, {"keys", keys}};
  }

 private:
  rocksdb::Options options_;
};

}  // namespace
}  // namespace edgeloam::bench

int main(int argc, char** argv) {
  return edgeloam::bench::serve<edgeloam::bench::RocksDbWorker>(argc, argv);
}
