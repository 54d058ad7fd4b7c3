#pragma once

#include <cstddef>

namespace clang {
class Sema;
}

namespace ingot::frontend {

/// Prepares each function template for its instantiation, and stops templates that multiply without going
/// deep. `count` is how many have been instantiated; the caller may reset it.
void hookInstantiations(clang::Sema& sema, size_t& count);

} // namespace ingot::frontend
