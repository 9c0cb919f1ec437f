#pragma once

#include <vector>

#include "query/shard/peers.h"
#include "storage/graph/graph.h"

namespace edgeloam::query {

/// What a rank may ask of a shard.
enum class Ask : std::uint32_t {
  kStanding,
  kHold,
  kRelease,
  // The rest are about a graph that the asker holds.
  kDraws,
  kNonEdges,
  kRows,
  kNulls,
  kDegrees,
  kEdges,
  kScan,
  kHotRows,
  kHotLists,
};

/// The shards of one snapshot, as one rank asks them. The peers must outlive it.
struct Owners {
  storage::Shard shard() const { return peers.shard(); }

  /// The start of a request, to which the caller adds.
  Packer request(Ask what) const { return Packer().put(what).put(graph.key().digest()); }
  Peers::Reply ask(std::uint32_t rank, const Packer& request) const {
    return peers.ask(rank, service, request.message());
  }

  /// Asks the owner of each number about it, after what `start` has. Each answers with an array
  /// that has `each` values for each of its items, and those come back in the items' order.
  template <class Value, class Item, class NumberOf>
  std::vector<Value> ask_each(const std::function<Packer()>& start, std::span<const Item> items,
                              NumberOf number_of, std::size_t each = 1) const {
    std::vector<std::vector<Item>> by_owner(shard().count);
    for (const Item& item : items) by_owner[shard().owner_of(number_of(item))].push_back(item);
    std::vector<std::optional<Peers::Reply>> replies(by_owner.size());
    for (std::uint32_t rank = 0; rank < replies.size(); ++rank) {
      if (!by_owner[rank].empty()) replies[rank] = ask(rank, start().put_all(by_owner[rank]));
    }
    const std::vector<Message> answers = peers.wait_for(std::move(replies));
    std::vector<const Value*> next(answers.size());
    for (std::size_t rank = 0; rank < answers.size(); ++rank) {
      if (!by_owner[rank].empty()) next[rank] = Unpacker(answers[rank]).all<Value>().data();
    }
    std::vector<Value> values;
    values.reserve(items.size() * each);
    for (const Item& item : items) {
      const Value*& own = next[shard().owner_of(number_of(item))];
      values.insert(values.end(), own, own + each);
      own += each;
    }
    return values;
  }

  Peers& peers;
  std::uint32_t service;
  const storage::Graph& graph;  ///< This rank's shard.
  const Runtime& runtime;
};

}  // namespace edgeloam::query
