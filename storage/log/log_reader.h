// Reads a snapshot's log from its two copies, beside a writer or after its crash, and changes
// nothing. The live copy, in the catalog's folder, has every commit. The snapshot's own has those
// that were published. Both have the same bytes, so each frame comes from whichever has it sound.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "storage/log/log_file.h"

namespace edgeloam::storage {

/// Acknowledged entries that neither copy has, or that come after such a one.
struct LogLoss {
  std::string cause;          ///< As an error's message.
  std::uint64_t last_commit;  ///< That is known to have been made.
  Log readable{};
  bool has_unknown_end = false;  ///< Whether there may have been more.
};

struct LogTail {
  Log entries{};
  LogCursor end{};
  std::optional<LogLoss> loss{};
  /// What the catalog's folder says, which may be of another log.
  std::optional<LogHead> live_head{};
  bool has_live_copy = false;
};

/// Is told how many bytes are about to be read, and may throw.
using BeforeLog = std::function<void(std::uint64_t bytes)>;

/// The entries from the cursor on, up to the first that ends past `enough_bytes` from it. Empty if
/// neither copy leads up to the cursor any more.
std::optional<LogTail> read_log(const Location& store, const LogName& log, const LogCursor& from,
                                const BeforeLog& before = {},
                                std::uint64_t enough_bytes = UINT64_MAX);

/// The same from the live copy alone, which is quicker. Empty unless that is this log's, and sound.
std::optional<LogTail> read_live_log(const Location& store, const LogName& log,
                                     const LogCursor& from, const BeforeLog& before,
                                     std::uint64_t enough_bytes = UINT64_MAX);

/// Where the sound frames of one copy end. Throws kCorruption if that copy has lost any, as far as
/// it shows by itself.
LogCursor check_log_copy(const Location& folder, const LogName& log, std::uint64_t sealed_commit);

}  // namespace edgeloam::storage
