// Copies of the other shards' busiest rows and lists, which spare a rank most of its traffic.
//
// A vertex is drawn about as often as it has edges in the other direction, and its owner knows that
// number. So each owner chooses its own, with no count of uses and no agreement. A rank fetches a
// set once it has asked for as many bytes as that takes, so a short call pays for none.
#pragma once

#include <atomic>
#include <deque>
#include <map>

#include "query/sample/job/sample_rule.h"
#include "query/shard/owners.h"
#include "query/shard/place_set.h"

namespace edgeloam::query {

class HotRowCopies {
 public:
  /// By rank, and empty for this one.
  HotRowCopies(std::vector<Message> answers, std::size_t row_bytes);

  /// As it is stored, or null.
  const std::byte* find(std::uint32_t owner, std::uint64_t place) const {
    const std::uint32_t rank = parts_[owner].places.rank_of(place);
    const auto address = reinterpret_cast<std::uintptr_t>(parts_[owner].values) + rank * row_bytes_;
    return std::bit_cast<const std::byte*>(address * (rank != PlaceSet::kAbsent ? 1 : 0));
  }

 private:
  struct Part {
    Message message;
    PlaceSet places;
    const std::byte* values = nullptr;
  };

  std::vector<Part> parts_;
  std::size_t row_bytes_;
};

class HotListCopies {
 public:
  HotListCopies(std::vector<Message> answers, storage::Shard shard);

  bool has(std::uint32_t owner, Vertex vertex) const {
    return parts_[owner].places.rank_of(shard_.place_of(vertex)) != PlaceSet::kAbsent;
  }
  /// Requires one that it has.
  storage::LiveList list(Vertex vertex) const;

 private:
  struct Part {
    Message message;
    PlaceSet places;
    std::span<const std::uint32_t> offsets;
    storage::EdgeArrays arrays;
  };

  std::deque<Part> parts_;
  storage::Shard shard_;
};

/// Those of one snapshot. They are a cache of the memory pool. Safe from many threads.
class HotCopies : public std::enable_shared_from_this<HotCopies> {
 public:
  /// `share` is that of the rows, and of the lists' bytes, that is kept.
  explicit HotCopies(double share) : share_(share) {}

  /// Each is null while there are none. `direction` is the one that samples follow.
  std::shared_ptr<const HotRowCopies> rows(const Owners& owners, int column, Direction direction);
  std::shared_ptr<const HotListCopies> lists(const Owners& owners, const Route& route,
                                             Direction direction);
  /// Each counts bytes that came from other ranks.
  void missed_rows(int column, Direction direction, std::uint64_t bytes);
  void missed_lists(const Route& route, Direction direction, std::uint64_t bytes);

  void release(unsigned part);

 private:
  // A column and no arrays, or an edge type and its EdgeArrays.
  using Key = std::tuple<int, unsigned, Direction>;
  struct Entry {
    unsigned part = 0;
    std::uint64_t missed_bytes = 0;
    std::uint64_t bytes = 0;
    bool is_coming = false;
    std::shared_ptr<const void> copies;
  };
  struct Fetch {
    std::uint64_t whole_bytes;  // of each other shard
    std::uint64_t places;
    std::function<Packer(std::uint64_t most_bytes)> request;
    std::function<std::shared_ptr<const void>(std::vector<Message>)> keep;
  };

  Entry& entry(const Key& key);  // requires the mutex
  std::shared_ptr<const void> find(const Owners& owners, const Key& key, const Fetch& fetch);

  const double share_;
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

/// What an owner answers.
Message choose_hot_rows(const storage::Graph& graph, Unpacker request, const Runtime& runtime,
                        const std::function<void(int, std::span<const Index>, Packer&)>& put_rows);
Message choose_hot_lists(const storage::Graph& graph, Unpacker request, const Runtime& runtime);

}  // namespace edgeloam::query
