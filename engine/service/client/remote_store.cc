#include "engine/service/client/remote_store.h"

#include <random>
#include <utility>

#include "engine/service/client/remote_feed.h"
#include "engine/service/client/remote_graph.h"
#include "engine/service/client/remote_primary.h"
#include "engine/service/wire/codec.h"
#include "engine/service/wire/edits.h"
#include "engine/service/wire/token.h"
#include "storage/runtime/call_context.h"
#include "storage/runtime/progress_meter.h"

namespace edgeloam::service {
namespace {

std::string random_request_id() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

void send_parts(Connection& connection, const storage::SpooledColumns& columns,
                const ProgressHandler& on_progress) {
  const auto part_bytes =
      std::min<std::uint64_t>(connection.greeting().max_request_bytes / 2, 4 << 20);
  wire::ColumnPart part;
  part.is_first = true;
  for (const storage::SpooledColumns::Spooled& column : columns.all()) {
    part.name = column.form.name;
    part.value_type = to_string(column.form.value_type);
    part.shape = column.form.shape;
    part.is_boolean = column.form.is_boolean;
    part.of_edges = column.options.of_edges;
    part.type = column.options.type;
    part.__isset.stored_as = column.options.stored_as.has_value();
    if (column.options.stored_as) part.stored_as = to_string(*column.options.stored_as);
    ProgressMeter progress(on_progress, "sending a column", column.bytes);
    const std::uint64_t step =
        std::max<std::uint64_t>(part_bytes / column.row_bytes(), 1) * column.row_bytes();
    for (std::uint64_t offset = 0; offset == 0 || offset < column.bytes; offset += step) {
      part.bytes.resize(std::min(step, column.bytes - offset));
      column.file.read(offset, std::span(part.bytes));
      wire::Nothing done;
      connection.call("append_column", part, done);
      part.is_first = false;
      progress.advance(part.bytes.size());
    }
  }
}

class RemoteStore final : public detail::StoreBackend {
 public:
  RemoteStore(std::shared_ptr<ReplicaSet> replicas, std::string_view identity)
      : replicas_(std::move(replicas)) {
    replicas_->note_identity(identity);
    replicas_->attempt({.patient = false}, [&](std::size_t replica) {
      const wire::Greeting greeting = (*replicas_)[replica].borrow({})->greeting();
      access_ = greeting.may_write ? Access::kWrite : Access::kRead;
      if (replica == 0 && identity.empty()) replicas_->note_identity(greeting.identity);
    });
  }

  std::shared_ptr<StoreBackend> for_forked_child() const override {
    return std::make_shared<RemoteStore>(replicas_->unconnected(), identity());
  }

  Access access() const override { return access_; }
  std::string identity() const override { return replicas_->seen().text(); }
  bool has_passed(const storage::History::Point& point) override {
    const auto seen = replicas_->seen().get();
    return !seen || seen->store_id == point.store_id;  // only its server has the history
  }
  std::vector<storage::Location> folders() const override { return {}; }

  std::shared_ptr<const detail::GraphBackend> snapshot(std::string_view key) override {
    return remote_graph(replicas_, key);
  }

  std::shared_ptr<const detail::GraphBackend> snapshot_at(const AsOf& as_of) override {
    return remote_graph(replicas_, {}, as_of);
  }

  detail::ChangeSource changes(std::int64_t after_commit) override {
    return [feed = std::make_shared<RemoteFeed>(replicas_, after_commit)] { return feed->next(); };
  }

  StoreInfo info() override {
    return from_wire<StoreInfo>(
        call<wire::StoreInfo>("info", wire::Nothing(), {.wants_latest = true}));
  }
  ServerStats server_stats() override {
    return from_wire<ServerStats>(call<wire::ServerStats>("stats", wire::Nothing(), {}));
  }
  StoreStats stats() override { return server_stats().store; }
  std::vector<CacheStats> cache_stats() override { return server_stats().caches; }

  // Replicas do not pass writes on, so those never go to another.
  std::int64_t commit(const storage::EditRequest& edits, const CommitOptions& options) override {
    wire::CommitRequest request;
    request.edits = packed_edits(edits);
    request.request_id = options.request_id.empty() ? random_request_id() : options.request_id;
    request.identity = identity();
    bool answer_was_lost = false;  // after which no refusal shows that the graph is as before
    try {
      wire::Committed committed;
      const WhileWaiting to_the_end = [] {};  // since only its end tells whether it was made
      const WhileWaiting until_sent = [&] {
        if (!answer_was_lost) check_cancelled();
      };
      replicas_->attempt({.only_first = true, .waiting = until_sent}, [&](std::size_t replica) {
        const Replica::Loan connection = (*replicas_)[replica].borrow(until_sent);
        connection->while_waiting(to_the_end);
        try {
          connection->call("commit", request, committed);
        } catch (const Broken&) {
          answer_was_lost = true;
          throw;
        }
      });
      replicas_->note_identity(committed.identity);
      if (options.edge_ids != nullptr) *options.edge_ids = unpacked<EdgeId>(committed.edge_ids);
      return committed.commit_number;
    } catch (const Error& error) {
      // The server looks for the request's receipt before it checks any condition.
      if (!answer_was_lost || error.code() == ErrorCode::kConflict) throw;
      fail(ErrorCode::kUnreachable,
           "{}; the commit may have been made, and applies once if it is sent again with the "
           "request id {}",
           error.message(), quote(request.request_id));
    }
  }

