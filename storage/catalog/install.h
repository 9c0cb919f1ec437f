#pragma once

#include <functional>

#include "storage/catalog/store_state.h"

namespace edgeloam::storage {

/// Makes the state's catalog, history, receipts and log the store's next snapshot, and then its
/// catalog/. It is the one way in which a store gets other segments, is mended or is migrated. The
/// snapshot's rename is the atomic step, so if this throws, the store is at the old state or at
/// the new. It needs the receipts loaded, the segments durable, and the writer's lock. It leaves
/// the old catalog/ in the trash. `when_written` comes last before that step.
void install(const Location& store, StoreState& state,
             const std::function<void()>& when_written = {});

}  // namespace edgeloam::storage
