#include "query/shard/hot_copies.h"

#include <algorithm>
#include <numeric>

#include "query/sample/draw/weighted_list.h"
#include "storage/read/list_scanner.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

struct HotRequest {
  int number;  // of the column, or of the edge type
  unsigned arrays;
  Direction direction;
  std::uint32_t unused = 0;
  std::uint64_t most_bytes;
};

// With the scores and the order.
constexpr std::uint64_t kBytesPerCandidate = 24;

// By place: how many lists that are followed in that direction have the vertex.
std::vector<float> uses_of(const storage::Graph& graph, int vertex_type, Direction direction,
                           MemoryPool& memory) {
  const storage::Shard shard = graph.shard();
  std::vector<float> uses(shard.count_below(graph.vertices(vertex_type).index_count));
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    if (edges.neighbor_type(direction) != vertex_type) continue;
    check_cancelled();
    const storage::LiveAdjacency lists = edges.adjacency(storage::opposite(direction));
    for (std::size_t place = 0; place < uses.size(); ++place)
      uses[place] += static_cast<float>(lists.list(shard.number_at(place)).degree);
    if (!memory.admit(lists.sealed.pages(EdgeArrays::kOffsets)))
      lists.sealed.release(EdgeArrays::kOffsets);
  }
  return uses;
}

// The places that are used most for their size, as far as they fit, in rising order.
std::vector<Index> best_places(std::vector<float> uses, std::uint64_t most_bytes,
                               const std::function<std::uint64_t(std::size_t)>& bytes_of) {
  // By the high bits of their worth, which tell it to within a percent.
  const auto class_of = [&](std::size_t place) {
    return std::bit_cast<std::uint32_t>(uses[place]) >> 16;
  };
  std::vector<std::uint64_t> room(1 << 15);
  for (std::size_t place = 0; place < uses.size(); ++place) {
    const std::uint64_t bytes = bytes_of(place);
    uses[place] /= static_cast<float>(bytes);
    room[class_of(place)] += bytes;
  }
  for (std::uint64_t& bytes : room | std::views::reverse)
    most_bytes -= bytes = std::min(bytes, most_bytes);
  std::vector<Index> places;
  for (std::size_t place = 0; place < uses.size(); ++place) {
    std::uint64_t& left = room[class_of(place)];
    if (uses[place] == 0 || left == 0 || bytes_of(place) > left) continue;
    left -= bytes_of(place);
    places.push_back(static_cast<Index>(place));
  }
  return places;
}

std::uint64_t edge_bytes_of(unsigned arrays, storage::EdgeColumns columns) {
  return sizeof(Vertex) + ((arrays & EdgeArrays::kWeightSums) != 0 ? sizeof(std::uint64_t) : 0) +
         ((arrays & EdgeArrays::kTimes) != 0 ? sizeof(Time) : 0) +
         ((arrays & EdgeArrays::kIds) != 0 ? columns.id_bytes : 0);
}

// Whole lists, as a compaction would write those of their arrays that draws read.
struct ListCopy {
  ListCopy(std::uint32_t edges, unsigned arrays, storage::EdgeColumns columns)
      : id_words((arrays & EdgeArrays::kIds) != 0 ? columns.id_bytes / 4 : 0),
        neighbors(edges),
        sums((arrays & EdgeArrays::kWeightSums) != 0 ? edges : 0),
        times((arrays & EdgeArrays::kTimes) != 0 ? edges : 0),
        ids(std::size_t{edges} * id_words) {}

  void put(const storage::LiveList& list, std::size_t first) {
    list.for_each([&](std::uint32_t position, storage::Place place) {
      neighbors[first + position] = list.neighbor(place);
      if (!times.empty()) times[first + position] = list.time(place);
      for (unsigned word = 0; word < id_words; ++word)
        ids[(first + position) * id_words + word] =
            static_cast<std::uint32_t>(list.id(place) >> 32 * word);
    });
    if (sums.empty()) return;
    std::vector<std::uint64_t> own;
    append_weight_sums(list, own);
    std::ranges::copy(own, sums.data() + first);
  }

  unsigned id_words;
  std::vector<Vertex> neighbors;
  std::vector<std::uint64_t> sums;
  std::vector<Time> times;
  std::vector<std::uint32_t> ids;
};

// Weights are read only to make their sums.
unsigned copied_arrays(const Route& route) {
  return route.arrays & ~unsigned{EdgeArrays::kWeights};
}

}  // namespace

