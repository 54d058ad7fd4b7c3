#pragma once

#include "core/program.h"

#include <ingot/options.h>

namespace ingot::passes {

/// Inlines everything into the kernel, gives its operations Metal's semantics, and fills in what reflection
/// learns from the code: reads and writes, threadgroup memory, and whether it observes threadgroups.
PortableKernel makePortable(PortableKernel emitted, const CompileOptions& options);

} // namespace ingot::passes
