#include "compiler/passes/emit.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace ingot::passes {

std::string emitMachineCode(Module& module, TargetMachine& machine, Output output) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr,
                              output == Output::Object ? CodeGenFileType::ObjectFile
                                                       : CodeGenFileType::AssemblyFile);
  passes.run(module);
  return std::string(bytes);
}

} // namespace ingot::passes
