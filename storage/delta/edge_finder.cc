#include "storage/delta/edge_finder.h"

#include <algorithm>
#include <set>

#include "storage/graph/edge_scan.h"

namespace edgeloam::storage {

bool EdgeFinder::make_room(std::vector<Vertex>& sources, std::uint64_t id_count) {
  if (id_count <= sources.size()) return true;
  const std::uint64_t room = (memory_.limit() / 16 - bytes_) / sizeof(Vertex);
  if (id_count - sources.size() > room) return false;
  const std::uint64_t more = std::min(id_count + id_count / 8 - sources.size(), room);
  sources.reserve(sources.size() + more);
  sources.resize(sources.size() + more, kNoVertex);
  charge_.set(bytes_ += more * sizeof(Vertex));
  return true;
}

std::vector<StoredEdge> EdgeFinder::find(const Graph& graph, int type,
                                         std::vector<std::uint64_t> ids) {
  const EdgeSet& edges = graph.edges(type);
  std::erase_if(ids, [&](std::uint64_t id) { return id >= edges.id_count; });
  std::ranges::sort(ids);
  std::vector<StoredEdge> found;
  const auto search = [&](Vertex vertex, const LiveList& list, Direction direction) {
    list.for_each([&](std::uint32_t /*position*/, Place place) {
      const std::uint64_t id = list.id(place);
      if (id < ids.front() || id > ids.back() || !std::ranges::binary_search(ids, id)) return;
      StoredEdge& edge =
          found.emplace_back(StoredEdge{vertex, list.neighbor(place), list.data(place)});
      if (direction == Direction::kIn) std::swap(edge.source, edge.target);
    });
  };
  if (ids.empty()) return found;

  if (const auto known = sources_.find(type); known != sources_.end()) {
    std::set<Vertex> sources;
    for (const std::uint64_t id : ids) sources.insert(known->second[id]);
    sources.erase(kNoVertex);
    const auto search_all = [&](Direction direction) {
      for (const Vertex vertex : sources)
        search(vertex, edges.adjacency(direction).list(vertex), direction);
    };
    search_all(Direction::kOut);
    // Two directions may share an id, and the one that is remembered may be gone.
    if (found.size() < ids.size() && edges.source_type == edges.target_type)
      search_all(Direction::kIn);
    return found;
  }

  std::vector<Vertex> sources;
  const bool remembers = make_room(sources, edges.id_count);
  try {
    for_each_out_list(graph, type, memory_, [&](Vertex vertex, const LiveList& list) {
      search(vertex, list, Direction::kOut);
      if (remembers)
        list.for_each(
            [&](std::uint32_t /*position*/, Place place) { sources[list.id(place)] = vertex; });
    });
  } catch (...) {
    clear();
    throw;
  }
  if (remembers) sources_[type] = std::move(sources);
  return found;
}

void EdgeFinder::add(const Commit& commit, const Graph& graph) {
  for (auto& [type, sources] : sources_) {
    if (!make_room(sources, commit.edge_id_counts[type])) return clear();
  }
  if (sources_.empty()) return;
  const EdgeData* data = commit.edge_data.data();
  for (const Edit& edit : commit.edits) {
    if (!edit.has_data() || !graph.edges(edit.type).columns.any()) continue;
    const std::uint64_t id = data++->id;
    if (const auto known = sources_.find(edit.type); known != sources_.end())
      known->second[id] = edit.source;
  }
}

void EdgeFinder::clear() {
  sources_.clear();
  charge_.set(bytes_ = 0);
}

}  // namespace edgeloam::storage
