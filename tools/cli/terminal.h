// What goes to standard error, and how a long command is stopped.
#pragma once

#include <edgeloam/types.h>

#include <chrono>
#include <exception>
#include <string>

namespace edgeloam::cli {

/// The text with a flag for each option that it names.
std::string with_flags(const Diagnostic& text);

/// Prints "edgeloam: <text>" as one line, with flags.
void report(const Diagnostic& text);
void notice(const Diagnostic& text);

struct Interrupted : std::exception {
  explicit Interrupted(int its_signal) : signal(its_signal) {}
  int signal;
};

/// From now on the first Ctrl-C or SIGTERM makes the next two functions throw Interrupted, so that
/// the command can remove what it has written. A second one kills the process.
void defer_interrupts();
void throw_if_interrupted();

/// Draws a bar, if standard error is a terminal.
void show_progress(const Progress& progress);
/// The same, with a remark after it.
void show_progress_with(const Progress& progress, const std::function<std::string()>& remark);
void clear_progress();

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace edgeloam::cli
