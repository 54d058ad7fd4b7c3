// A forked child has its parent's memory but none of its threads.
#pragma once

#include <atomic>
#include <functional>

namespace ingot::cpu {

/// Changes in the child at each fork.
unsigned processGeneration();

/// The one T of this process. A child makes its own and leaves its parent's untouched, locks and all. None is
/// ever destroyed, so their threads may run while the process exits. T's constructor must start no thread.
template <typename T>
T& ofThisProcess() {
  struct Instance {
    unsigned generation = processGeneration();
    T value;
  };
  static std::atomic<Instance*> current = nullptr;
  Instance* instance = current.load(std::memory_order_acquire);
  if (!instance || instance->generation != processGeneration()) [[unlikely]] {
    auto* made = new Instance;
    if (current.compare_exchange_strong(instance, made))
      return made->value;
    delete made;
  }
  return instance->value;
}

/// Starts a detached thread that leaves asynchronous signals to the program's own. Throws std::system_error.
void startThread(const char* name, std::function<void()> function);

} // namespace ingot::cpu
