#include "tools/cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <map>

namespace edgeloam::cli {
namespace {

std::atomic<int> pending_signal = 0;
std::atomic<bool> bar_on_screen = false;

std::string flag_of(const OptionMention& option) {
  // Any other flag is its field with dashes, less a unit at the end.
  static const std::map<std::string_view, std::string> renamed{
      {"fanouts", "fanout"},
      {"edge_types", "edge-type"},
      {"source_column", "src"},
      {"target_column", "dst"},
      {"weight_column", "weight"},
      {"time_column", "time"},
      {"type_column", "type"},
      {"value_type", "dtype"},
      {"column_types", "column-type"},
      {"foreign_keys", "foreign-key"},
      {"chunk_bytes", "chunk-size"},
      {"partition_bytes", "partition-size"},
      {"scratch_bytes", "scratch-size"},
      {"vertex_files", "vertices"},
      {"random_seed", "seed"}};
  if (option.field == "exclude_links") return "--keep-links";
  std::string name = renamed.contains(option.field) ? renamed.at(option.field) : option.field;
  if (name.ends_with("_bytes") || name.ends_with("_seconds")) name.resize(name.rfind('_'));
  std::ranges::replace(name, '_', '-');
  if (option.value == "false") return "--no-" + name;
  return "--" + name + (option.value.empty() || option.value == "true" ? "" : " " + option.value);
}

}  // namespace

std::string with_flags(const Diagnostic& text) { return text.spelled(flag_of); }

void report(const Diagnostic& text) {
  clear_progress();
  std::string line = with_flags(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  std::fputs(fmt::format("edgeloam: {}\n", line).c_str(), stderr);
}

void notice(const Diagnostic& text) { report("notice: " + with_flags(text)); }

void defer_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { pending_signal = signal; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // as under nohup
  }
}

void throw_if_interrupted() {
  if (const int signal = pending_signal.exchange(0)) throw Interrupted(signal);
}

void show_progress(const Progress& progress) {
  show_progress_with(progress, [] { return std::string(); });
}

void show_progress_with(const Progress& progress, const std::function<std::string()>& remark) {
  throw_if_interrupted();
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  static Stopwatch since_drawn;
  static std::string drawn_stage;
  if (!on_terminal || (progress.stage == drawn_stage && since_drawn.seconds() < 0.1)) return;
  since_drawn = {};
  drawn_stage = progress.stage;

  const std::string after = remark();
  const std::size_t width = after.empty() ? 40 : 20;
  std::string bar = "...";
  if (progress.total != 0) {
    const std::uint64_t percent = std::min(progress.done, progress.total) * 100 / progress.total;
    bar = fmt::format("[{:<{}}] {:3}%", std::string(percent * width / 100, '#'), width, percent);
  }
  std::fputs(fmt::format("\r{} {}{}{}\x1b[K", progress.stage, bar, after.empty() ? "" : " ", after)
                 .c_str(),
             stderr);
  bar_on_screen = true;
}

void clear_progress() {
  if (bar_on_screen.exchange(false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace edgeloam::cli
