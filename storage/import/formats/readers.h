// The reader of each input format, which has a file of its own. A reader only fills the Reading's
// ParsedInput, so the later steps of an import are the same for all formats.
#pragma once

#include <edgeloam/import_options.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/import/parse/reading.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

/// An array of edges, 2 by E or E by 2.
struct EdgeArray {
  EdgeFile file;
  std::string name{};  ///< In an .npz, or else empty.
  /// How many vertices the source's type and the target's have, where another file says so.
  std::optional<std::pair<std::int64_t, std::int64_t>> vertices{};
  bool needs_ids = false;
  bool is_undirected = false;
  std::uint64_t progress_bytes = 0;  ///< What reading all of it counts for.
};

/// Adds its edges, and returns how many it has.
std::uint64_t read_edge_array(const EdgeArray& array, const Reading& reading);

/// A .npy, or the array in an .npz that is called edge_index, or else is its only one of edges.
void read_array_file(const EdgeFile& file, const Reading& reading);

/// Whether it is an .e file with a .v or .properties beside it.
bool is_graphalytics(const Path& path);

/// Reads all three files of an LDBC Graphalytics graph, given its .e.
void read_graphalytics(const EdgeFile& file, const Reading& reading);

/// Whether the first line is KONECT's, such as "% sym unweighted".
bool has_konect_banner(std::string_view text);

/// The two sides of a bipartite file that is given no types are "left" and "right".
void read_konect(BlockReader& reader, EdgeFile file, const Reading& reading);

/// Whether it is the folder of an Open Graph Benchmark data set, or the raw/ in one.
bool is_ogb_folder(const Path& path);
/// The size of the files that hold its edges.
std::uint64_t ogb_edge_bytes(const Path& folder);

/// Reads its vertices, edges and columns. A notice names the files and arrays that this leaves.
void read_ogb(const EdgeFile& folder, const Reading& reading);

/// Rows of head, relation and tail, or in the order that a header or the options give.
void read_triples(BlockReader& reader, const EdgeFile& file, const Reading& reading);

void read_triples(ArrowTable& table, const EdgeFile& file, const Reading& reading);

/// Whether it is what scipy.sparse.save_npz writes.
bool is_sparse_matrix(const Path& npz);
void read_sparse_matrix(const EdgeFile& file, const Reading& reading);

/// Whether it is a folder with the files NAME_A.txt and NAME_graph_indicator.txt, or has one as
/// raw/.
bool is_tu_folder(const Path& path);
void read_tu(const EdgeFile& folder, const Reading& reading);

/// What a text's start or its name shows, or kAuto. Throws kBadInput for a format that is not read.
FileFormat graph_format_of(BlockReader& reader);
/// Whether rows end in NetworkX's dictionaries, and some of those are not empty.
bool has_edge_attributes(std::string_view text);

// These give a GraphBuilder the elements of a file, with their attributes.
using GraphReader = void(BlockReader& reader, const EdgeFile& file, const Reading& reading);
GraphReader read_graphml, read_gexf, read_gml, read_pajek, read_json, read_adjacency_list,
    read_metis, read_dimacs, read_edges_with_attributes;

/// Whether the first row is the header of Neo4j's or Neptune's vertices.
bool has_vertex_annotations(std::string_view text);
/// Declares the files' ids as vertices of types that the edges have, and arranges for their other
/// cells to become columns. Returns how many rows they have.
std::uint64_t read_vertex_files(std::span<const VertexFile> files, const Reading& reading);

/// In sorted order, without hidden files and those that describe the others.
std::vector<Path> list_data_files(const Path& folder);

/// The files of edges that a folder stands for, in sorted order. There is at least one.
std::vector<Path> list_shards(const EdgeFile& folder, const ImportOptions& options);

}  // namespace edgeloam::storage
