// Copying a store out, and putting a copy back. Each page is checked as it is copied.
#pragma once

#include <edgeloam/types.h>

#include "storage/catalog/store_state.h"
#include "storage/runtime/runtime.h"

namespace edgeloam::storage {

/// Makes a new store, all in one folder, with every commit and request id that was acknowledged
/// before the call. It throws unless the store's history includes `expected`.
void back_up_store(const StoreFolder& store, const History::Point& expected,
                   const Path& destination, const Runtime& runtime,
                   const ProgressHandler& on_progress);

/// Makes a store that of the backup, by one atomic step, and with a new history. The backup's
/// segments take new names, so the snapshots that readers hold stay whole.
void restore_store(const Path& store, const Path& backup, const Runtime& runtime,
                   const ProgressHandler& on_progress);

}  // namespace edgeloam::storage
