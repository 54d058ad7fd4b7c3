#include "devices/cpu/process.h"

#include <csignal>
#include <thread>

#include <pthread.h>

namespace ingot::cpu {

unsigned processGeneration() {
  static unsigned generation = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

void startThread(const char* name, std::function<void()> function) {
  std::thread([name, function = std::move(function)] {
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM, SIGCHLD, SIGUSR1, SIGUSR2, SIGWINCH})
      sigaddset(&blocked, signal);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    pthread_setname_np(pthread_self(), name);
    function();
  }).detach();
}

} // namespace ingot::cpu
