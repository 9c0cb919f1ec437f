#include <algorithm>
#include <set>
#include <string>

#include "storage/base/fail.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/formats/readers.h"
#include "storage/import/parse/reading.h"
#include "storage/import/parse/row_layout.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

// With those in subfolders such as "day=3", which is how Spark and Hive partition a table.
void collect_visible(const Path& folder, std::vector<Path>& paths) {
  for (const std::string& name : list_folder(folder)) {
    if (name.starts_with('.') || name.starts_with('_')) continue;
    const Path path = folder / name;
    if (name.find('=') != std::string::npos && std::filesystem::is_directory(path)) {
      collect_visible(path, paths);
    } else {
      paths.push_back(path);
    }
  }
}

// The ends must be in the files.
void check_partition_keys(const Path& folder, std::span<const Path> paths) {
  std::set<std::string> keys;
  for (const Path& path : paths) {
    for (const std::string name : path.parent_path().lexically_relative(folder)) {
      if (name.find('=') != std::string::npos) keys.insert(name.substr(0, name.find('=')));
    }
  }
  for (const std::string& key : keys) {
    if (usual_columns(std::vector<std::string>{key, "target"}, 0) ||
        usual_columns(std::vector<std::string>{"source", key}, 0)) {
      fail(ErrorCode::kBadInput,
           "{} is partitioned by {}, so its files lack that end of the edges: save it without that",
           folder.string(), quote(key));
    }
  }
}

// KONECT's folder for NAME has out.NAME, meta.NAME and more.
bool is_konect_edges(const Path& path) {
  const std::string name = without_compression(path).filename().string();
  return name.starts_with("out.") &&
         path_exists(path.parent_path() / std::string("meta").append(name, 3));
}

bool is_about_shards(const Path& path) {
  const std::string name = simplified(path.stem().string());
  return name == "readme" || name == "license" || name == "licence" || name == "success";
}

// ".csv" for "a.csv.gz" and for "a.csv.7".
Path kind_of_shard(const Path& path) {
  Path name = without_compression(path);
  const auto is_count = [](const std::string& ending) {
    return ending.size() > 1 && ending.find_first_not_of("0123456789", 1) == std::string::npos;
  };
  while (is_count(name.extension().string())) name.replace_extension();
  return name.extension();
}

// A writer with no rows for a shard may leave it empty.
bool is_empty_shard(const Path& shard) {
  constexpr std::uint64_t kLargestEmpty = 4096;
  const std::uint64_t size = std::filesystem::file_size(shard);
  if (size == 0) return true;
  if (size > kLargestEmpty || array_container(shard) || ArrowTable::format_of(shard)) return false;
  BlockReader reader(shard);
  return !reader.peek().starts_with('%') &&
         !reader.skip_comments();  // a banner may declare vertices
}

}  // namespace

std::vector<Path> list_data_files(const Path& folder) {
  std::vector<Path> paths;
  collect_visible(folder, paths);
  std::erase_if(paths, is_about_shards);
  return paths;
}

std::vector<Path> list_shards(const EdgeFile& folder, const ImportOptions& options) {
  std::vector<Path> paths;
  collect_visible(folder.path, paths);
  check_partition_keys(folder.path, paths);
  const auto is_published = [](const Path& path) {
    return is_graphalytics(path) || is_konect_edges(path);
  };
  const bool has_published = std::ranges::any_of(paths, is_published);

  std::vector<Path> shards;
  std::vector<std::string> left_out;
  for (const Path& path : paths) {
    const auto is_this = [&](const VertexFile& file) { return same_file(file.path, path); };
    if (std::ranges::any_of(options.vertex_files, is_this)) continue;
    if (has_published) {
      const Path edges =
          find_plain_or_compressed(without_compression(path).replace_extension(".e"));
      if (is_published(path)) shards.push_back(path);
      if (is_published(path) || is_graphalytics(edges)) continue;
    }
    if (has_published || is_about_shards(path) || std::filesystem::is_directory(path)) {
      left_out.push_back(path.lexically_relative(folder.path).string());
    } else {
      shards.push_back(path);
    }
  }
  for (const Path& shard : shards) {
    if (has_published ? shard == shards[0] : kind_of_shard(shard) == kind_of_shard(shards[0]))
      continue;
    fail(ErrorCode::kBadInput,
         "{} is a folder with {}, such as {} and {}: name the files to import",
         folder.path.string(), has_published ? "several graphs" : "files of several kinds",
         shards[0].filename().string(), shard.filename().string());
  }
  std::erase_if(shards, [&](const Path& path) {
    return !has_published && std::filesystem::is_regular_file(path) && is_empty_shard(path);
  });
  if (shards.empty())
    fail(ErrorCode::kBadInput, "{} is a folder with no file of edges", folder.path.string());
  if (shards.size() > 1 && options.on_notice) {
    options.on_notice(fmt::format("{}: reading {} files as edges, from {} to {}",
                                  folder.path.string(), shards.size(),
                                  shards.front().lexically_relative(folder.path).string(),
                                  shards.back().lexically_relative(folder.path).string()));
  }
  notify_left_out(options, folder.path, left_out);
  return shards;
}

}  // namespace edgeloam::storage
