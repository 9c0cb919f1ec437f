// Reading format 1, in which commits and receipts are keys of the catalog, and catalog/ is a
// RocksDB that its writer had open. The first writer to open such a store installs what this reads
// anew.
#pragma once

#include <vector>

#include "storage/catalog/rocksdb_image.h"
#include "storage/io/file.h"

namespace edgeloam::storage {

struct StoreState;

/// Completes a state whose catalog is that of `entries`, from `origin`. Where catalog/ has more, as
/// after a crash, the state becomes that.
void read_format1_log(const Location& store, const KeyValues& entries, const Location& origin,
                      StoreState& state);
bool has_later_format1_commit(const Location& store, const StoreState& state);
bool is_format1_catalog(const Location& folder);

/// Takes the flock(2) locks by which release 0.1 writes and pins. Throws kBusy if it holds one.
std::vector<File> lock_out_format1_users(const Location& store);
/// The store, once its marker is no hard link to that of another, which the migration would change.
Location with_own_marker(const Location& store);

}  // namespace edgeloam::storage
