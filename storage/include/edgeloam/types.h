#pragma once

#include <edgeloam/error.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

namespace edgeloam {

/// The user's name for a vertex. The integer 7 and the text "7" name the same one; "007" does not.
using Id = std::variant<std::int64_t, std::string>;

/// The id as it was written in the input.
EDGELOAM_API std::string to_string(const Id& id);

/// A vertex's dense number, from 0. Import numbers ids in sorted order, later ids take the next
/// numbers, and nothing renumbers them. An id that is removed and added again gets a new one.
using Index = std::int64_t;

/// An edge's row among those of its type in the input, from 0. Later edges take the next numbers,
/// and both directions of an undirected edge share one.
using EdgeId = std::int64_t;

/// In the unit that Schema::time_digits gives.
using Time = std::int64_t;

/// A moment, as seconds since 1970 in UTC: `ticks` over 10 to the power `digits`, from 0 to 9.
struct Instant {
  Instant(std::int64_t its_ticks, int its_digits) : ticks(its_ticks), digits(its_digits) {}
  template <class Duration>
  Instant(std::chrono::sys_time<Duration> time) {
    using Period = Duration::period;
    using std::chrono::microseconds, std::chrono::nanoseconds, std::chrono::seconds;
    using Fine = std::conditional_t<(Period::den <= std::micro::den), microseconds, nanoseconds>;
    ticks = std::conditional_t<Period::den == 1, seconds, Fine>(time.time_since_epoch()).count();
    digits = Period::den == 1 ? 0 : Period::den <= std::micro::den ? 6 : 9;
  }

  /// Rounded down.
  template <class Duration = std::chrono::microseconds>
  std::chrono::sys_time<Duration> to_sys_time() const {
    std::int64_t per_second = 1;
    for (int i = 0; i < digits; ++i) per_second *= 10;
    const std::chrono::sys_seconds whole{std::chrono::seconds(ticks / per_second)};
    const std::chrono::nanoseconds rest(ticks % per_second * (std::nano::den / per_second));
    const auto fraction =
        std::chrono::floor<std::common_type_t<Duration, std::chrono::seconds>>(rest);
    return std::chrono::floor<Duration>(whole + fraction);
  }

  std::int64_t ticks;
  int digits;
};

/// What the bytes of a row in an edit hold.
enum class ValueForm {
  kNumbers,
  kNull,
  kWord,     ///< UTF-8.
  kInstant,  ///< The ticks and the digits, in 64 bits each.
  kCell,     ///< Text, which is read as a cell of a file would be.
};
EDGELOAM_CHOICES(ValueForm, (kNumbers, "numbers"), (kNull, "null"), (kWord, "word"),
                 (kInstant, "instant"), (kCell, "cell"))

enum class Direction {
  kOut,  ///< From a vertex to the targets of its edges.
  kIn,   ///< From a vertex to the sources of the edges that reach it.
};
EDGELOAM_CHOICES(Direction, (kOut, "out"), (kIn, "in"))

/// What a Database, or a call that has none, may use of the machine. No answer depends on it. Each
/// default follows the process's cgroups, is divided among torchrun's local ranks, and is shared by
/// all in the process that take it.
struct Resources {
  /// At most 1,024. 0 means one for each core that the process may use.
  int threads = 0;
  /// Bounds all that its calls keep resident at once, mapped files included. Work that does not fit
  /// reads from disk, waits, or is refused with the amount. 0 means 80% of the memory available.
  std::uint64_t memory_bytes = 0;
  /// All in a process that give the same sizes and the same number here, unless it is 0, share
  /// those threads and bytes.
  int runtime_id = 0;
};

struct Progress {
  std::string_view stage;
  std::uint64_t done = 0;
  std::uint64_t total = 0;  ///< 0 where it is unknown, as for a pipe.
};

/// Called from any thread, one call at a time. An exception from it cancels the work, and reaches
/// the caller.
using ProgressHandler = std::function<void(const Progress&)>;

/// Receives a line about something that the user may not expect, such as an ignored column.
using NoticeHandler = std::function<void(const Diagnostic&)>;

}  // namespace edgeloam
