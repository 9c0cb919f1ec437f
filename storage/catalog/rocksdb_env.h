#pragma once

#include <rocksdb/env.h>

#include <memory>

namespace edgeloam::storage {

/// An environment in which RocksDB changes files only through our FileSystem.
rocksdb::Env* routed_env();

/// Keeps RocksDB from writing LOG files, which a read-only mount would refuse.
std::shared_ptr<rocksdb::Logger> silent_logger();

}  // namespace edgeloam::storage
