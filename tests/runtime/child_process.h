#pragma once

#include <cstdio>
#include <functional>

#include <sys/wait.h>
#include <unistd.h>

namespace ingot::test {

/// Runs `body` in a forked child, which exits with status 0 if it returns true. A child that hangs is ended.
inline pid_t startChild(const std::function<bool()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0)
    return child;
  alarm(120);
  try {
    _exit(body() ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(2);
  }
}

/// Waits for the child.
inline bool succeeds(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

} // namespace ingot::test
