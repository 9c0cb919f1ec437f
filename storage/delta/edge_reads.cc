#include "storage/delta/edge_reads.h"

#include <algorithm>

#include "storage/graph/edge_scan.h"

namespace edgeloam::storage {

void EdgeReads::settle(const std::function<void()>& pass) {
  for (;; exchange_answers()) {
    try {
      pass();
    } catch (const Error& error) {
      // A missing edge may cause these, and then does so on every rank alike.
      if (!is_guessing() ||
          (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kInvalidArgument &&
           error.code() != ErrorCode::kBadInput))
        throw;
    }
    if (!is_guessing()) return;
  }
}

std::vector<StoredEdge> EdgeReads::between(int type, Vertex source, Vertex target) {
  std::vector<StoredEdge> found;
  read({Kind::kBetween, type, source, target},
       [&](const StoredEdge& edge) { found.push_back(edge); });
  return found;
}

bool EdgeReads::has(int type, const StoredEdge& edge) {
  if (ranks_ != nullptr) {
    return std::ranges::any_of(between(type, edge.source, edge.target), [&](const StoredEdge& one) {
      return one.data.time == edge.data.time && one.data.id == edge.data.id;
    });
  }
  const EdgeSet& edges = graph().edges(type);
  const LiveList list = edges.adjacency(Direction::kOut).list(edge.source);
  const auto parallel =
      std::views::iota(list.lower_bound(edge.target, edge.data.time, edges.columns.times),
                       list.lower_bound(edge.target + 1, edge.data.time, edges.columns.times));
  return std::ranges::binary_search(parallel, edge.data.id, {}, [&](std::uint32_t position) {
    return list.id(list.locate(position));
  });
}

void EdgeReads::for_each_of(int type, Direction direction, Vertex vertex, const Visit& visit) {
  read({direction == Direction::kOut ? Kind::kOut : Kind::kIn, type, vertex}, visit);
}

void EdgeReads::for_each_before(int type, Time time, const Visit& visit) {
  read({Kind::kBefore, type, static_cast<std::uint64_t>(time)}, visit);
}

std::vector<StoredEdge> EdgeReads::with_ids(int type, std::vector<std::uint64_t> ids) {
  if (ranks_ == nullptr) return finder_.find(graph(), type, std::move(ids));
  std::vector<StoredEdge> found;
  for (const std::uint64_t id : ids)
    read({Kind::kWithId, type, id}, [&](const StoredEdge& edge) { found.push_back(edge); });
  return found;
}

void EdgeReads::read(const Question& question, const Visit& visit) {
  if (ranks_ == nullptr) return read_here(question, visit);
  const auto known = answers_.find(question);
  if (known == answers_.end()) return (void)open_.insert(question);
  std::ranges::for_each(known->second, visit);
}

// A shard finds nothing in a list that it does not own.
void EdgeReads::read_here(const Question& question, const Visit& visit) const {
  const EdgeSet& edges = graph().edges(question.type);
  const auto vertex = static_cast<Vertex>(question.first);
  if (question.kind == Kind::kBetween)
    return read_between(edges, vertex, static_cast<Vertex>(question.second), visit);
  if (question.kind == Kind::kBefore) {
    return for_each_out_list(
        graph(), question.type, memory_, [&](Vertex source, const LiveList& list) {
          for (std::uint32_t position = 0; position < list.degree; ++position) {
            const Place place = list.locate(position);
            if (list.time(place) >= static_cast<Time>(question.first)) break;
            visit({source, list.neighbor(place), list.data(place)});
          }
        });
  }
  const bool is_out = question.kind == Kind::kOut;
  const LiveList list = edges.adjacency(is_out ? Direction::kOut : Direction::kIn).list(vertex);
  list.for_each([&](std::uint32_t /*position*/, Place place) {
    StoredEdge edge{vertex, list.neighbor(place),
                    edges.columns.any() ? list.data(place) : EdgeData{}};
    if (!is_out) std::swap(edge.source, edge.target);
    visit(edge);
  });
}

void EdgeReads::read_between(const EdgeSet& edges, Vertex source, Vertex target,
                             const Visit& visit) const {
  const LiveList out = edges.adjacency(Direction::kOut).list(source);
  const LiveList in = edges.adjacency(Direction::kIn).list(target);
  const bool reads_out = ranks_ != nullptr || out.degree <= in.degree;
  const LiveList& list = reads_out ? out : in;
  const Vertex other = reads_out ? target : source;
  const bool by_time = edges.columns.times;  // and so it has to be read through
  for (std::uint32_t position = by_time ? 0 : list.lower_bound(other),
                     end = by_time ? list.degree : list.lower_bound(other + 1);
       position < end; ++position) {
    const Place place = list.locate(position);
    if (list.neighbor(place) == other)
      visit({source, target, edges.columns.any() ? list.data(place) : EdgeData{}});
  }
}

// Each question that this shard has edges for, and those edges.
Message EdgeReads::own_answers() {
  std::map<Question, std::vector<StoredEdge>> found;
  std::uint64_t count = 0;
  const auto add = [&](const Question& question, const StoredEdge& edge) {
    found[question].push_back(edge);
    if (++count % 4096 == 0) memory_.require("this commit", count * kBytesPerEdit);
  };
  std::map<int, std::vector<std::uint64_t>> ids;
  for (const Question& question : open_) {
    check_cancelled();
    question.kind == Kind::kWithId
        ? ids[question.type].push_back(question.first)
        : read_here(question, [&](const StoredEdge& edge) { add(question, edge); });
  }
  for (auto& [type, own] : ids) {
    for (const StoredEdge& edge : finder_.find(graph(), type, std::move(own)))
      add({Kind::kWithId, type, edge.data.id}, edge);
  }
  Packer answers;
  for (const auto& [question, edges] : found) answers.put(question).put_all(edges);
  return answers.message();
}

void EdgeReads::exchange_answers() {
  const std::vector<Message> all = ranks_->all_gather(own_answers());
  for (const Question& question : std::exchange(open_, {})) answers_.try_emplace(question);
  for (const Message& message : all) {
    for (Unpacker answers(message); !answers.ended();) {
      std::vector<StoredEdge>& edges = answers_[answers.get<Question>()];
      std::ranges::copy(answers.all<StoredEdge>(), std::back_inserter(edges));
    }
  }
  // In the order in which one store finds them.
  for (auto& [question, edges] : answers_) {
    if (question.kind == Kind::kBefore || question.kind == Kind::kWithId)
      std::ranges::stable_sort(edges, {}, &StoredEdge::source);
  }
}

}  // namespace edgeloam::storage
