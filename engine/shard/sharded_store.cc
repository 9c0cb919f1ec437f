// A commit on shards has three steps. Each rank notes on disk that a commit is undecided, and makes
// it as one store would. All then vote, and those who hear every vote remove the note. If a rank
// fails before its vote, the others go back at once; if it is lost, they do so when the shards are
// next opened to write. Readers take the latest commit that all shards have.
#include "engine/shard/sharded_store.h"

#include "engine/shard/sharded_graph.h"
#include "storage/catalog/undecided.h"
#include "storage/history/past.h"

namespace edgeloam::detail {
namespace {

std::uint64_t digest_of(std::string_view text, std::uint64_t so_far = 0) {
  storage::Digest digest(so_far);
  digest.add_all(text);
  return digest.value();
}

class ShardedStore final : public LocalStore {
 public:
  ShardedStore(const storage::Location& folder, const OpenOptions& options)
      : LocalStore(folder, options, /*is_forked=*/false) {}
  ~ShardedStore() override {
    if (use_) use_->service->drop_store();
  }

  void join(const std::shared_ptr<query::Peers>& peers, Collective& ranks, double hot_share) {
    const auto service = std::make_shared<ShardService>(*peers, *this);
    const std::string key =
        storage::agreed_key(unpack_standings(ranks.all_gather(pack_standing(service->standing()))));
    ranks.require_same(static_cast<std::uint64_t>(access()),
                       "whether they open the shards to write");
    if (access() == Access::kWrite) {
      go_back_to(key);
      storage::mark_decided(location());
    }
    use_ = std::make_shared<const ShardUse>(peers, service, ranks, hot_share);
  }

  std::shared_ptr<StoreBackend> for_forked_child() const override { fail_in_forked_rank(); }

  std::shared_ptr<const GraphBackend> snapshot(std::string_view key) override {
    if (!key.empty()) return graph_with_key(key);
    // Another job may commit while the shards answer, so only a fault that lasts is one.
    for (std::vector<storage::Standing> earlier;;) {
      std::vector standings = unpack_standings(use_->ask_all(Packer().put(query::Ask::kStanding)));
      try {
        return graph_with_key(storage::agreed_key(standings));
      } catch (const Error& error) {
        if (standings == earlier ||
            (error.code() != ErrorCode::kConflict && error.code() != ErrorCode::kNotFound))
          throw;
      }
      earlier = std::move(standings);
    }
  }

  std::int64_t commit(const storage::EditRequest& edits, const CommitOptions& options) override {
    return commit_together("commit", digest_of(options.request_id, edits.digest()),
                           [&] { return LocalStore::commit(edits, options); });
  }

  ImportSummary append_files(const std::vector<EdgeFile>& files, const ImportOptions& options,
                             std::string_view request_id) override {
    return commit_together("append", digest_of(request_id),
                           [&] { return LocalStore::append_files(files, options, request_id); });
  }

  Column import_column(const std::string& name, const std::filesystem::path& file,
                       const ColumnOptions& options) override {
    return commit_together("import a column", digest_of(name),
                           [&] { return LocalStore::import_column(name, file, options); });
  }
  Column import_column(const ArrayColumn& rows, const ColumnOptions& options) override {
    return commit_together("import a column", digest_of(rows.name),
                           [&] { return LocalStore::import_column(rows, options); });
  }
  void import_columns(const storage::SpooledColumns& columns,
                      const ProgressHandler& on_progress) override {
    commit_together("import columns", columns.all().size(),
                    [&] { return LocalStore::import_columns(columns, on_progress), 0; });
  }

  std::shared_ptr<const GraphBackend> snapshot_at(const AsOf& /*as_of*/) override {
    fail_on_shards("reading an earlier state");
  }
  ChangeSource changes(std::int64_t /*after_commit*/) override { fail_on_shards("a change feed"); }
  void tag(const std::string& /*name*/, std::string_view /*key*/) override {
    fail_on_shards("a tag");
  }
  void set_retention(double /*seconds*/) override { fail_on_shards("a retention"); }
  std::int64_t restore_to(const AsOf& /*as_of*/, const ProgressHandler& /*on_progress*/) override {
    fail_on_shards("a return to an earlier state");
  }

