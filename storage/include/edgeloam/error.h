#pragma once

#include <edgeloam/fields.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  kConflict,           ///< What a commit required to be unchanged has changed.
  kCancelled,          ///< The token of a CancelScope was stopped.
};

/// A place where a line of text names an option.
struct OptionMention {
  std::string field{};  ///< Its name in C++, such as "source_column".
  std::string value{};  ///< What it should be set to, if anything: "true", "false", or other text.
  std::size_t at = 0;   ///< The first of the bytes that name it.
  std::size_t size = 0;
};
EDGELOAM_FIELDS(OptionMention, field, value, at, size)

/// The line of an error or a notice. It names options as C++ does, and knows where, so that a
/// program with flags or keywords of its own can show those instead.
struct Diagnostic : std::string {
  Diagnostic(std::string text = {}) : std::string(std::move(text)) {}
  Diagnostic(std::string_view text) : std::string(text) {}
  Diagnostic(const char* text) : std::string(text) {}

  std::string spelled(const std::function<std::string(const OptionMention&)>& spell) const {
    std::string line;
    std::size_t done = 0;
    for (const OptionMention& one : options) {
      if (one.at < done || one.at > size() || one.size > size() - one.at) break;
      line.append(*this, done, one.at - done).append(spell(one));
      done = one.at + one.size;
    }
    return line.append(*this, done);
  }

  std::vector<OptionMention> options;  ///< In the order of the text.
};

/// What every failing call throws. what() is one line that names the cause.
class EDGELOAM_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const Diagnostic& message)
      : std::runtime_error(message), code_(code), message_(std::make_shared<Diagnostic>(message)) {}

  ErrorCode code() const noexcept { return code_; }
  /// what(), with the options that it is about.
  const Diagnostic& message() const noexcept { return *message_; }

 private:
  ErrorCode code_;
  std::shared_ptr<const Diagnostic> message_;  // shared, so that copying cannot throw
};

namespace detail {

/// Reads one of the names in an enum's EDGELOAM_CHOICES, as the value of an option.
template <Chosen Enum>
Enum parse_choice(const std::string& name, const std::string& option) {
  std::string names;
  for (const auto& [known, value] : choices_by_name<Enum>()) {
    if (known == name) return value;
    names += known + ", ";
  }
  throw Error(ErrorCode::kInvalidArgument,
              option + " is one of " + names + "not \"" + name.substr(0, 60) + '"');
}

}  // namespace detail
}  // namespace edgeloam
