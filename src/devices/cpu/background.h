#pragma once

#include <functional>

namespace ingot::cpu {

/// Starts `task`, which may block but not throw, on a thread that has nothing else to do. Throws
/// std::system_error if there is none and none can be made.
void runInBackground(std::function<void()> task);

} // namespace ingot::cpu
