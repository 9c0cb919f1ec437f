#pragma once

#include <edgeloam/arrays.h>
#include <edgeloam/change_feed.h>
#include <edgeloam/column_batch.h>
#include <edgeloam/history.h>
#include <edgeloam/import_options.h>
#include <edgeloam/repair.h>
#include <edgeloam/service.h>
#include <edgeloam/snapshot.h>
#include <edgeloam/types.h>
#include <edgeloam/write_batch.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace edgeloam {

namespace detail {
class StoreBackend;
}

/// The library's version, such as "0.2.0".
EDGELOAM_API std::string_view version();

/// Builds a store in `folder`, which must be new or empty, from files or folders of any FileFormat;
/// "-" is standard input. The store is durable on return, and a failure leaves nothing behind.
EDGELOAM_API ImportSummary import_files(const std::filesystem::path& folder,
                                        const std::vector<EdgeFile>& files,
                                        const ImportOptions& options = {});

/// Reads the files as import_files() would, or as an append to `store` would, and stores nothing.
EDGELOAM_API std::vector<ColumnUse> preview_import(const std::vector<EdgeFile>& files,
                                                   const ImportOptions& options = {},
                                                   const std::filesystem::path& store = {});

/// Builds a store from the caller's memory. The options' weight_column and time_column only name
/// those in the Schema, and the ones for parsing are ignored.
EDGELOAM_API ImportSummary import_arrays(const std::filesystem::path& folder,
                                         const ArrayGraph& graph,
                                         const ImportOptions& options = {});

/// Reads every byte of a store, even one that does not open, and returns a line for each damaged
/// file. It changes nothing, and a writer may run.
EDGELOAM_API std::vector<std::string> verify(const std::filesystem::path& folder,
                                             const Resources& resources = {},
                                             const ProgressHandler& on_progress = {});

/// Mends a store from what it keeps twice: its edges, its catalog and its log. Readers may run, and
/// a writer makes it throw kBusy. It is all or nothing, and changes nothing in a sound store.
EDGELOAM_API RepairReport repair(const std::filesystem::path& folder,
                                 const RepairOptions& options = {});

/// Replaces the store in `folder`, however damaged, by a copy of `backup`, or makes one there. It
/// is all or nothing, and a writer makes it throw kBusy. Snapshots that readers hold stay valid,
/// and their Databases then throw kNotFound until they are opened again.
EDGELOAM_API void restore(const std::filesystem::path& folder, const std::filesystem::path& backup,
                          const Resources& resources = {}, const ProgressHandler& on_progress = {});

enum class Access {
  kRead,
  kWrite,  ///< One at a time: a second writer throws kBusy.
};
EDGELOAM_CHOICES(Access, (kRead, "read"), (kWrite, "write"))

struct OpenOptions {
  Access access = Access::kRead;
  Resources resources{};
  /// A commit that finds this many edits pending waits for a compaction. 0 means an eighth of the
  /// edges and at least 4 Mi, within the memory budget; or sooner, after many small commits.
  std::uint64_t max_pending_edits = 0;
  /// Whether a writer compacts on a thread of its own, once half of that many edits are pending.
  bool background_compaction = true;
  /// The size of the store's cache on each GPU; a Device that lists a GPU twice has two. A call's
  /// own arrays come on top. 0 means three quarters of what is free when the GPU is first used.
  std::uint64_t gpu_cache_bytes = 0;
  /// The sampling kernel for a SmartSSD, in place of the one in lib/edgeloam/.
  std::filesystem::path xclbin{};
  /// How long one run of that kernel may take. 0 means 20, or 600 for its simulated RTL.
  double card_timeout_seconds = 0;
  /// Where an epoch keeps files with no name, for columns that outgrow the budget and for batches
  /// that wait for SmartSSDs. By default that is in the store's folder, or on each of its drives.
  /// Where none can be written, the epoch goes on more slowly.
  std::filesystem::path scratch_folder{};
  /// The most that those files take. 0 means 64 MiB and eight times the columns, and on SmartSSDs
  /// also 256 MiB and 64 bytes an edge. Neither kind takes more than half of a drive's free space,
  /// which an epoch's ranks share.
  std::uint64_t scratch_bytes = 0;
  /// A writer may call it from its own threads.
  NoticeHandler on_notice{};
  /// Another handle's Database::identity(). Opening then throws kNotFound unless it finds that
  /// store.
  std::string identity{};
  /// For shards: the share of the rows, and of the lists' bytes, that every rank keeps a copy of,
  /// from 0 to 1. They are the busiest ones, and take at most a quarter of the memory budget.
  double hot_share = 0.1;
};
EDGELOAM_FIELDS(OpenOptions, access, resources, max_pending_edits, background_compaction,
                gpu_cache_bytes, xclbin, card_timeout_seconds, scratch_folder, scratch_bytes,
                on_notice, identity, hot_share)