Message choose_hot_rows(const storage::Graph& graph, Unpacker request, const Runtime& runtime,
                        const std::function<void(int, std::span<const Index>, Packer&)>& put_rows) {
  const auto asked = request.get<HotRequest>();
  const std::uint64_t count = graph.own_row_count(asked.number);
  std::vector<Index> places;
  {
    const Reservation room =
        runtime.memory().reserve("choosing hot rows", {.least = count * kBytesPerCandidate});
    places = best_places(uses_of(graph, graph.schema().columns[asked.number].type, asked.direction,
                                 runtime.memory()),
                         asked.most_bytes,
                         [bytes = graph.table(asked.number).row_bytes()](auto) { return bytes; });
  }
  Packer answer({}, asked.most_bytes + PlaceSet::bytes_for(count) + 64);
  PlaceSet::pack(places, count, answer);
  put_rows(asked.number, places, answer);
  return answer.message();
}

Message choose_hot_lists(const storage::Graph& graph, Unpacker request, const Runtime& runtime) {
  const auto asked = request.get<HotRequest>();
  const storage::Shard shard = graph.shard();
  const storage::EdgeSet& edges = graph.edges(asked.number);
  const storage::LiveAdjacency lists = edges.adjacency(asked.direction);
  const int type = edges.own_type(asked.direction);
  const std::uint64_t count = shard.count_below(graph.vertices(type).index_count);
  MemoryPool& memory = runtime.memory();
  const std::uint64_t window_bytes = storage::window_bytes_within(memory.limit());
  const Reservation room =
      memory.reserve("choosing hot lists",
                     {.least = count * kBytesPerCandidate + 2 * asked.most_bytes + 2 * window_bytes,
                      .caches = lists.sealed.pages(EdgeArrays::kOffsets)});

  const std::uint64_t edge_bytes = edge_bytes_of(asked.arrays, edges.columns);
  const std::vector<Index> places = best_places(
      uses_of(graph, type, asked.direction, memory),
      std::min<std::uint64_t>(asked.most_bytes, UINT32_MAX), [&](std::size_t place) {
        return sizeof(std::uint32_t) + edge_bytes * lists.list(shard.number_at(place)).degree;
      });
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> offsets{0};
  for (const Index place : places) {
    vertices.push_back(static_cast<Vertex>(shard.number_at(place)));
    offsets.push_back(offsets.back() + lists.list(vertices.back()).degree);
  }
  ListCopy copy(offsets.back(), asked.arrays, edges.columns);
  const unsigned read = (asked.arrays & ~unsigned{EdgeArrays::kWeightSums}) |
                        (copy.sums.empty() ? 0 : unsigned{EdgeArrays::kWeights});
  storage::ListScanner(memory.admit(lists.sealed.pages(read)) ? 0 : window_bytes)
      .scan(lists, read, vertices,
            [&](std::size_t i, const storage::LiveList& list) { copy.put(list, offsets[i]); });
  Packer answer({}, asked.most_bytes + PlaceSet::bytes_for(count) + 128);
  PlaceSet::pack(places, count, answer);
  answer.put_all(offsets).put_all(copy.neighbors).put_all(copy.sums).put_all(copy.times);
  return answer.put_all(copy.ids).message();
}

HotRowCopies::HotRowCopies(std::vector<Message> answers, std::size_t row_bytes)
    : parts_(answers.size()), row_bytes_(row_bytes) {
  for (std::size_t rank = 0; rank < answers.size(); ++rank) {
    Part& part = parts_[rank];
    Unpacker from(part.message = std::move(answers[rank]));
    if (from.ended()) continue;
    part.places = PlaceSet(from);
    part.values = from.all<std::byte>().data();
  }
}

HotListCopies::HotListCopies(std::vector<Message> answers, storage::Shard shard)
    : parts_(answers.size()), shard_(shard) {
  for (std::size_t rank = 0; rank < answers.size(); ++rank) {
    Part& part = parts_[rank];
    Unpacker from(part.message = std::move(answers[rank]));
    if (from.ended()) continue;
    part.places = PlaceSet(from);
    part.offsets = from.all<std::uint32_t>();
    part.arrays.neighbors.show(std::as_bytes(from.all<Vertex>()));
    part.arrays.weight_sums.show(std::as_bytes(from.all<std::uint64_t>()));
    part.arrays.times.show(std::as_bytes(from.all<Time>()));
    part.arrays.ids.show(std::as_bytes(from.all<std::uint32_t>()));
  }
}

storage::LiveList HotListCopies::list(Vertex vertex) const {
  const Part& part = parts_[shard_.owner_of(vertex)];
  const std::uint32_t* bounds = &part.offsets[part.places.rank_of(shard_.place_of(vertex))];
  return {.arrays = &part.arrays,
          .edited = &storage::kUnedited,
          .begin = bounds[0],
          .sealed_degree = bounds[1] - bounds[0],
          .degree = bounds[1] - bounds[0]};
}

