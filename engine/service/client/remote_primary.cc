#include "engine/service/client/remote_primary.h"

#include "engine/service/client/remote_store.h"
#include "engine/service/client/replica_set.h"
#include "engine/service/wire/codec.h"
#include "storage/base/fail.h"

namespace edgeloam::service {
namespace {

// It keeps one connection, on which the server keeps the follower's place.
class RemotePrimary final : public storage::Primary {
 public:
  RemotePrimary(const Endpoint& endpoint, std::string identity)
      : server_({endpoint}, {}), endpoint_(endpoint), identity_(std::move(identity)) {}

  std::string address() const override { return endpoint_.address.text(); }

  std::string ship(const storage::Position& from) override {
    wire::ShipRequest request;
    request.lineage = from.lineage;
    request.commit = static_cast<std::int64_t>(from.commit);
    request.author = from.author;
    return shipment_for(request);
  }

  std::string ship_whole(const AsOf& as_of) override {
    wire::ShipRequest request;
    request.__set_whole(to_wire<wire::AsOf>(as_of));
    return shipment_for(request);
  }

  std::string read_segment(std::int64_t id, std::uint64_t offset) override {
    wire::SegmentRequest request;
    request.id = id;
    request.offset = static_cast<std::int64_t>(offset);
    return call("read_segment", request).bytes;
  }

 private:
  std::string shipment_for(wire::ShipRequest& request) {
    request.identity = identity_;
    if (connection_ && !connection_->is_ready()) connection_.reset();
    wire::Shipment part = call("ship", request);
    std::string bytes = std::move(part.bytes);
    for (; part.bytes_left != 0; bytes += part.bytes) {
      request.offset = std::ssize(bytes);
      part = call("ship", request);
    }
    return bytes;
  }

  wire::Shipment call(std::string_view name, const Record& request) {
    wire::Shipment answer;
    try {
      server_.attempt({.patient = false}, [&](std::size_t /*replica*/) {
        if (!connection_) connection_.emplace(endpoint_, endpoint_.on_wait);
        connection_->call(name, request, answer);
      });
    } catch (...) {
      connection_.reset();
      throw;
    }
    return answer;
  }

  ReplicaSet server_;  // which words its failures
  Endpoint endpoint_;
  std::string identity_;
  std::optional<Connection> connection_;
};

}  // namespace

std::unique_ptr<storage::Primary> remote_primary(std::string_view address,
                                                 const ConnectOptions& options) {
  const std::vector<Endpoint> endpoints = endpoints_of(address, options);
  if (endpoints.size() != 1)
    fail(ErrorCode::kInvalidArgument, "a store follows one server, not {}", quote(address));
  return remote_primary(endpoints[0], {});
}

std::unique_ptr<storage::Primary> remote_primary(const Endpoint& endpoint, std::string identity) {
  return std::make_unique<RemotePrimary>(endpoint, std::move(identity));
}

}  // namespace edgeloam::service