struct CreateOptions {
  Schema schema{};
  /// Existing folders among which edges and columns are spread, as in ImportOptions::folders.
  std::vector<std::filesystem::path> folders{};
};

/// A store's subfolder in one of the `folders` that it was created with.
struct FolderInfo {
  std::filesystem::path path;
  std::uint64_t bytes = 0;
};
EDGELOAM_FIELDS(FolderInfo, path, bytes)

/// A store's counts and sizes.
struct StoreInfo {
  int format_version = 0;
  std::int64_t commit = 0;
  std::int64_t vertices = 0;
  std::int64_t edges = 0;
  std::int64_t pending_edits = 0;        ///< Edits that are not yet in sealed chunks.
  std::int64_t unpublished_commits = 0;  ///< Durable, but as yet in one copy of the log only.
  std::int64_t pinned_snapshots = 0;     ///< Generations of files that are in use, in any process.
  std::int64_t partitions = 0;           ///< Partitions and chunks count both directions.
  std::int64_t chunks = 0;
  std::uint64_t chunk_bytes = 0;
  std::uint64_t bytes = 0;              ///< The size of the store's files, in all folders.
  std::uint64_t reclaimable_bytes = 0;  ///< A writer frees these once no snapshot pins them.
  std::vector<FolderInfo> folders{};    ///< In the order in which they were given.
  double retention_seconds = 0;         ///< As it was last set.
  /// Whatever keeps an earlier state, and with it the bytes of what has been removed since.
  std::vector<Hold> holds{};
  std::string follows{};  ///< The address of its primary, if it is a follower.
  /// Why following fails at present. Only the Database that follows, and its clients, can tell.
  std::string follow_error{};
  int shard = 0;   ///< Its number among the shards. The edges and the sizes are its own.
  int shards = 1;  ///< A whole store is the only one.
  /// About the budget with which an epoch of 1,024 seeds a batch, with all columns, reads each byte
  /// from disk only once.
  std::uint64_t epoch_memory_bytes = 0;
};
EDGELOAM_FIELDS(StoreInfo, format_version, commit, vertices, edges, pending_edits,
                unpublished_commits, pinned_snapshots, partitions, chunks, chunk_bytes, bytes,
                reclaimable_bytes, folders, retention_seconds, holds, follows, follow_error, shard,
                shards, epoch_memory_bytes)

struct CommitOptions {
  /// Up to 128 bytes that name this commit. If one of the store's last 100,000 commits had it, this
  /// one does nothing and returns that one's number, or throws kAlreadyExists if its edits differ.
  std::string request_id{};
  /// If set, it gets the id of each edge that the batch adds or upserts, in order, with -1 for one
  /// whose type has no ids. It is left empty where no type has them.
  std::vector<EdgeId>* edge_ids = nullptr;
};

struct BackupOptions {
  AsOf as_of{};
  /// Lets the folder hold an earlier backup of this store, which then gets only what it lacks.
  bool incremental = false;
};

/// What a compaction sealed.
struct CompactionSummary {
  std::int64_t edits = 0;
  std::int64_t partitions_written = 0;
};
EDGELOAM_FIELDS(CompactionSummary, edits, partitions_written)

/// An open store: one writer, and any number of readers in any process. Every call is safe from
/// many threads. Copies share the same caches and the writer's lock, and the last one closes the
/// store. In a forked child it only reads, unless it is from connect().
///
/// It stays with the store that it opened, even if that is moved. Once the store has been removed,
/// restored or put back to an older copy, or another has taken its path, calls throw kNotFound.
class EDGELOAM_API Database {
 public:
  /// A reader changes no file, and has every commit of a writer that crashed.
  static Database open(const std::filesystem::path& folder, const OpenOptions& options = {});
  /// Makes a store with no vertices in a new or empty folder, and opens it to write.
  static Database create(const std::filesystem::path& folder, const CreateOptions& options = {},
                         const OpenOptions& open_options = {});
  /// The store of a Server at "HOST:PORT". Of several replicas, with commas between them, all share
  /// the queries, and the first takes the writes. Queries run on the server's devices. What reads a
  /// file or a GPU's memory, import_column() and gpu_stats() throw kUnsupported.
  static Database connect(std::string_view addresses, const ConnectOptions& options = {});

