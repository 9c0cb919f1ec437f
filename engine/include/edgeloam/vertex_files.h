// Reading vertices as users type them. A file may be compressed, or "-" for standard input. From a
// server, each id takes a round trip, so prefer Snapshot::indices_of() for many.
#pragma once

#include <edgeloam/snapshot.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace edgeloam {

/// A comma-separated list of ids, with CSV's quoting.
EDGELOAM_API std::vector<Index> parse_vertices(const Snapshot& graph, std::string_view list,
                                               std::string_view type = {});

/// One id a line. A line that starts with "# " is a comment.
EDGELOAM_API std::vector<Index> read_vertices(const Snapshot& graph,
                                              const std::filesystem::path& file,
                                              std::string_view type = {});

// The rest take the separators of an edge list, and a header or none.

/// Rows of an id and a time.
EDGELOAM_API Seeds read_timed_seeds(const Snapshot& graph, const std::filesystem::path& file,
                                    std::string_view type = {});

/// Rows of a source, a target and perhaps a time. With a handler, it passes over those with an id
/// that the graph lacks, and says how many.
EDGELOAM_API Links read_links(const Snapshot& graph, const std::filesystem::path& file,
                              std::string_view type = {}, const NoticeHandler& on_unknown = {});

/// Rows of an id, a score and perhaps a vertex type, for PageRankOptions::start.
EDGELOAM_API std::vector<double> read_scores(const Snapshot& graph,
                                             const std::filesystem::path& file);

}  // namespace edgeloam
