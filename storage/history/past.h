// Finds a store's earlier states. Each is a snapshot's folder, with its log up to some commit.
#pragma once

#include <edgeloam/history.h>

#include <memory>
#include <string_view>

#include "storage/catalog/store_state.h"
#include "storage/graph/graph.h"

namespace edgeloam::storage {

// Each throws kNotFound, with what there is instead, if the store no longer has the state.
PinnedState state_as_of(const StoreFolder& store, const AsOf& as_of, const Runtime& runtime);
/// From any snapshot whose log holds the commit with that Graph::key().
PinnedState state_with_key(const StoreFolder& store, std::string_view key, const Runtime& runtime);
const records::Tag& tag_named(const Location& store, const records::Settings& settings,
                              const std::string& name);

std::string key_of(const StoreState& state);
/// It keeps the pin.
std::shared_ptr<const Graph> graph_of(const StoreFolder& store, const PinnedState& pinned,
                                      const Runtime& runtime);

/// The snapshots that commits and times are looked for in, oldest first. The latest is among them.
std::vector<records::PastSnapshot> snapshots_in_reach(const StoreState& latest);
/// Throws kNotFound: `what` is older than those.
[[noreturn]] void fail_not_retained(const Location& store, std::string_view what,
                                    std::int64_t oldest_commit);

}  // namespace edgeloam::storage
