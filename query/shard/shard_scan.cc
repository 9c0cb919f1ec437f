#include "query/shard/shard_scan.h"

#include <algorithm>

namespace edgeloam::query {
namespace {

// What one shard has found, and the cursor before each of those edges.
struct ScannedPart {
  explicit ScannedPart(Unpacker from)
      : end(from.get<std::uint64_t>()), cursors(from.all<std::uint64_t>()) {
    detail::for_each_field<EdgeList>([&](auto field) {
      auto& values = edges.*field.kMember;
      const auto sent = from.all<std::ranges::range_value_t<decltype(values)>>();
      values.assign(sent.begin(), sent.end());
    });
  }

  std::uint64_t next() const { return taken < cursors.size() ? cursors[taken] : end; }

  std::uint64_t end;
  std::span<const std::uint64_t> cursors;
  EdgeList edges;
  std::size_t taken = 0;
};

constexpr std::uint64_t kScanEnded = UINT64_MAX;

}  // namespace

EdgeRun scan_shards(const Owners& owners, std::int64_t cursor, std::int64_t limit,
                    const QueryOptions& options) {
  const std::uint32_t count = owners.shard().count;
  Packer request = owners.request(Ask::kScan);
  request.put(cursor).put(limit < 1 ? limit : (limit - 1) / count + 1);
  request.put(options.direction).put(options.since).put(options.before).put(options.max_edges);
  request.put_all(options.source_type).put_all(options.target_type);
  for (const std::string& type : options.edge_types) request.put_all(type);
  std::vector<std::optional<Peers::Reply>> replies(count);
  for (std::uint32_t rank = 0; rank < count; ++rank) replies[rank] = owners.ask(rank, request);
  const std::vector<Message> answers = owners.peers.wait_for(std::move(replies));
  std::vector<ScannedPart> parts;
  parts.reserve(count);
  for (const Message& answer : answers) parts.emplace_back(Unpacker(answer));

  // It ends where the first shard's does, since that one's next edge is not known.
  EdgeRun run;
  while (true) {
    ScannedPart& first = *std::ranges::min_element(parts, {}, &ScannedPart::next);
    if (first.next() == kScanEnded) return run;
    if (first.taken == first.cursors.size() || std::ssize(run.edges.sources) == limit) {
      run.next_cursor = static_cast<std::int64_t>(first.next());
      return run;
    }
    detail::for_each_field<EdgeList>([&](auto field) {
      (run.edges.*field.kMember).push_back((first.edges.*field.kMember)[first.taken]);
    });
    ++first.taken;
  }
}

Message answer_scan(const LocalPoints& points, Unpacker request) {
  const auto cursor = request.get<std::int64_t>();
  const auto limit = request.get<std::int64_t>();
  QueryOptions options;
  options.direction = request.get<Follow>();
  options.since = request.get<std::optional<Time>>();
  options.before = request.get<std::optional<Time>>();
  options.max_edges = request.get<std::int64_t>();
  options.source_type = request.text();
  options.target_type = request.text();
  while (!request.ended()) options.edge_types.emplace_back(request.text());

  std::vector<std::uint64_t> cursors;
  const EdgeRun run = points.scan_own_edges(cursor, limit, options, &cursors);
  Packer answer;
  answer.put(run.next_cursor ? static_cast<std::uint64_t>(*run.next_cursor) : kScanEnded);
  answer.put_all(cursors);
  detail::for_each_field<EdgeList>([&](auto field) { answer.put_all(run.edges.*field.kMember); });
  return answer.message();
}

}  // namespace edgeloam::query
