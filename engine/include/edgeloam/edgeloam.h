// Edgeloam, an embedded graph storage engine. This is the one header that an application needs:
// start at import_files() and Database in database.h, then Snapshot in snapshot.h.
//
// Structs and enums grow only at their end. Fill a struct with designated initializers, as in
// `SampleOptions{.fanouts = {10, 5}}`, so that the program still compiles against later versions.
#pragma once

#include <edgeloam/algorithms.h>
#include <edgeloam/arrays.h>
#include <edgeloam/arrow.h>
#include <edgeloam/cancel.h>
#include <edgeloam/change_feed.h>
#include <edgeloam/column_batch.h>
#include <edgeloam/database.h>
#include <edgeloam/device.h>
#include <edgeloam/epoch.h>
#include <edgeloam/error.h>
#include <edgeloam/exchange.h>
#include <edgeloam/gpu.h>
#include <edgeloam/history.h>
#include <edgeloam/import_options.h>
#include <edgeloam/neighbor_list.h>
#include <edgeloam/pagerank.h>
#include <edgeloam/point_queries.h>
#include <edgeloam/repair.h>
#include <edgeloam/row_loader.h>
#include <edgeloam/rows.h>
#include <edgeloam/sample.h>
#include <edgeloam/schema.h>
#include <edgeloam/schema_change.h>
#include <edgeloam/service.h>
#include <edgeloam/shard_options.h>
#include <edgeloam/shards.h>
#include <edgeloam/snapshot.h>
#include <edgeloam/stats.h>
#include <edgeloam/table_stream.h>
#include <edgeloam/traversal.h>
#include <edgeloam/types.h>
#include <edgeloam/vertex_files.h>
#include <edgeloam/write_batch.h>