  // It is not sent again, since that would undo the rows that were set in between.
  void import_columns(const storage::SpooledColumns& columns,
                      const ProgressHandler& on_progress) override {
    wire::ImportColumnsRequest request;
    request.identity = identity();
    wire::Imported imported;
    replicas_->attempt({.only_first = true, .patient = false}, [&](std::size_t replica) {
      const Replica::Loan connection = (*replicas_)[replica].borrow({});
      send_parts(*connection, columns, on_progress);
      connection->call("import_columns", request, imported);
    });
    replicas_->note_identity(imported.identity);
  }

  void tag(const std::string& name, std::string_view key) override {
    wire::TagRequest request;
    request.name = name;
    request.key = key;
    request.identity = identity();
    call<wire::Nothing>("tag", request, {.only_first = true});
  }

  void set_retention(double seconds) override {
    wire::RetentionRequest request;
    request.seconds = seconds;
    request.identity = identity();
    call<wire::Nothing>("set_retention", request, {.only_first = true});
  }

  // It is not sent again, since that would undo the commits in between too.
  std::int64_t restore_to(const AsOf& as_of, const ProgressHandler& on_progress) override {
    wire::RestoreRequest request;
    to_wire(as_of, request.as_of);
    request.identity = identity();
    return call<wire::Committed>(
               "restore_to", request,
               {.only_first = true, .patient = false, .waiting = waiting_as(on_progress)})
        .commit_number;
  }

  void promote() override {
    wire::PromoteRequest request;
    request.identity = identity();
    call<wire::Nothing>("promote", request, {.only_first = true});
  }

  void publish() override { call<wire::Nothing>("publish", wire::Nothing(), {.only_first = true}); }

  CompactionSummary compact(const ProgressHandler& on_progress) override {
    return from_wire<CompactionSummary>(call<wire::CompactionSummary>(
        "compact", wire::Nothing(), {.only_first = true, .waiting = waiting_as(on_progress)}));
  }

  BackupSummary backup(const std::filesystem::path& folder, const ProgressHandler& on_progress,
                       const BackupOptions& options) override {
    return storage::back_up_primary(*remote_primary(replicas_->endpoints()[0], identity()),
                                    options.as_of, folder, options.incremental, on_progress);
  }

  GpuStats gpu_stats() override { fail_on_server("gpu_stats"); }
  ImportSummary append_files(const std::vector<EdgeFile>& /*files*/,
                             const ImportOptions& /*options*/,
                             std::string_view /*request_id*/) override {
    fail_on_server("appending files");
  }
  Column import_column(const std::string& /*name*/, const std::filesystem::path& /*file*/,
                       const ColumnOptions& /*options*/) override {
    fail_on_server("import_column");
  }
  Column import_column(const ArrayColumn& /*rows*/, const ColumnOptions& /*options*/) override {
    fail_on_server("import_column");
  }

 private:
  template <class Result>
  Result call(std::string_view name, const Record& request, const ReplicaSet::Attempts& attempts) {
    Result result;
    replicas_->attempt(attempts, [&](std::size_t replica) {
      (*replicas_)[replica].borrow(attempts.waiting)->call(name, request, result);
    });
    return result;
  }

  std::shared_ptr<ReplicaSet> replicas_;
  Access access_ = Access::kRead;
};

}  // namespace

std::vector<Endpoint> endpoints_of(std::string_view addresses, const ConnectOptions& options) {
  if (!(options.timeout_seconds > 0 && options.timeout_seconds <= kLongestWaitSeconds))
    fail(ErrorCode::kInvalidArgument, "{} is above 0 and at most {} s, not {}",
         option(&ConnectOptions::timeout_seconds), kLongestWaitSeconds, options.timeout_seconds);
  if (!options.tls_ca.empty())
    client_tls(options.tls_ca);  // a bad file is an error even with no server
  const std::string token = options.token_file.empty() ? "" : read_token(options.token_file);
  std::vector<Endpoint> endpoints;
  for (std::size_t start = 0; start <= addresses.size();) {
    const std::size_t end = std::min(addresses.find(',', start), addresses.size());
    std::string_view one = addresses.substr(start, end - start);
    while (one.starts_with(' ')) one.remove_prefix(1);
    while (one.ends_with(' ') || one.ends_with('\n')) one.remove_suffix(1);
    endpoints.push_back({.address = Address::parse(one),
                         .token = token,
                         .tls_ca = options.tls_ca.empty() ? "" : absolute(options.tls_ca),
                         .timeout = Seconds(options.timeout_seconds),
                         .on_wait = [own = options.on_wait] {
                           check_cancelled();
                           if (own) own();
                         }});
    start = end + 1;
  }
  return endpoints;
}

std::shared_ptr<detail::StoreBackend> connect_to_store(std::string_view addresses,
                                                       const ConnectOptions& options) {
  return std::make_shared<RemoteStore>(
      std::make_shared<ReplicaSet>(endpoints_of(addresses, options), options.on_notice),
      options.identity);
}

}  // namespace edgeloam::service
