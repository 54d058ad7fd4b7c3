// INGOT_TRACE=file: events in the Trace Event Format, which Perfetto opens, and a summary at exit.
#pragma once

#include "runtime/device.h"

#include <string_view>

namespace ingot::runtime::trace {

enum class Category { Compile, Cache, Transfer, Launch, Graph };

bool isOn();

/// A new row of the trace.
uint32_t addTrack(std::string_view name);
void record(uint32_t track, Category category, std::string_view name, Interval interval);

/// Records its own lifetime on the row of this thread, if tracing is on.
class Scope {
public:
  Scope(Category category, std::string_view action, std::string_view subject);
  ~Scope();

  /// Leaves no event.
  void discard() { name_.clear(); }

private:
  Category category_;
  std::string name_;
  std::chrono::steady_clock::time_point start_;
};

} // namespace ingot::runtime::trace
