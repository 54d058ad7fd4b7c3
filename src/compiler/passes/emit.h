#pragma once

#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace ingot::passes {

enum class Output { Object, Assembly };

std::string emitMachineCode(llvm::Module& module, llvm::TargetMachine& machine, Output output);

} // namespace ingot::passes
