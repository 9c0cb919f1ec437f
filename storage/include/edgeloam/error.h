#pragma once

#include <stdexcept>
#include <string>

#define EDGELOAM_API __attribute__((visibility("default")))

namespace edgeloam {

enum class ErrorCode {
  kInvalidArgument,    ///< An option or argument is out of its range.
  kNotFound,           ///< No such file, store or vertex.
  kAlreadyExists,      ///< The call would overwrite something.
  kBadInput,           ///< An input file is empty, truncated or malformed.
  kCorruption,         ///< A file of the store is damaged.
  kNewerFormat,        ///< The store was written by a later version of Edgeloam.
  kIo,                 ///< The operating system refused a read or a write.
  kBusy,               ///< Another process is writing to the store.
  kOutOfMemory,        ///< The work does not fit the memory budget, or the device's memory.
  kUnsupported,        ///< The device or the format cannot do what was asked.
  kDeviceUnavailable,  ///< The device that was asked for is missing.
  kDeviceFailure,      ///< The device or its driver failed during the call.
  kTooLarge,           ///< A request or its result is past a stated limit.
  kPermissionDenied,   ///< A server refused the token, the user, or a write.
  kUnreachable,        ///< No server answered, or the connection to it failed.
};

/// What every failing call throws. what() is one line that names the cause.
class EDGELOAM_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace edgeloam
