#pragma once

#include <edgeloam/edgeloam.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tools/cli/table_output.h"

namespace edgeloam::cli {

struct ExportOptions {
  std::string type;        ///< Of the edges; empty for all.
  bool with_data = false;  ///< Types, weights, times and ids.
  bool renumber = false;   ///< Indices take the place of ids.
  bool without_columns = false;
};

/// Writes a graph's edges in the formats that import reads.
class EdgeExport {
 public:
  EdgeExport(const Snapshot& graph, ExportOptions options);

  void write_table(const std::filesystem::path& file, TableStyle style);
  void write_matrix_market(const std::filesystem::path& file);
  void write_npy(const std::filesystem::path& file);
  /// Each vertex of the type, and with `renumber` the id that its index stands for.
  void write_vertices(const std::filesystem::path& file, const std::string& type, TableStyle style);

  /// Says what the files that were written lack of the graph.
  void report_losses() const;

 private:
  using Visit =
      std::function<void(const Id& source, const Id& target, const Neighbor& edge, int type)>;

  void for_each_edge(const std::filesystem::path& file, const Visit& visit);
  std::vector<Id> written_ids(std::span<const Index> vertices, const std::string& type) const;
  bool any_end(int EdgeType::* end,
               const std::function<bool(const std::string& type)>& holds) const;
  std::vector<TableField> edge_fields(TableStyle style);
  TableField id_field(std::string name, int EdgeType::* end) const;
  std::int64_t matrix_size(int EdgeType::* end) const;
  bool has_types() const;
  bool mixes_vertex_types() const;
  void require_clear_ids(bool writes_types) const;
  std::int64_t edge_count() const;
  bool has(bool EdgeType::* data) const;
  std::vector<Column> columns_of(bool of_edges, std::span<const int> types) const;

  const Snapshot& graph_;
  const Schema& schema_;
  ExportOptions options_;
  std::vector<int> types_;
  std::map<std::string, std::vector<bool>> written_;  // by vertex type
  std::vector<std::string> left_out_;
  std::string import_flags_;
  std::int64_t first_number_ = 0;  // of renumbered vertices
};

}  // namespace edgeloam::cli
