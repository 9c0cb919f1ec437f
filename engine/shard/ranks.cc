#include <edgeloam/shards.h>

#include "engine/shard/sharded_store.h"
#include "storage/import/importer.h"
#include "storage/shard/agreement.h"
#include "storage/shard/deal.h"

namespace edgeloam {
namespace {

ImportSummary import_together(
    query::Peers& peers, const std::filesystem::path& folder,
    const std::function<ImportSummary(const std::filesystem::path&, Collective*)>& import) {
  ImportSummary summary;
  peers.together("import", [&](Collective& ranks) {
    storage::make_shards_folder(folder);
    const storage::Shard shard = ranks.shard();
    summary =
        import(storage::shard_folder(folder, shard.index), shard.is_whole() ? nullptr : &ranks);
  });
  return summary;
}

}  // namespace

ShardSummary write_shards(const std::filesystem::path& source, const std::filesystem::path& folder,
                          const ShardOptions& options) {
  return storage::deal_shards(source, folder, options);
}

Ranks::Ranks(Exchange exchange) : peers_(std::make_shared<query::Peers>(std::move(exchange))) {}

Ranks::~Ranks() {
  const Uncancellable scope;
  if (std::uncaught_exceptions() != 0)
    peers_->abort(fmt::format("rank {} has failed", peers_->shard().index));
  peers_->leave();
}

Database Ranks::open(const std::filesystem::path& folder, const OpenOptions& options) const {
  return Database(detail::open_shards(peers_, folder, options));
}

ImportSummary Ranks::import_files(const std::filesystem::path& folder,
                                  const std::vector<EdgeFile>& files,
                                  const ImportOptions& options) const {
  return import_together(*peers_, folder, [&](const std::filesystem::path& own, Collective* ranks) {
    return storage::import_store(own, files, options, {}, ranks);
  });
}

ImportSummary Ranks::import_arrays(const std::filesystem::path& folder, const ArrayGraph& graph,
                                   const ImportOptions& options) const {
  return import_together(*peers_, folder, [&](const std::filesystem::path& own, Collective* ranks) {
    return storage::import_array_graph(own, graph, options, ranks);
  });
}

Traffic Ranks::traffic() const { return peers_->traffic(); }
void Ranks::leave() const { peers_->leave(); }
void Ranks::abort(const std::string& cause) const { peers_->abort(cause); }

}  // namespace edgeloam