HotCopies::Entry& HotCopies::entry(const Key& key) {
  return entries_
      .try_emplace(key, Entry{.part = static_cast<unsigned>(entries_.size()), .copies = {}})
      .first->second;
}

std::shared_ptr<const void> HotCopies::find(const Owners& owners, const Key& key,
                                            const Fetch& fetch) {
  MemoryPool& memory = owners.runtime.memory();
  const std::uint64_t others = owners.shard().count - 1;
  std::unique_lock lock(mutex_);
  Entry& own = entry(key);
  if (own.copies || own.is_coming || own.missed_bytes == 0) return own.copies;
  // All of them together take a quarter of the budget at the most, and none more than half of the
  // rest of that.
  std::uint64_t room = memory.limit() / 4;
  for (const auto& [its_key, other] : entries_) room -= std::min(room, other.bytes);
  const std::uint64_t index_bytes = PlaceSet::bytes_for(fetch.places);
  const std::uint64_t fitting = room / 2 / others;
  const std::uint64_t each =
      std::min(static_cast<std::uint64_t>(share_ * static_cast<double>(fetch.whole_bytes)),
               fitting - std::min(fitting, index_bytes));
  const std::uint64_t bytes = (each + index_bytes) * others;
  if (each == 0 || own.missed_bytes < bytes) return nullptr;
  own.missed_bytes = 0;
  own.is_coming = true;
  lock.unlock();

  std::shared_ptr<const void> copies;
  try {
    if (memory.admit(std::array{Cache(shared_from_this(), bytes, own.part)})) {
      std::vector<std::optional<Peers::Reply>> replies(others + 1);
      for (std::uint32_t rank = 0; rank <= others; ++rank) {
        if (rank != owners.shard().index) replies[rank] = owners.ask(rank, fetch.request(each));
      }
      copies = fetch.keep(owners.peers.wait_for(std::move(replies)));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a batch that is hit by it will fail
  }
  if (copies && !memory.admit(std::array{Cache(shared_from_this(), bytes, own.part)})) copies = {};
  lock.lock();
  own.is_coming = false;
  own.bytes = copies ? bytes : 0;
  return own.copies = std::move(copies);
}

std::shared_ptr<const HotRowCopies> HotCopies::rows(const Owners& owners, int column,
                                                    Direction direction) {
  const storage::Graph& graph = owners.graph;
  if (graph.schema().columns[column].of_edges) return nullptr;  // no edge is drawn much more
  const std::size_t row_bytes = graph.table(column).row_bytes();
  const std::uint64_t places = graph.own_row_count(column) + 1;
  return std::static_pointer_cast<const HotRowCopies>(find(
      owners, {column, 0, direction},
      {.whole_bytes = places * row_bytes,
       .places = places,
       .request =
           [&](std::uint64_t bytes) {
             return owners.request(Ask::kHotRows).put(HotRequest{column, 0, direction, 0, bytes});
           },
       .keep =
           [&](std::vector<Message> answers) {
             return std::make_shared<const HotRowCopies>(std::move(answers), row_bytes);
           }}));
}

std::shared_ptr<const HotListCopies> HotCopies::lists(const Owners& owners, const Route& route,
                                                      Direction direction) {
  const unsigned arrays = copied_arrays(route);
  const std::uint64_t places =
      owners.shard().place_of(owners.graph.vertices(route.own_type).index_count) + 1;
  return std::static_pointer_cast<const HotListCopies>(
      find(owners, {route.edge_type, arrays, direction},
           {.whole_bytes =
                places * sizeof(std::uint32_t) + owners.graph.edges(route.edge_type).edge_count *
                                                     edge_bytes_of(arrays, route.columns),
            .places = places,
            .request =
                [&](std::uint64_t bytes) {
                  return owners.request(Ask::kHotLists)
                      .put(HotRequest{route.edge_type, arrays, direction, 0, bytes});
                },
            .keep =
                [&](std::vector<Message> answers) {
                  return std::make_shared<const HotListCopies>(std::move(answers), owners.shard());
                }}));
}

void HotCopies::missed_rows(int column, Direction direction, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  entry({column, 0, direction}).missed_bytes += bytes;
}

void HotCopies::missed_lists(const Route& route, Direction direction, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  entry({route.edge_type, copied_arrays(route), direction}).missed_bytes += bytes;
}

void HotCopies::release(unsigned part) {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, own] : entries_) {
    if (own.part == part) own = {.part = part, .is_coming = own.is_coming, .copies = {}};
  }
}

}  // namespace edgeloam::query
