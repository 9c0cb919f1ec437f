// One graph on several machines. Each rank of a job opens one shard, and gets the same batches and
// ranks as it would from the whole store.
#pragma once

#include <edgeloam/database.h>
#include <edgeloam/exchange.h>
#include <edgeloam/shard_options.h>

#include <filesystem>
#include <memory>
#include <string>

namespace edgeloam {

namespace query {
class Peers;
}

/// Writes the latest graph of a store as the shards `folder`/0, `folder`/1 and so on, within the
/// options' memory. The source may also be a folder of shards, which are then dealt again. One
/// shard is an ordinary store.
EDGELOAM_API ShardSummary write_shards(const std::filesystem::path& source,
                                       const std::filesystem::path& folder,
                                       const ShardOptions& options);

/// This process as one rank of a job. A thread answers the other ranks until it leaves.
///
/// A call that is made "together" is made by all ranks, in the same order and with the same
/// arguments, but for their folders and resources. An error on one is then an error on all. Once a
/// rank is lost, each call that needs another throws kUnreachable.
class EDGELOAM_API Ranks {
 public:
  /// All ranks make one.
  explicit Ranks(Exchange exchange);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  /// It leaves, and first aborts if an exception is on its way.
  ~Ranks();

  /// Together: opens this rank's shard in the folder, and reads no other. After a crash in a
  /// commit, all are at the last one that all have.
  ///
  /// Any rank may take a snapshot, sample and gather by itself. Commits, appends, imports of
  /// columns and PageRank are made together. info(), backup() and compact() are about the rank's
  /// own shard. Calls that need one store throw kUnsupported.
  Database open(const std::filesystem::path& folder, const OpenOptions& options = {}) const;
  /// Together: as the functions of these names, but each rank keeps only its shard in the folder.
  ImportSummary import_files(const std::filesystem::path& folder,
                             const std::vector<EdgeFile>& files,
                             const ImportOptions& options = {}) const;
  ImportSummary import_arrays(const std::filesystem::path& folder, const ArrayGraph& graph,
                              const ImportOptions& options = {}) const;

  Traffic traffic() const;

  /// Goes on answering until all ranks leave, or one is lost. The exchange is not used after that.
  void leave() const;
  /// Makes the calls of all ranks fail with that cause. leave() then returns at once.
  void abort(const std::string& cause) const;

 private:
  std::shared_ptr<query::Peers> peers_;
};

}  // namespace edgeloam