  /// Opens the folder as a follower of the Server at that address: a thread keeps it current, and
  /// it takes no commit until promote(). A new or empty folder first gets a copy. Throws kConflict
  /// for a store that is no earlier state of the primary's.
  static Database follow(const std::filesystem::path& folder, std::string_view primary,
                         const ConnectOptions& connect_options = {},
                         const OpenOptions& options = {}, const ProgressHandler& on_progress = {});

  Access access() const;
  /// Names the store and its history as far as this handle has seen it, for OpenOptions::identity
  /// and ConnectOptions::identity.
  std::string identity() const;

  /// Has every commit that was acknowledged before the call, in any process. A snapshot may outlive
  /// the Database, and keeps its files from being removed.
  Snapshot snapshot() const;
  /// The snapshot with that Snapshot::key(). It is found while any process holds it. Otherwise
  /// this may throw kNotFound.
  Snapshot snapshot(std::string_view key) const;

  /// The graph as it was. Throws kNotFound unless a tag or the retention has kept it, or it is from
  /// after the last compaction.
  Snapshot snapshot_at(const AsOf& as_of) const;
  /// The commits after that one, which must be as recent as for snapshot_at().
  ChangeFeed changes(std::int64_t after_commit) const;

  StoreInfo info() const;
  /// It waits for no commit and no compaction. After connect(), they are the server's.
  StoreStats stats() const;
  /// Since it was opened: "pages" and "rows", for what is read from disk, and "gpu".
  std::vector<CacheStats> cache_stats() const;
  GpuStats gpu_stats() const;
  /// After connect(): those of the first replica that answers.
  ServerStats server_stats() const;

  /// Copies what snapshot() would give, and the request ids, to a new or empty folder, which then
  /// opens as a store and needs no other folder. It has no tags and no earlier states. After
  /// connect(), the folder is on this host.
  BackupSummary backup(const std::filesystem::path& folder, const ProgressHandler& on_progress = {},
                       const BackupOptions& options = {}) const;

  // The rest need Access::kWrite. A progress or notice handler must not call them.

  /// Atomic, and durable on return. Returns the commit's number, or the last one's if there was
  /// nothing to do. If it throws, the graph is as before, and later commits may succeed; but
  /// after kUnreachable only the server knows, so send it again with the same request_id.
  std::int64_t commit(const WriteBatch& batch, const CommitOptions& options = {});

  /// Adds the vertices and edges of files such as import_files() reads, all or none, whatever their
  /// size. It reads them as the import did, and a vertex that exists takes its new row. With
  /// `dedup`, an edge that the store has is left out. The options' sizes are ignored, and they
  /// may name no folders. A request id is as for a commit, and one that is known adds nothing.
  ImportSummary append_files(const std::vector<EdgeFile>& files, const ImportOptions& options = {},
                             std::string_view request_id = {});

  /// Adds a column from an array, Parquet or text, or replaces one of the same shape. It is a
  /// commit, and it compacts the store on the way.
  Column import_column(const std::string& name, const std::filesystem::path& file,
                       const ColumnOptions& options = {});
  /// The same from memory, with the rows by index. The options for files are ignored.
  Column import_column(const ArrayColumn& rows, const ColumnOptions& options = {});
  /// Adds or replaces all the batch's columns in one commit, also through a server. Vertices or
  /// edges beyond a column's last row, such as those that were added meanwhile, have no value in
  /// it.
  void import_columns(const ColumnBatch& columns, const ProgressHandler& on_progress = {});

  /// Keeps a snapshot of this store under a new name, until that is dropped. Throws kAlreadyExists
  /// if the name has another.
  void tag(const std::string& name, const Snapshot& snapshot);
  void drop_tag(const std::string& name);
  /// From now on, each state stays for that long after the next commit. 0, the default, keeps none.
  void set_retention(double seconds);
  /// Commits a return to an earlier state, schema included, and returns that commit's number.
  std::int64_t restore_to(const AsOf& as_of, const ProgressHandler& on_progress = {});
  /// Makes a follower a store of its own, which takes commits. Stop the old primary first.
  void promote();

  /// Copies all commits to the second copy of the log now, so that they outlast damage to the
  /// first. That also happens within about a second, and on close.
  void publish();

  /// Seals the pending edits into the partitions that they touch, while commits go on. It changes
  /// no answer, erases what was removed, and frees the files that nothing holds.
  CompactionSummary compact(const ProgressHandler& on_progress = {});

 private:
  friend class detail::StoreBackend;
  friend class Ranks;
  explicit Database(std::shared_ptr<detail::StoreBackend> store);
  [[gnu::visibility("hidden")]] detail::StoreBackend& store() const;

  std::shared_ptr<detail::ProcessLocal<detail::StoreBackend>> store_;
};

}  // namespace edgeloam
