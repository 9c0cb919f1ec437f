#include <edgeloam/point_queries.h>

#include <algorithm>

#include "query/traverse/routes.h"
#include "storage/base/fail.h"

namespace edgeloam {
namespace {

// The type of the vertices whose lists are followed that way.
int type_with_lists(const Schema& schema, const QueryOptions& options, Follow follow,
                    std::string QueryOptions::* field) {
  if (!(options.*field).empty()) return find_vertex_type(schema, options.*field);
  if (schema.vertex_types.size() == 1) return 0;
  int found = -1;
  const auto consider = [&](int type) {
    if (found >= 0 && type != found) {
      fail(ErrorCode::kInvalidArgument,
           "the vertex may be of the type {} or {}: give {}, or choose with {}",
           quote(schema.vertex_types[found]), quote(schema.vertex_types[type]), option(field),
           option(&QueryOptions::edge_types));
    }
    found = type;
  };
  // With none named, reverse types leave the choice open too.
  const std::vector<int> named = query::named_edge_types(schema, options.edge_types);
  for (int type = 0; type < std::ssize(schema.edge_types); ++type) {
    if (!named.empty() && !std::ranges::binary_search(named, type)) continue;
    if (follow != Follow::kIn) consider(schema.edge_types[type].source_type);
    if (follow != Follow::kOut) consider(schema.edge_types[type].target_type);
  }
  return found;
}

}  // namespace

int find_source_type(const Schema& schema, const QueryOptions& options) {
  return type_with_lists(schema, options, options.direction, &QueryOptions::source_type);
}

int find_target_type(const Schema& schema, const QueryOptions& options) {
  return type_with_lists(schema, options, reversed(options.direction), &QueryOptions::target_type);
}

}  // namespace edgeloam
