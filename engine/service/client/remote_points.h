#pragma once

#include <memory>

#include "engine/service/client/pinned.h"
#include "query/point/point_queries.h"

namespace edgeloam::service {

/// The snapshot must outlive the result.
std::unique_ptr<const query::PointQueries> remote_points(const Pinned& pinned);

}  // namespace edgeloam::service
