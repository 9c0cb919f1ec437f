#include "engine/service/client/remote_graph.h"

#include <utility>

#include "engine/service/client/remote_epoch.h"
#include "engine/service/client/remote_pass.h"
#include "engine/service/client/remote_points.h"
#include "engine/service/wire/codec.h"
#include "query/gather/gather.h"
#include "storage/runtime/call_context.h"

namespace edgeloam::service {
namespace {

template <class Values>
void deliver(Values values, std::size_t count, auto* into) {
  if (values.size() != count) fail_malformed("the answer is of another length than the request");
  std::ranges::move(values, into);
}

class RemoteGraph final : public detail::GraphBackend {
 public:
  RemoteGraph(std::shared_ptr<ReplicaSet> replicas, std::string_view key, const AsOf& as_of)
      : pinned_(std::make_shared<const Pinned>(std::move(replicas), key, as_of)),
        outline_(pinned_->outline()),
        schema_(from_wire<Schema>(outline_.schema)) {
    for (const std::string& removed : outline_.removed)
      removed_.push_back(storage::IndexSet().with(unpacked<std::uint32_t>(removed)));
  }

  std::int64_t commit_number() const override { return outline_.commit_number; }
  std::string key() const override { return outline_.key; }
  const Schema& schema() const override { return schema_; }
  const storage::SchemaIndex& names() const override { return names_; }

  VertexRange vertices(int type) const override {
    return {.index_count = outline_.index_counts.at(type), .removed = removed_.at(type)};
  }

  EdgeCounts edge_counts(int type) const override {
    return {.edges = outline_.edge_counts.at(type), .ids = outline_.edge_id_counts.at(type)};
  }

  std::shared_ptr<const GraphBackend> with_options(const OpenOptions& options) const override {
    return remote_graph(
        std::make_shared<ReplicaSet>(pinned_->replicas().endpoints(), options.on_notice), key());
  }

  std::shared_ptr<const GraphBackend> for_forked_child() const override {
    return remote_graph(pinned_->replicas().unconnected(), key());
  }

  void find(std::span<const Id> ids, int type, Index* into) const override {
    in_parts(ids, kUsualIdBytes, [&](std::span<const Id> part, std::size_t place) {
      wire::FindRequest request;
      pack_ids(part, request.ids);
      request.type = schema_.vertex_types[type];
      deliver(unpacked<Index>(pinned_->call<wire::Numbers>("find", request).values), part.size(),
              into + place);
    });
  }

  void ids_of(std::span<const Index> vertices, int type, Id* into) const override {
    in_parts(vertices, kUsualIdBytes, [&](std::span<const Index> part, std::size_t place) {
      wire::VerticesRequest request;
      pack<std::uint32_t>(part, request.vertices);
      request.type = schema_.vertex_types[type];
      deliver(unpacked_ids(pinned_->call<wire::Ids>("ids_of", request)), part.size(), into + place);
    });
  }

  void degrees(std::span<const Index> vertices, Direction direction, std::string_view type,
               std::int64_t* into) const override {
    in_parts(vertices, sizeof(std::int64_t), [&](std::span<const Index> part, std::size_t place) {
      wire::VerticesRequest request;
      pack<std::uint32_t>(part, request.vertices);
      request.type = type;
      to_wire(direction, request.direction);
      deliver(unpacked<std::int64_t>(pinned_->call<wire::Numbers>("degrees", request).values),
              part.size(), into + place);
    });
  }

  void gather(int number, std::span<const Index> indices,
              std::span<std::byte> into) const override {
    const Column& column = schema_.columns[number];
    query::check_buffer(column, indices.size(), into.size());
    in_parts(indices, column.row_bytes() + sizeof(Index),
             [&](std::span<const Index> part, std::size_t place) {
               wire::GatherRequest request = request_for(number, part);
               const auto rows = pinned_->call<wire::Rows>("gather", request);
               deliver(std::as_bytes(std::span(rows.bytes)), part.size() * column.row_bytes(),
                       &into[place * column.row_bytes()]);
             });
  }

  std::vector<bool> nulls(int column, std::span<const Index> indices) const override {
    std::vector<std::int64_t> flags(indices.size());
    in_parts(indices, 2 * sizeof(Index), [&](std::span<const Index> part, std::size_t place) {
      wire::GatherRequest request = request_for(column, part);
      deliver(unpacked<std::int64_t>(pinned_->call<wire::Numbers>("nulls", request).values),
              part.size(), flags.data() + place);
    });
    return {flags.begin(), flags.end()};
  }

  std::int64_t word_count(int column) const override {
    wire::GatherRequest request = request_for(column, {});
    return pinned_->call<wire::Words>("words", request).count;
  }

  std::vector<std::optional<std::string>> words(
      int column, std::span<const std::int64_t> codes) const override {
    constexpr std::size_t kUsualWordBytes = 4096;
    std::vector<Id> all(codes.size());
    in_parts(codes, kUsualWordBytes, [&](std::span<const Index> part, std::size_t place) {
      wire::GatherRequest request = request_for(column, part);
      deliver(unpacked_ids(pinned_->call<wire::Words>("words", request).words), part.size(),
              all.data() + place);
    });
    std::vector<std::optional<std::string>> found(codes.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (auto* word = std::get_if<std::string>(&all[i])) found[i] = std::move(*word);
    }
    return found;
  }

  // The budget is the server's.
  void require_room(std::uint64_t /*bytes*/, std::string_view /*work*/) const override {}

  std::vector<Index> neighbors(Index vertex, Direction direction,
                               std::string_view type) const override {
    return unpacked_indices(list_of(vertex, direction, type, false).vertices);
  }

  std::vector<Neighbor> edges(Index vertex, Direction direction,
                              std::string_view type) const override {
    return from_wire<std::vector<Neighbor>>(list_of(vertex, direction, type, true));
  }

