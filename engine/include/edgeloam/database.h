#pragma once

#include <edgeloam/import_options.h>
#include <edgeloam/snapshot.h>
#include <edgeloam/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace edgeloam {

/// The library's version, such as "0.1.0".
EDGELOAM_API std::string_view version();

/// Builds a store in `folder`, which must be new or empty, from text files that may be compressed;
/// "-" is standard input. The store is durable on return, and a failure leaves nothing behind.
EDGELOAM_API ImportSummary import_files(const std::filesystem::path& folder,
                                        const std::vector<std::filesystem::path>& files,
                                        const ImportOptions& options = {});

struct OpenOptions {
  Resources resources{};
  /// The sampling kernel for a SmartSSD. The simulated card brings its own.
  std::filesystem::path xclbin{};
  NoticeHandler on_notice{};
};

struct StoreInfo {
  int format_version = 0;
  std::int64_t vertices = 0;
  std::int64_t edges = 0;
  std::int64_t pending_edits = 0;  ///< Edits that are not yet in sealed chunks.
  std::int64_t partitions = 0;     ///< Of both directions, as are the chunks.
  std::int64_t chunks = 0;
  std::uint64_t chunk_bytes = 0;
  std::uint64_t bytes = 0;  ///< The size of the store's files.
};

/// An open store. Any number of threads and processes may read one at the same time. Copies share
/// the same caches, on the host and on the GPU.
class EDGELOAM_API Database {
 public:
  static Database open(const std::filesystem::path& folder, const OpenOptions& options = {});

  /// The graph as last published. It may outlive the Database.
  Snapshot snapshot() const;

  StoreInfo info() const;

 private:
  struct State;
  explicit Database(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace edgeloam
