// The part of ParsedInput that is for ranks which import together. A vertex's owner follows from
// its index, which is known only after the last row. So that no rank has to hold all edges until
// then, each keeps some stripes of the rows, and passes them on afterwards.
#include <bit>
#include <numeric>

#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {
namespace {

constexpr std::uint64_t kStripeRows = 1 << 14;

struct BlockHead {
  int type;
  int time_digits;
  int mirrored;
};

// An interned key depends on the order in which threads met the ids.
std::uint64_t checksum_of(const EdgeBlock& block, std::size_t row, std::uint64_t number) {
  const EdgeData data = block.data(row);
  const auto [source, target] = block.edges[row];
  std::uint64_t sum = number;
  for (const std::uint64_t part :
       {std::uint64_t{std::min(source, IdKeys::kFirstInterned)} << 32 |
            std::min(target, IdKeys::kFirstInterned),
        std::uint64_t{std::bit_cast<std::uint32_t>(data.weight)},
        static_cast<std::uint64_t>(DecimalTime{data.time, block.time_digits}.trimmed().value)})
    sum = std::rotl((sum ^ part) * 0x9E37'79B9'7F4A'7C15, 29);
  return sum;
}

// An edge's id also tells its order of arrival, which matters where edges carry anything.
void pack_rows(const EdgeBlock& block, std::span<const std::size_t> rows, bool with_ids,
               Packer& into) {
  EdgeBlock some = block.select(rows);
  for (std::size_t i = 0; with_ids && block.ids.empty() && i < rows.size(); ++i)
    some.ids.push_back(block.first_id + rows[i]);
  into.put(BlockHead{block.type, block.time_digits, block.mirrored ? 1 : 0});
  into.put_all(some.edges).put_all(some.weights).put_all(some.times).put_all(some.ids);
}

// Joins those of one kind, so that a rank does not hold more blocks the more ranks there are.
void unpack_rows(Unpacker& from, std::map<std::tuple<int, int, int>, EdgeBlock>& blocks) {
  const auto head = from.get<BlockHead>();
  EdgeBlock& block = blocks[{head.type, head.time_digits, head.mirrored}];
  block.type = head.type;
  block.time_digits = head.time_digits;
  block.mirrored = head.mirrored != 0;
  const auto append = [&]<class T>(std::vector<T>& values) {
    const std::span<const T> more = from.all<T>();
    values.insert(values.end(), more.begin(), more.end());
  };
  append(block.edges);
  append(block.weights);
  append(block.times);
  append(block.ids);
}

}  // namespace

void ParsedInput::hold_own_stripes(const EdgeBlock& block) {
  mark_small_ids(block);
  std::uint64_t& number = rows_read_[block.type];
  for (std::size_t row = 0; row < block.edges.size(); ++row)
    row_checksum += checksum_of(block, row, number + row);
  std::vector<std::size_t> rows;
  for (std::size_t first = 0; first < block.edges.size(); first += rows.size()) {
    rows.resize(std::min(block.edges.size() - first, kStripeRows - number % kStripeRows));
    if (!stripes.owns(std::exchange(number, number + rows.size()) / kStripeRows)) continue;
    std::iota(rows.begin(), rows.end(), first);
    EdgeBlock own = block.select(rows);
    own.first_id = block.first_id + first;
    own.generation = block.generation;
    hold(std::move(own));
  }
}

void ParsedInput::send_edges_to_owners(Collective& ranks) {
  const Shard shard = ranks.shard();
  const std::uint64_t step_bytes = std::min<std::uint64_t>(limits_.sort_bytes / 16, 32 << 20);
  std::ranges::fill(block_numbers_, std::vector<std::size_t>());
  EdgeBlock loaded;
  std::vector<std::vector<std::size_t>> rows(shard.count);
  for (std::size_t next = 0, end = blocks_.size(); !ranks.holds_for_all(next == end);) {
    if (between_blocks) between_blocks();
    std::vector<Packer> parts(shard.count);
    for (std::uint64_t bytes = 0; next < end && bytes <= step_bytes; ++next) {
      HeldBlock& held = blocks_[next];
      if (held.rows_on_disk != 0) load(held, loaded);
      const EdgeBlock& block = held.rows_on_disk != 0 ? loaded : held.block;
      bytes += block.memory_bytes();
      for (std::size_t row = 0; row < block.edges.size(); ++row) {
        const std::uint32_t of_source = shard.owner_of(block.edges[row].source);
        const std::uint32_t of_target = shard.owner_of(block.edges[row].target);
        rows[of_source].push_back(row);
        if (of_target != of_source) rows[of_target].push_back(row);
      }
      const EdgeType& type = schema.edge_types[block.type];
      for (std::uint32_t rank = 0; rank < shard.count; ++rank) {
        pack_rows(block, rows[rank], type.has_ids || type.has_weights || type.has_times,
                  parts[rank]);
        rows[rank].clear();
      }
      block_bytes_ -= held.block.memory_bytes();
      held.block.drop_rows();
      held.rows_on_disk = 0;
    }
    std::vector<Message> sent(parts.size());
    std::ranges::transform(parts, sent.begin(), &Packer::message);
    std::map<std::tuple<int, int, int>, EdgeBlock> received;
    for (const Message& message : ranks.all_to_all(std::move(sent))) {
      for (Unpacker part(message); !part.ended();) unpack_rows(part, received);
    }
    for (auto& [kind, block] : received) hold(std::move(block));
  }
}

}  // namespace edgeloam::storage
