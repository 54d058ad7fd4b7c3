#pragma once

#include <ingot/stream.h>

namespace ingot {

/// True if all the stream's work is known to have finished. It is cheap and does not block; a device that
/// cannot tell so cheaply says false.
INGOT_API bool isKnownIdle(const Stream& stream);

} // namespace ingot
