#include <edgeloam/traversal.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/backend/graph_backend.h"
#include "storage/graph/graph.h"
#include "storage/runtime/runtime.h"

namespace edgeloam {
namespace {

// Calls visit(index, id) for the type's vertices in that range.
template <class Visit>
void for_each_id(const Snapshot& graph, const std::string& type, Index begin, Index end,
                 Visit visit) {
  constexpr Index kAtOnce = 4096;
  std::vector<Index> some;
  for (Index first = begin; first < end; first += kAtOnce) {
    check_cancelled();
    some.clear();
    for (Index index = first; index < std::min(first + kAtOnce, end); ++index) {
      if (graph.has_index(index, type)) some.push_back(index);
    }
    std::vector<Id> ids = graph.ids_of(some, type);
    for (std::size_t i = 0; i < some.size(); ++i) visit(some[i], ids[i]);
  }
}

}  // namespace

// An import numbers ids in order, so only those that came later are held, sorted and merged in.
Traversal::Frontier Traversal::in_id_order(const Snapshot& graph) {
  const auto local = detail::GraphBackend::of(graph).on_this_host("a whole-graph algorithm");
  MemoryPool& memory = local.runtime.memory();
  Frontier order;
  order.reserve(graph.vertex_count());
  Index start = 0;
  for (const std::string& type : graph.schema().vertex_types) {
    const auto add = [&](Index index) { order.push_back(static_cast<Vertex>(start + index)); };
    const Index count = graph.index_count(type);
    const std::size_t before = order.size();
    Index first_later = count;
    std::uint64_t text_bytes = 0;
    std::optional<Id> last;
    const storage::VertexSet& set = local.graph.vertices(find_vertex_type(graph.schema(), type));
    const auto runs = set.ids->runs();
    const bool starts_sorted = !set.text_ids && !runs.empty() && runs[0]->is_sorted();
    // The last that it has is read all the same, to compare the later ones with.
    Index unread = starts_sorted ? std::max<Index>(runs[0]->size(), 1) - 1 : 0;
    while (unread > 0 && set.is_removed(unread)) --unread;
    for (Index index = 0; index < unread; ++index) {
      if (!set.is_removed(index)) add(index);
    }
    for_each_id(graph, type, unread, count, [&](Index index, Id& id) {
      if (index < first_later && last < id) {
        last = std::move(id);
        return add(index);
      }
      first_later = std::min(first_later, index);
      if (const auto* text = std::get_if<std::string>(&id)) text_bytes += text->size();
    });
    if (first_later < count) {
      std::vector<std::pair<Id, Index>> later;
      const Reservation room = memory.reserve(
          "sorting the ids", {.least = order.capacity() * sizeof(Vertex) + text_bytes +
                                       (count - first_later) * sizeof later[0]});
      later.reserve(count - first_later);
      for_each_id(graph, type, first_later, count,
                  [&](Index index, Id& id) { later.emplace_back(std::move(id), index); });
      std::ranges::sort(later, std::greater());
      order.resize(before);
      for_each_id(graph, type, 0, first_later, [&](Index index, const Id& id) {
        for (; !later.empty() && later.back().first < id; later.pop_back())
          add(later.back().second);
        add(index);
      });
      for (; !later.empty(); later.pop_back()) add(later.back().second);
    }
    start += count;
  }
  return order;
}

}  // namespace edgeloam
