#pragma once

#include <edgeloam/snapshot.h>

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace edgeloam::cli {

/// How many vertices have each degree, by powers of two. It adds that to each of the fields'
/// "edge_types", and returns it as tables.
std::string describe_degrees(const Snapshot& graph, nlohmann::ordered_json& fields);

}  // namespace edgeloam::cli
