#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>

namespace edgeloam::test {

/// Runs `work` in a forked child, whose failed expectations and exceptions make it end with 1.
inline pid_t start_child(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);  // only ends a child that would hang
  EXPECT_NO_THROW(work());
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

inline testing::AssertionResult succeeds_in_child(const std::function<void()>& work) {
  int status = 0;
  waitpid(start_child(work), &status, 0);
  return testing::AssertionResult(status == 0) << "the child's status is " << status;
}

/// Returns whether it was running still.
inline bool kill_child(pid_t child) {
  int status = 0;
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

}  // namespace edgeloam::test
