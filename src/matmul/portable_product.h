#pragma once

#include "runtime/product.h"

namespace ingot {

/// Launches matmul.metal. The depth may be 0.
void multiplyPortably(const Stream& stream, const runtime::Product& product);

} // namespace ingot
