#pragma once

#include "library.h"

namespace ingot::python {

/// kernel(*arguments, **keywords), as Python's tp_call gives it: `keywords` may be null.
void callKernel(nb::handle kernel, nb::handle arguments, nb::handle keywords);

} // namespace ingot::python
