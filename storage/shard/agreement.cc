#include "storage/shard/agreement.h"

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/format/store_layout.h"
#include "storage/graph/graph_key.h"
#include "storage/io/file_system.h"

namespace edgeloam::storage {

void make_shards_folder(const std::filesystem::path& all) {
  try {
    if (!path_exists(all)) FileSystem::current().make_folder(all);
  } catch (const Error&) {
    if (!is_folder(all)) throw;  // else another rank on this host was sooner
  }
  if (!is_folder(all) || path_exists(all / kMarkerFile)) {
    fail(ErrorCode::kAlreadyExists, "{} is a {}, and shards need a folder of their own",
         all.string(), is_folder(all) ? "store" : "file");
  }
  FileSystem::current().sync_folder(all / "..");
}

std::string agreed_key(std::span<const Standing> all) {
  for (std::uint32_t index = 0; index < all.size(); ++index) {
    const auto& [folder, shard, key, key_before] = all[index];
    if (shard.count != all.size()) {
      fail(ErrorCode::kInvalidArgument,
           "{} is one of {} shards, and not of {}: give each shard one rank, or deal them again",
           folder, shard.count, all.size());
    }
    if (shard.index != index)
      fail(ErrorCode::kInvalidArgument, "{} holds shard {}, and not {}", folder, shard.index,
           index);
  }
  const auto commit_of = [](const Standing& one) { return GraphKey::commit_in(one.key).value(); };
  const Standing& oldest = *std::ranges::min_element(all, {}, commit_of);
  for (const std::string& key : {oldest.key, oldest.key_before}) {
    if (!key.empty() && std::ranges::all_of(all, [&](const Standing& one) {
          return one.key == key || one.key_before == key;
        }))
      return key;
  }
  const Standing& other = *std::ranges::find_if(
      all, [&](auto& one) { return one.key != oldest.key && one.key_before != oldest.key; });
  if (commit_of(other) == commit_of(oldest)) {
    fail(ErrorCode::kConflict, "{} and {} are shards of different graphs", oldest.folder,
         other.folder);
  }
  fail(ErrorCode::kConflict,
       "{} is at commit {}, and {} at commit {}: they are of different graphs, or the first is an "
       "old copy",
       oldest.folder, commit_of(oldest), other.folder, commit_of(other));
}

}  // namespace edgeloam::storage
