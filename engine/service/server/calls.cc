#include "engine/service/server/calls.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/backend/graph_backend.h"
#include "engine/backend/store_backend.h"
#include "engine/service/wire/codec.h"
#include "engine/service/wire/edits.h"
#include "engine/service/wire/result_limit.h"

namespace edgeloam::service {
namespace {

wire::Numbers numbers_of(const std::vector<std::int64_t>& values) {
  wire::Numbers numbers;
  pack<std::int64_t>(values, numbers.values);
  return numbers;
}

double unpacked_id_bytes(const wire::Ids& ids) {
  const std::size_t count = std::max(ids.integers.size() / sizeof(std::int64_t),
                                     ids.lengths.size() / sizeof(std::int32_t));
  return static_cast<double>(count * (sizeof(Id) + 16) + ids.text.size());
}

}  // namespace

Calls::Calls(Host& host, const Socket& socket, std::string peer)
    : host_(host),
      peer_(std::move(peer)),
      access_(host.has_tokens() ? std::nullopt : host.access_of(socket)) {}

void Calls::require_access() const {
  if (access_) return;
  fail(ErrorCode::kPermissionDenied, "{}",
       host_.has_tokens()
           ? "the server needs a token: call hello first"
           : "the server has no token, so it admits only users who may read the "
             "store's files, and this one may not; start it with a token file to admit others");
}

void Calls::require_write_access() const {
  if (host_.database.access() != Access::kWrite)
    fail(ErrorCode::kPermissionDenied, "the server is read-only");
  if (access_ == Access::kWrite) return;
  fail(ErrorCode::kPermissionDenied, "{}",
       host_.has_tokens()
           ? "the token is read-only"
           : "the server has no token, and this user may not write the store's files; start it "
             "with a token file to let others write");
}

// A client's connections come and go, and the server may have been restarted on another store.
void Calls::require_store_of(const std::string& identity) const {
  if (identity.empty() ||
      detail::StoreBackend::of(host_.database).has_passed(storage::History::Point::parse(identity)))
    return;
  fail(ErrorCode::kNotFound,
       "the server's store was replaced by another, or by an older copy of itself: connect again");
}

void Calls::hold(std::string_view work, double bytes) {
  const Runtime* runtime = detail::StoreBackend::of(host_.database).runtime();
  if (runtime != nullptr && bytes > 64 << 10)
    held_.push_back(runtime->memory().reserve(work, {.least = static_cast<std::uint64_t>(bytes)}));
}

// A result is there twice while it is packed.
void Calls::require_result(double count, double bytes_each) {
  require_result_within(host_.options.max_result_bytes, count * bytes_each);
  hold("this result", 2 * count * bytes_each);
}

SampleOptions Calls::limited(const wire::SampleOptions& given) const {
  std::uint64_t excluded_bytes = 0;  // far more than travels, since each edge gets its type's name
  for (const wire::EdgeEnds& ends : given.excluded_edges)
    excluded_bytes +=
        ends.sources.size() / sizeof(std::uint32_t) * (sizeof(EdgeEnds) + ends.type.size());
  if (excluded_bytes > host_.options.max_result_bytes) {
    fail(ErrorCode::kTooLarge, "the excluded edges take {} once unpacked: send fewer",
         format_bytes(excluded_bytes));
  }
  auto options = from_wire<SampleOptions>(given);
  // So that a batch that cannot be sent is not finished first.
  const auto most =
      static_cast<std::int64_t>(host_.options.max_result_bytes / sizeof(std::uint32_t));
  options.max_edges = options.max_edges == 0 ? most : std::min(options.max_edges, most);
  return options;
}

wire::Greeting Calls::hello(const wire::HelloRequest& request) {
  host_.has_tokens() ? (void)(access_ = host_.access_of(request.token)) : require_access();
  if (!access_)
    fail(ErrorCode::kPermissionDenied, "{}",
         request.token.empty()
             ? diagnostic("the server needs a token: give {}", option(&ConnectOptions::token_file))
             : "the token is wrong");
  wire::Greeting greeting;
  greeting.version = version();
  greeting.may_write = access_ == Access::kWrite && host_.database.access() == Access::kWrite;
  greeting.max_request_bytes = static_cast<std::int64_t>(host_.options.max_request_bytes);
  greeting.max_result_bytes = static_cast<std::int64_t>(host_.options.max_result_bytes);
  greeting.idle_seconds = host_.options.idle_timeout_seconds;
  greeting.identity = host_.database.identity();
  return greeting;
}

wire::StoreInfo Calls::info(const wire::Nothing& /*request*/) {
  return to_wire<wire::StoreInfo>(host_.database.info());
}

wire::ServerStats Calls::stats(const wire::Nothing& /*request*/) {
  return to_wire<wire::ServerStats>(host_.stats());
}

wire::PinnedSnapshot Calls::pin(const wire::PinRequest& request) {
  require_store_of(request.identity);
  const auto as_of = from_wire<AsOf>(request.as_of);
  const Snapshot graph =
      as_of.is_latest() ? host_.snapshot(request.key) : host_.database.snapshot_at(as_of);
  wire::PinnedSnapshot pinned;
  pinned.identity = host_.database.identity();
  pinned.key = graph.key();
  pinned.commit_number = graph.commit_number();
  to_wire(graph.schema(), pinned.schema);
  const detail::GraphBackend& backend = detail::GraphBackend::of(graph);
  for (int type = 0; type < std::ssize(graph.schema().vertex_types); ++type) {
    pinned.index_counts.push_back(backend.vertices(type).index_count);
    pinned.removed.push_back(packed<std::uint32_t>(backend.vertices(type).removed.all()));
  }
  for (int type = 0; type < std::ssize(graph.schema().edge_types); ++type) {
    pinned.edge_counts.push_back(backend.edge_counts(type).edges);
    pinned.edge_id_counts.push_back(backend.edge_counts(type).ids);
  }
  pinned.lease = host_.leases.grant(graph, peer_);
  return pinned;
}

wire::Nothing Calls::renew(const wire::LeaseList& request) {
  host_.leases.renew(unpacked<std::int64_t>(request.leases));
  return {};
}

wire::Nothing Calls::release(const wire::LeaseList& request) {
  host_.leases.release(unpacked<std::int64_t>(request.leases));
  return {};
}

wire::Numbers Calls::find(const wire::FindRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  hold("looking up these ids", unpacked_id_bytes(request.ids));
  const std::vector<Id> ids = unpacked_ids(request.ids);
  std::vector<Index> indices(ids.size());
  if (!ids.empty())
    detail::GraphBackend::of(graph).find(
        ids, detail::GraphBackend::of(graph).names().vertex_type(request.type), indices.data());
  return numbers_of(indices);
}

wire::Ids Calls::ids_of(const wire::VerticesRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  // In parts, so that a result that is too large is not made first.
  constexpr std::size_t kPart = 4096;
  const std::vector<Index> vertices = unpacked_indices(request.vertices);
  hold("these ids", static_cast<double>(vertices.size() * 2 * sizeof(Id)));
  std::vector<Id> ids;
  double bytes = 0;
  for (std::size_t first = 0; first < vertices.size(); first += kPart) {
    for (Id& id :
         graph.ids_of(std::span(vertices).subspan(first, std::min(kPart, vertices.size() - first)),
                      request.type)) {
      const auto* text = std::get_if<std::string>(&ids.emplace_back(std::move(id)));
      bytes += static_cast<double>(text != nullptr ? text->size() : sizeof(std::int64_t));
    }
    require_result_within(host_.options.max_result_bytes, bytes);
  }
  wire::Ids packed_ids;
  pack_ids(ids, packed_ids);
  return packed_ids;
}

wire::Numbers Calls::degrees(const wire::VerticesRequest& request) {
  return numbers_of(host_.leases.use(request.lease)
                        .degrees(unpacked_indices(request.vertices),
                                 from_wire<Direction>(request.direction), request.type));
}

wire::Neighbors Calls::neighbors(const wire::NeighborsRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  const auto direction = from_wire<Direction>(request.direction);
  require_result(static_cast<double>(graph.degree(request.vertex, direction, request.type)),
                 request.with_edge_data ? 24 : 4);
  if (request.with_edge_data)
    return to_wire<wire::Neighbors>(graph.edges(request.vertex, direction, request.type));
  wire::Neighbors found;
  pack<std::uint32_t>(graph.neighbors(request.vertex, direction, request.type), found.vertices);
  return found;
}

const wire::Subgraph& Calls::sample(const wire::SampleRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  sample_.emplace(detail::GraphBackend::of(graph).sample_epoch(
      from_wire<Seeds>(request.seeds), limited(request.options), {},
      {.served = true, .only_batch = request.batch}));
  return sample_->next(host_.options.max_result_bytes).subgraph;
}

wire::Hop Calls::sample_hop(const wire::SampleRequest& request) {
  return to_wire<wire::Hop>(host_.leases.use(request.lease)
                                .sample_hop(unpacked_indices(request.seeds.vertices),
                                            limited(request.options), request.seeds.type,
                                            request.batch));
}

wire::BegunEpoch Calls::begin_epoch(const wire::EpochRequest& request) {
  epoch_lease_ = request.lease;
  epoch_.reset();
  const Snapshot snapshot = host_.leases.use(request.lease);
  const detail::GraphBackend& graph = detail::GraphBackend::of(snapshot);
  const SampleOptions options = limited(request.options);
  const auto batching = from_wire<BatchOptions>(request.batching);
  return epoch_
      .emplace(request.__isset.links ? graph.sample_links(from_wire<Links>(request.links), options,
                                                          batching, {.served = true})
                                     : graph.sample_epoch(from_wire<Seeds>(request.seeds), options,
                                                          batching, {.served = true}))
      .outline();
}

const wire::EpochBatch& Calls::next_batch(const wire::Nothing& /*request*/) {
  if (!epoch_)
    fail(ErrorCode::kInvalidArgument, "this connection's epoch has ended, failed or not begun");
  host_.leases.renew(std::array{epoch_lease_});
  return epoch_->next(host_.options.max_result_bytes);
}

void Calls::tidy() {
  sample_.reset();
  held_.clear();
  if (epoch_ && epoch_->is_over()) epoch_.reset();
  if (epoch_) epoch_->rest();
}

wire::Numbers Calls::walk(const wire::WalkRequest& request) {
  const std::vector<Index> starts = unpacked_indices(request.starts);
  require_result(static_cast<double>(starts.size()) * (static_cast<double>(request.steps) + 1),
                 sizeof(Index));
  return numbers_of(host_.leases.use(request.lease).walk(starts, from_wire<WalkOptions>(request)));
}

wire::Rows Calls::gather(const wire::GatherRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  const auto indices = unpacked<Index>(request.indices);
  const std::size_t row_bytes =
      graph.schema().columns[find_column(graph.schema(), request.column, request.type)].row_bytes();
  require_result(static_cast<double>(indices.size()), static_cast<double>(row_bytes));
  wire::Rows rows;
  rows.bytes.resize(indices.size() * row_bytes);
  graph.gather(request.column, indices, std::as_writable_bytes(std::span(rows.bytes)),
               request.type);
  return rows;
}

wire::Numbers Calls::nulls(const wire::GatherRequest& request) {
  const std::vector<bool> flags =
      host_.leases.use(request.lease)
          .nulls(request.column, unpacked<Index>(request.indices), request.type);
  return numbers_of({flags.begin(), flags.end()});
}

wire::Words Calls::words(const wire::GatherRequest& request) {
  const Snapshot snapshot = host_.leases.use(request.lease);
  const detail::GraphBackend& graph = detail::GraphBackend::of(snapshot);
  const int column = graph.column_of_words(request.column, request.type);
  const auto codes = unpacked<std::int64_t>(request.indices);
  constexpr std::size_t kPart = 16;  // a word may be long
  std::vector<Id> all;
  double bytes = 0;
  for (std::size_t first = 0; first < codes.size(); first += kPart) {
    for (std::optional<std::string>& word : graph.words(
             column, std::span(codes).subspan(first, std::min(kPart, codes.size() - first)))) {
      bytes += static_cast<double>(sizeof(std::int64_t) + (word ? word->size() : 0));
      all.push_back(word ? Id(std::move(*word)) : Id(std::int64_t{-1}));
    }
    require_result_within(host_.options.max_result_bytes, bytes);
  }
  wire::Words found;
  pack_ids(all, found.words);
  found.count = graph.word_count(column);
  return found;
}

wire::Nothing Calls::begin_rows(const wire::RowsRequest& request) {
  rows_.reset();
  rows_lease_ = request.lease;
  rows_ = host_.leases.use(request.lease).load_rows(from_wire<RowLoaderOptions>(request));
  for (std::int64_t skipped = 0; skipped < request.skip && rows_->next() != nullptr;) ++skipped;
  return {};
}

wire::RowBatch Calls::next_rows(const wire::Nothing& /*request*/) {
  if (const RowBatch* batch = rows_ ? rows_->next() : nullptr) {
    host_.leases.renew(std::array{rows_lease_});
    require_rows_within(host_.options.max_result_bytes, batch->columns);
    return to_wire<wire::RowBatch>(*batch);
  }
  rows_.reset();
  return {};
}

wire::PageRankResult Calls::pagerank(const wire::PageRankRequest& request) {
  const Snapshot graph = host_.leases.use(request.lease);
  const auto options = from_wire<PageRankOptions>(request);
  const auto vertices = static_cast<std::size_t>(graph.vertex_count());
  require_result(static_cast<double>(
                     options.top.value_or(0) == 0 ? vertices : std::min(*options.top, vertices)),
                 sizeof(double));

  return to_wire<wire::PageRankResult>(graph.pagerank(options));
}

wire::Committed Calls::commit(const wire::CommitRequest& request) {
  require_store_of(request.identity);
  double unpacked = 2 * unpacked_id_bytes(request.edits.ids) +
                    64.0 * static_cast<double>(request.edits.kinds.size());
  for (const wire::Condition& one : request.edits.conditions)
    unpacked += unpacked_id_bytes(one.ids) * (6 + static_cast<double>(one.type.size()) / 32);
  if (const Runtime* runtime = detail::StoreBackend::of(host_.database).runtime();
      runtime != nullptr && unpacked > static_cast<double>(runtime->memory().most()) &&
      unpacked < static_cast<double>(runtime->memory().limit()) / 2)
    host_.database.compact();
  hold("this commit", unpacked);
  WriteBatch batch;
  detail::EditList::of(batch) = unpacked_edits(request.edits);
  wire::Committed committed;
  std::vector<EdgeId> edge_ids;
  committed.commit_number =
      host_.database.commit(batch, {.request_id = request.request_id, .edge_ids = &edge_ids});
  pack<std::int64_t>(edge_ids, committed.edge_ids);
  committed.identity = host_.database.identity();
  return committed;
}

wire::Nothing Calls::publish(const wire::Nothing& /*request*/) {
  host_.database.publish();
  return {};
}

wire::CompactionSummary Calls::compact(const wire::Nothing& /*request*/) {
  return to_wire<wire::CompactionSummary>(host_.database.compact());
}

}  // namespace edgeloam::service
