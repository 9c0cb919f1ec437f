#include "storage/compaction/draft.h"

#include <algorithm>

#include "storage/catalog/drives.h"
#include "storage/format/segment_scan.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {

void check_again(const Segment& source) {
  const ProgressHandler none;
  ProgressMeter progress(none, "", 0);
  read_checked(source, progress, [](auto /*offset*/, auto /*bytes*/) {});
}

// A thread holds the pages of the partition that it reads, and a buffer for the one it writes. It
// must run under any budget that holds the edits, or the store could take no more.
Demand compaction_demand(std::uint64_t partition_bytes, const Runtime& runtime) {
  MemoryPool& memory = runtime.memory();
  return {.least = std::min(2 * partition_bytes, memory.most() / 2),
          .wish = std::min(2 * partition_bytes * runtime.threads(), memory.limit() / 2)};
}

bool may_hold_removed(const records::Manifest& manifest) {
  const auto may_hold = [](const auto& record) { return record.may_hold_removed; };
  return std::ranges::any_of(manifest.vertex_types, may_hold) ||
         std::ranges::any_of(manifest.columns, [&](const records::Column& column) {
           return may_hold(column) && (!column.of_edges || shard_of(manifest).is_whole());
         });
}

void Draft::seal(const Graph& edited) {
  check_drives(store, catalog);
  records::Manifest& manifest = catalog.manifest;
  manifest.__set_time_unit(static_cast<std::int32_t>(edited.schema().time_unit));
  for (int type = 0; type < std::ssize(manifest.vertex_types); ++type)
    seal_ids(*this, edited, type);
  for (int column = 0; column < std::ssize(manifest.columns); ++column)
    seal_rows(*this, edited, column);
  seal_edges(*this, edited);
  manifest.sealed_commit = static_cast<std::int64_t>(edited.commit());
  manifest.__set_key_digest(static_cast<std::int64_t>(edited.key().digest()));
}

void Draft::sync() const {
  for (const std::string& folder : catalog.manifest.folders)
    FileSystem::current().sync_folder(store / folder);
}

}  // namespace edgeloam::storage
