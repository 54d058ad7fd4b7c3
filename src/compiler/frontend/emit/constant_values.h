#pragma once

#include <ingot/options.h>
#include <ingot/reflection.h>

namespace ingot::frontend {

/// Throws ArgumentError for an unknown name or an unfit value. Unknown indices are ignored, as by Metal,
/// because hosts pass one set of values to many libraries.
void checkConstants(const std::vector<FunctionConstantInfo>& declared, const FunctionConstants& values);

/// The bytes of the constant's value, if it is given. Throws ArgumentError if the type cannot hold it.
std::optional<std::string> encodeConstant(const FunctionConstantInfo& constant,
                                          const FunctionConstants& values);

} // namespace ingot::frontend
