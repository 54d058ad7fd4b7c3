#pragma once

namespace ingot::python {

/// While one lives on the main thread, Ctrl-C stops CPU kernels, unless the program has its own use for
/// SIGINT. It is made with the GIL held.
class InterruptScope {
public:
  InterruptScope();
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

private:
  bool isMainThread_;
};

} // namespace ingot::python
