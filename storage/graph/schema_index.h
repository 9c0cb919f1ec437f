// Finds types and columns by name, for callers that do so once for each vertex, row or type.
// The first few look-ups scan the schema, so an index that is hardly used costs nothing. A name
// that fits nothing, or several things, also goes to the scan, which words the error.
#pragma once

#include <edgeloam/schema.h>

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>

namespace edgeloam::storage {

/// Answers as find_vertex_type() and its kin do, to any thread. The schema must outlive it.
class SchemaIndex {
 public:
  explicit SchemaIndex(const Schema& schema) : schema_(schema) {}

  int vertex_type(std::string_view name) const;
  int edge_type(std::string_view name) const;
  int column(std::string_view name, std::string_view type) const;

 private:
  enum class Kind { kVertexType, kEdgeType, kColumn };
  using Key = std::tuple<Kind, std::string_view, std::string_view>;

  int find(const Key& key) const;  // negative if the scan must decide
  void build() const;

  const Schema& schema_;
  mutable std::atomic<int> scans_left_ = 32;
  mutable std::once_flag built_;
  mutable std::vector<std::string> full_names_;  // by edge type
  mutable std::map<Key, int> numbers_;
};

}  // namespace edgeloam::storage
