#include "query/gpu/rank/kept_tiles.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace edgeloam::query {
namespace {

// A delta takes about as long as 30 edges in a tile, and a new vertex twice as long as another.
constexpr std::uint64_t kEdgesForEachChange = 128;
constexpr std::uint64_t kVerticesForEachNewOne = 8;

std::uint64_t sealed_edge_count(const storage::Graph& graph) {
  std::uint64_t count = 0;
  for (const storage::EdgeSet& edges : graph.edge_sets()) count += edges.in->edge_count();
  return count;
}

}  // namespace

KeptTiles::KeptTiles(GpuTiles built, const storage::Graph& graph,
                     std::span<const VertexRange> ranges, std::uint64_t serial,
                     std::uint64_t spare_bytes)
    : tiles_(std::move(built)),
      serial_(serial),
      type_starts_(graph.type_starts()),
      ranges_(ranges.begin(), ranges.end()),
      most_changes_(sealed_edge_count(graph) / kEdgesForEachChange) {
  take_sealed_edges_of(graph);
  const unsigned arrays = in_lists(graph, 0, {}, tiles_.kind.is_weighted).arrays;
  for (const storage::EdgeSet& edges : graph.edge_sets())
    list_bytes_ += edges.in->offset_bytes() + edges.in->array_bytes(arrays);
  if (list_bytes_ <= spare_bytes) return;
  tiles_.lists.clear();
  list_bytes_ = 0;
}

std::uint64_t KeptTiles::bytes() const {
  return tiles_.bytes() + list_bytes_ + 2 * most_changes_ * (sizeof(EdgeDelta) + sizeof(float));
}

std::vector<VertexRange> KeptTiles::ranges(const storage::Graph& graph) const {
  std::vector<VertexRange> all = ranges_;
  all.back().end = graph.type_starts().back();
  return all;
}

bool KeptTiles::has_types_of(const storage::Graph& graph) const {
  const std::vector<Vertex> starts = graph.type_starts();
  if (starts.size() != type_starts_.size()) return false;
  for (std::size_t type = 1; type < starts.size(); ++type) {
    if (starts[type] - starts[type - 1] < type_starts_[type] - type_starts_[type - 1]) return false;
  }
  return std::ranges::equal(sealed_, graph.edge_sets(), [](const auto& own, const auto& edges) {
    return own.source_type == edges.source_type && own.target_type == edges.target_type;
  });
}

bool KeptTiles::has_sealed_edges_of(const storage::Graph& graph) const {
  return std::ranges::equal(sealed_, graph.edge_sets(), [](const auto& own, const auto& edges) {
    return std::ranges::equal(
        own.partitions, edges.in->partitions(),
        [](const auto& one, const auto& other) { return one.lock() == other; });
  });
}

void KeptTiles::take_sealed_edges_of(const storage::Graph& graph) {
  sealed_.clear();
  for (const storage::EdgeSet& edges : graph.edge_sets())
    sealed_.push_back(
        {.source_type = edges.source_type,
         .target_type = edges.target_type,
         .partitions = {edges.in->partitions().begin(), edges.in->partitions().end()}});
}

bool KeptTiles::follow(PartitionCache& cache, const storage::Graph& graph) {
  if (!has_types_of(graph)) return false;
  if (has_sealed_edges_of(graph)) return true;
  const Vertex vertices = type_starts_.back();
  if (graph.type_starts().back() - vertices > vertices / kVerticesForEachNewOne) return false;
  // A repair may give up edges with no commit, which only their number shows.
  if (noted_ && noted_digest_ == graph.sealed_digest() &&
      noted_edges_ == sealed_edge_count(graph)) {
    sealed_changes_ = noted_;
  } else {
    if (tiles_.lists.empty()) return false;
    std::optional<EdgeChanges> found =
        compare_lists(cache, tiles_.lists, graph, tiles_.kind.is_weighted, most_changes_);
    if (!found) return false;
    sealed_changes_ = std::make_shared<const EdgeChanges>(std::move(*found));
  }
  take_sealed_edges_of(graph);
  return true;
}

void KeptTiles::note(const storage::Graph& graph, std::shared_ptr<const EdgeChanges> changes) {
  noted_ = changes->deltas.size() <= most_changes_ ? std::move(changes) : nullptr;
  noted_digest_ = graph.key().digest();
  noted_edges_ = graph.edge_count();
}

std::vector<std::shared_ptr<KeptTiles>> tiles_for(Shards shards, const storage::Graph& graph,
                                                  const RankJob& job) {
  const TileKind kind{.is_wide = job.exact, .is_weighted = job.weighted};
  std::vector<PinningCache::Key> keys;
  std::vector<std::shared_ptr<KeptTiles>> tiles;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    PinningCache::Key& key =
        keys.emplace_back(key_for(Derived::kTiles, nullptr, shards.size(), i, kind.is_wide,
                                  kind.is_weighted, job.edge_types.size()));
    key.insert(key.end(), job.edge_types.begin(), job.edge_types.end());
    tiles.push_back(shards[i]->kept.find<KeptTiles>(key));
  }
  if (std::ranges::all_of(tiles, [&](const auto& own) {
        return own && own->serial() == tiles[0]->serial() && own->follow(*shards[0], graph);
      }))
    return tiles;

  tiles.clear();
  const std::vector<VertexRange> ranges = shard_vertices(graph, Direction::kIn, shards.size());
  for (std::size_t i = 0; i < shards.size(); ++i) {
    shards[i]->kept.evict_variants(keys[i], keys[i].size(), /*itself_too=*/true);
    if (bytes_to_build_tiles(graph, ranges[i], kind) > shards[i]->kept.room()) return {};
  }
  static std::atomic<std::uint64_t> builds = 0;
  const std::uint64_t serial = ++builds;
  // Only one GPU has all the lists. They cannot be evicted before the tiles are.
  const std::uint64_t spare_bytes = shards.size() == 1 ? shards[0]->kept.budget() / 8 : 0;
  for (std::size_t i = 0; i < shards.size(); ++i) {
    ++shards[i]->stats.layouts_built;
    tiles.push_back(shards[i]->derived<KeptTiles>(keys[i], shards[i]->lasting_origin, [&] {
      return KeptTiles(build_tiles(*shards[i], graph, ranges, i, kind), graph, ranges, serial,
                       spare_bytes);
    }));
  }
  return tiles;
}

}  // namespace edgeloam::query