 private:
  // Snapshots of one graph share their hot copies.
  std::shared_ptr<const GraphBackend> graph_with_key(std::string_view key) {
    const auto lock = lock_unless_cancelled(latest_mutex_);
    std::shared_ptr<const GraphBackend> graph = latest_.lock();
    if (!graph || graph->key() != key) latest_ = graph = sharded_graph(use_, key);
    return graph;
  }

  void go_back_to(const std::string& key) {
    storage::Writer& writer = require_writer();
    if (writer.key() == key) return;
    writer.roll_back(storage::state_with_key(writer.folder(), key, *runtime()).state);
  }

  template <class Commit>
  std::invoke_result_t<Commit> commit_together(std::string_view what, std::uint64_t digest,
                                               Commit commit) {
    query::Peers& peers = *use_->peers;
    if (peers.shard().is_whole()) return commit();
    const auto turn = lock_unless_cancelled(commit_mutex_);
    std::invoke_result_t<Commit> result{};
    std::string before;
    try {
      peers.together(what, [&](Collective& ranks) {
        storage::Writer& writer = require_writer();
        ranks.require_same(digest, "what they commit");
        before = settled_key(ranks);
        storage::mark_undecided(location(), before);
        const std::shared_ptr<void> with_ranks(nullptr,
                                               [&](void*) { writer.commit_with(nullptr); });
        writer.commit_with(&ranks);
        result = commit();
        ranks.require_same(digest_of(writer.key()), "the graph that they have made");
      });
    } catch (const Error& error) {
      if (!before.empty() && !peers.has_ended()) undo(before);
      if (before.empty() || !peers.has_ended()) throw;
      fail(error.code(), "{}; the commit is on all shards or on none once they are opened again",
           error.message());
    } catch (...) {
      if (!before.empty()) undo(before);
      throw;
    }
    decide(peers);
    return result;
  }

  // An earlier commit may have failed so badly that this shard could not go back.
  std::string settled_key(Collective& ranks) {
    const storage::Standing own{location().string(), ranks.shard(), require_writer().key(),
                                storage::key_before_undecided(location())};
    std::string key = storage::agreed_key(unpack_standings(ranks.all_gather(pack_standing(own))));
    go_back_to(key);
    return key;
  }

  // If this fails, the note stays, and the next commit or opening tries again.
  void undo(const std::string& before) noexcept {
    const Uncancellable scope;
    try {
      go_back_to(before);
      storage::mark_decided(location());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // The commit is made. It is acknowledged once no shard would go back.
  void decide(query::Peers& peers) noexcept {
    const Uncancellable scope;
    try {
      peers.together("end a commit", [&](Collective&) { storage::mark_decided(location()); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): all have it even so
    }
  }

  std::shared_ptr<const ShardUse> use_;
  std::timed_mutex commit_mutex_;
  std::timed_mutex latest_mutex_;
  std::weak_ptr<const GraphBackend> latest_;
};

}  // namespace

std::shared_ptr<StoreBackend> open_shards(const std::shared_ptr<query::Peers>& peers,
                                          const std::filesystem::path& folder,
                                          const OpenOptions& options) {
  std::shared_ptr<ShardedStore> store;
  peers->together("open the shards", [&](Collective& ranks) {
    if (!(options.hot_share >= 0 && options.hot_share <= 1))
      fail(ErrorCode::kInvalidArgument, "{} must be from 0 to 1, not {}",
           option(&OpenOptions::hot_share), options.hot_share);
    const storage::Shard shard = ranks.shard();
    const std::filesystem::path own = storage::shard_folder(folder, shard.index);
    if (storage::path_exists(folder / storage::kMarkerFile)) {
      fail(ErrorCode::kInvalidArgument, "{} is a whole store, and no folder of shards",
           folder.string());
    }
    if (!storage::path_exists(own)) {
      fail(ErrorCode::kNotFound,
           "shard {} of {} is missing: there is no folder {}, and each rank needs a shard of its "
           "own",
           shard.index, shard.count, own.string());
    }
    storage::require_marker(own);
    store = std::make_shared<ShardedStore>(std::filesystem::absolute(own), options);
    store->join(peers, ranks, options.hot_share);
  });
  return store;
}

}  // namespace edgeloam::detail
