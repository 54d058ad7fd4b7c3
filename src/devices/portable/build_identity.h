#pragma once

#include <string>

namespace ingot::portable {

/// The GNU build id of the binary that holds Ingot, which covers the compiler and the standard library.
const std::string& buildIdentity();

} // namespace ingot::portable