  Subgraph sample(Seeds seeds, const SampleOptions& options, std::int64_t batch) const override {
    return from_wire<Subgraph>(draw<wire::Subgraph>("sample", seeds, options, batch));
  }

  detail::Batches sample_epoch(Seeds seeds, const SampleOptions& options,
                               const BatchOptions& batching,
                               query::Delivery /*delivery*/) const override {
    wire::EpochRequest request;
    to_wire(seeds, request.seeds);
    to_wire(options, request.options);
    return remote_epoch(pinned_, std::move(request), std::ssize(seeds.vertices), batching);
  }

  detail::Batches sample_links(Links links, const SampleOptions& options,
                               const BatchOptions& batching,
                               query::Delivery /*delivery*/) const override {
    wire::EpochRequest request;
    request.__set_links(to_wire<wire::Links>(links));
    to_wire(options, request.options);
    return remote_epoch(pinned_, std::move(request), std::ssize(links.sources), batching);
  }

  Hop sample_hop(std::span<const Index> vertices, const SampleOptions& options,
                 std::string_view type, std::int64_t batch) const override {
    const Seeds seeds({vertices.begin(), vertices.end()}, std::string(type));
    return from_wire<Hop>(draw<wire::Hop>("sample_hop", seeds, options, batch));
  }

  GpuHop sample_hop_on_gpu(GpuSpan<const Index> /*vertices*/, const SampleOptions& /*options*/,
                           std::string_view /*type*/, std::int64_t /*batch*/) const override {
    fail_on_gpu();
  }

  std::vector<Index> walk(std::span<const Index> starts,
                          const WalkOptions& options) const override {
    auto request = to_wire<wire::WalkRequest>(options);
    pack<std::uint32_t>(starts, request.starts);
    return unpacked<Index>(pinned_->call<wire::Numbers>("walk", request).values);
  }

  void gather_on_gpu(int /*column*/, GpuSpan<const Index> /*indices*/, GpuSpan<std::byte> /*into*/,
                     const Device& /*device*/) const override {
    fail_on_gpu();
  }

  detail::RowSource load_rows(const RowLoaderOptions& options) const override {
    const auto begin = [pinned = pinned_, options](std::size_t replica, Connection& connection,
                                                   std::int64_t done) {
      auto request = to_wire<wire::RowsRequest>(options);
      request.skip = done;
      wire::Nothing begun;
      pinned->call_on(replica, connection, "begin_rows", request, begun);
    };
    auto pass = std::make_shared<RemotePass>(pinned_, pinned_->replicas().next_in_turn(), begin,
                                             "next_rows", INT64_MAX);
    pass->begin();
    return {[pass](RowBatch& batch) mutable {
      wire::RowBatch received;
      if (pass) pass->next(received);
      from_wire(received, batch);
      if (batch.indices.empty()) pass.reset();
      return pass != nullptr;
    }};
  }

  const query::PointQueries& points() const override { return *points_; }
  OnThisHost on_this_host(std::string_view work) const override { fail_on_server(work); }

  PageRankResult pagerank(const PageRankOptions& options) const override {
    auto request = to_wire<wire::PageRankRequest>(options);
    return from_wire<PageRankResult>(
        pinned_->call<wire::PageRankResult>("pagerank", request, waiting_as(options.on_progress)));
  }

 private:
  wire::GatherRequest request_for(int number, std::span<const Index> indices) const {
    const Column& column = schema_.columns[number];
    wire::GatherRequest request;
    request.column = column.name;
    request.type = column_type_name(schema_, column);
    pack<Index>(indices, request.indices);
    return request;
  }

  static constexpr std::size_t kUsualIdBytes = 256;

  // Calls visit(part, its place).
  template <class T, class Visit>
  void in_parts(std::span<const T> all, std::size_t bytes_each, Visit visit) const {
    const std::size_t step = std::max<std::size_t>(pinned_->part_bytes() / bytes_each, 1);
    for (std::size_t first = 0; first < all.size(); first += step)
      visit(all.subspan(first, std::min(step, all.size() - first)), first);
  }

  wire::Neighbors list_of(Index vertex, Direction direction, std::string_view type,
                          bool with_edge_data) const {
    wire::NeighborsRequest request;
    request.vertex = vertex;
    request.type = type;
    to_wire(direction, request.direction);
    request.with_edge_data = with_edge_data;
    return pinned_->call<wire::Neighbors>("neighbors", request);
  }

  template <class Result>
  Result draw(std::string_view call, const Seeds& seeds, const SampleOptions& options,
              std::int64_t batch) const {
    wire::SampleRequest request;
    to_wire(seeds, request.seeds);
    to_wire(options, request.options);
    request.batch = batch;
    return pinned_->call<Result>(call, request);
  }

  std::shared_ptr<const Pinned> pinned_;
  const wire::PinnedSnapshot& outline_;
  Schema schema_;
  storage::SchemaIndex names_{schema_};
  std::vector<storage::IndexSet> removed_;
  std::unique_ptr<const query::PointQueries> points_ = remote_points(*pinned_);
};

}  // namespace

std::shared_ptr<const detail::GraphBackend> remote_graph(std::shared_ptr<ReplicaSet> replicas,
                                                         std::string_view key, const AsOf& as_of) {
  return std::make_shared<const RemoteGraph>(std::move(replicas), key, as_of);
}

WhileWaiting waiting_as(const ProgressHandler& on_progress) {
  if (!on_progress) return {};
  return [on_progress, start = Clock::now()] {
    check_cancelled();
    on_progress({.stage = "Seconds on the server",
                 .done = static_cast<std::uint64_t>(Seconds(Clock::now() - start).count())});
  };
}

}  // namespace edgeloam::service
