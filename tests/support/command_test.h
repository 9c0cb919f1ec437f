#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "tests/support/store_test.h"

namespace edgeloam::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs shell lines in the test's folder, with the built `edgeloam` first on the path.
class CommandTest : public StoreTest {
 protected:
  Outcome shell(const std::string& line) const {
    write("script", "PATH='" EDGELOAM_BINARY_DIR "/bin':$PATH\n" + line);
    const std::string command =
        "cd '" + path("").string() + "' && bash script >stdout 2>stderr </dev/null";
    const int status =
        std::system(command.c_str());  // NOLINT(concurrency-mt-unsafe, bugprone-command-processor)
    return {.status = WEXITSTATUS(status),
            .out = read_file(path("stdout")),
            .err = read_file(path("stderr"))};
  }

  /// The standard output of a line that must succeed.
  std::string output(const std::string& line) const {
    const Outcome outcome = shell("set -eo pipefail\n" + line);
    EXPECT_EQ(outcome.status, 0) << line << "\n" << outcome.err;
    return outcome.out;
  }

  /// Expects this status, no result, and one line that has the cause.
  void expect_failure(const std::string& line, int status, const std::string& cause) const {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, status) << line;
    EXPECT_EQ(outcome.out, "") << line;
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << line;
    EXPECT_EQ(outcome.err.find('\n'), outcome.err.size() - 1) << line << "\n" << outcome.err;
  }
};

}  // namespace edgeloam::test
