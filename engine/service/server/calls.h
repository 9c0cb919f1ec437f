#pragma once

#include <edgeloam/row_loader.h>

#include <optional>
#include <string>

#include "engine/service/server/host.h"
#include "engine/service/server/served_epoch.h"
#include "engine/service/wire/edgeloam_types.h"
#include "storage/import/columns/spooled_columns.h"
#include "storage/replica/shipper.h"
#include "storage/runtime/memory_pool.h"

namespace edgeloam::service {

/// Answers one connection's requests, as edgeloam.thrift describes them.
class Calls {
 public:
  Calls(Host& host, const Socket& socket, std::string peer);

  /// Empty until the client has given a token that the server needs, or if its user has no rights.
  std::optional<Access> access() const { return access_; }
  void require_access() const;
  void require_write_access() const;

  wire::Greeting hello(const wire::HelloRequest& request);
  wire::StoreInfo info(const wire::Nothing& request);
  wire::ServerStats stats(const wire::Nothing& request);

  wire::PinnedSnapshot pin(const wire::PinRequest& request);
  wire::Nothing renew(const wire::LeaseList& request);
  wire::Nothing release(const wire::LeaseList& request);

  wire::Numbers find(const wire::FindRequest& request);
  wire::Ids ids_of(const wire::VerticesRequest& request);
  wire::Numbers degrees(const wire::VerticesRequest& request);
  wire::Neighbors neighbors(const wire::NeighborsRequest& request);

  wire::Numbers has_edges(const wire::PointRequest& request);
  wire::EdgeList edges_between(const wire::PointRequest& request);
  wire::EdgePage edge_page(const wire::PointRequest& request);
  wire::EdgeRun scan_edges(const wire::PointRequest& request);
  wire::VertexList common_neighbors(const wire::PointRequest& request);
  wire::Neighborhood within_hops(const wire::PointRequest& request);
  wire::EdgeList subgraph(const wire::PointRequest& request);
  wire::ShortestPath shortest_path(const wire::PointRequest& request);
  wire::LocalRankList local_pagerank(const wire::PointRequest& request);

  const wire::Subgraph& sample(const wire::SampleRequest& request);
  wire::Hop sample_hop(const wire::SampleRequest& request);
  wire::BegunEpoch begin_epoch(const wire::EpochRequest& request);
  const wire::EpochBatch& next_batch(const wire::Nothing& request);
  wire::Numbers walk(const wire::WalkRequest& request);

  wire::Rows gather(const wire::GatherRequest& request);
  wire::Numbers nulls(const wire::GatherRequest& request);
  wire::Words words(const wire::GatherRequest& request);
  wire::Nothing begin_rows(const wire::RowsRequest& request);
  wire::RowBatch next_rows(const wire::Nothing& request);
  wire::PageRankResult pagerank(const wire::PageRankRequest& request);

  wire::Committed commit(const wire::CommitRequest& request);
  wire::Nothing publish(const wire::Nothing& request);
  wire::CompactionSummary compact(const wire::Nothing& request);
  wire::Nothing append_column(const wire::ColumnPart& request);
  wire::Imported import_columns(const wire::ImportColumnsRequest& request);

  wire::Nothing tag(const wire::TagRequest& request);
  wire::Nothing set_retention(const wire::RetentionRequest& request);
  wire::Committed restore_to(const wire::RestoreRequest& request);
  wire::ChangeBatch changes(const wire::ChangesRequest& request);
  wire::Shipment ship(const wire::ShipRequest& request);
  wire::Shipment read_segment(const wire::SegmentRequest& request);
  wire::Nothing promote(const wire::PromoteRequest& request);

  /// Reserves memory until the answer is sent, where that is worth counting.
  void hold(std::string_view work, double bytes);
  /// After each answer, frees what only that needed.
  void tidy();

 private:
  void require_result(double count, double bytes_each);
  template <class Theirs>
  Theirs within_limit(const auto& found);
  SampleOptions limited(const wire::SampleOptions& given) const;
  void require_store_of(const std::string& identity) const;
  storage::Shipper& shipper();
  std::uint64_t shipment_bytes() const;

  Host& host_;
  std::string peer_;
  std::optional<Access> access_;
  std::vector<Reservation> held_;
  std::optional<ServedEpoch> sample_;
  std::optional<ServedEpoch> epoch_;
  std::optional<RowLoader> rows_;
  std::int64_t epoch_lease_ = 0;
  std::int64_t rows_lease_ = 0;
  std::optional<ChangeFeed> feed_;
  std::pair<std::int64_t, std::int64_t> feed_place_;  // as in a request
  std::optional<storage::Shipper> shipper_;
  std::string shipment_;
  std::shared_ptr<Host> as_follower_;  // it counts this connection until it ends
  std::unique_ptr<storage::SpooledColumns> columns_;
};

}  // namespace edgeloam::service
