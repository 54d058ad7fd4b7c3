// Metal's reflection, in Ingot's terms.
#pragma once

#include "devices/metal/apple.h"

#include <ingot/reflection.h>

namespace ingot::metal {

/// Of a scalar, vector or matrix.
TypeInfo typeInfoOf(MTL::DataType type);
MTL::DataType dataTypeOf(const TypeInfo& scalarOrVector);

KernelInfo kernelInfoOf(std::string name, const MTL::ComputePipelineState& state,
                        const MTL::ComputePipelineReflection& reflection);

} // namespace ingot::metal
