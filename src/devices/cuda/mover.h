#pragma once

#include "devices/cuda/context.h"
#include "devices/cuda/mirror.h"

namespace ingot::cuda {

/// Works on the context's service stream.
std::unique_ptr<Mover> makeMover(Context& context);

} // namespace ingot::cuda
