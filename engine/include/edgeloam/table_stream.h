// All edges or vertices as Arrow record batches, which are read from the store as they are asked
// for. A stream keeps its snapshot until it is released, and belongs to one thread at a time.
#pragma once

#include <edgeloam/arrow.h>
#include <edgeloam/snapshot.h>

#include <optional>
#include <string>
#include <vector>

namespace edgeloam {

struct StreamOptions {
  /// Edge types, or vertex types. By default all come but reverse types, one after another.
  std::vector<std::string> types{};
  std::optional<std::vector<std::string>> columns{};  ///< By default all of those types.
  /// Gives edges with indices in place of ids, and vertices with both.
  bool indices = false;
  std::optional<Time> since{};   ///< For edges, as in QueryOptions.
  std::optional<Time> before{};  ///< Likewise.
  /// The most rows in a batch. Wide rows make it fewer.
  std::int64_t batch_size = 65'536;
};
EDGELOAM_FIELDS(StreamOptions, types, columns, indices, since, before, batch_size)

/// The fields are `source` and `target`; then `type`, `weight`, `time` and `edge_id`, where the
/// types are several or have them; then the columns. An undirected edge comes once each way.
EDGELOAM_API void stream_edges(const Snapshot& graph, ArrowArrayStream& into,
                               const StreamOptions& options = {});
/// The fields are `id`, perhaps `index`, `type` where there are several, and the columns.
EDGELOAM_API void stream_vertices(const Snapshot& graph, ArrowArrayStream& into,
                                  const StreamOptions& options = {});

}  // namespace edgeloam
