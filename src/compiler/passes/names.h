// What messages call the things in a kernel.
#pragma once

#include <ingot/reflection.h>

#include <string>

namespace llvm {
class Value;
}

namespace ingot::passes {

/// The name of a function or variable as the source spells it, without its scope.
std::string sourceName(const llvm::Value& value);

/// Such as `argument 'out'`.
std::string nameOfArgument(const ArgumentInfo& argument);

/// Of an alloca or a global, such as `threadgroup variable 'tile'`.
std::string nameOfVariable(const llvm::Value& variable);

} // namespace ingot::passes
