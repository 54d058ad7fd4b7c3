#include "compiler/passes/bitcode.h"

#include <ingot/error.h>

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>

using namespace llvm;

namespace ingot::passes {

std::unique_ptr<Module> readBitcode(LLVMContext& context, const std::string& bitcode) {
  Expected<std::unique_ptr<Module>> module = parseBitcodeFile(MemoryBufferRef(bitcode, "kernel"), context);
  if (!module)
    throw CompileError("compile: damaged bitcode: " + toString(module.takeError()));
  return std::move(*module);
}

std::string writeBitcode(const Module& module) {
  SmallVector<char, 0> bytes;
  BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

void eraseUnusedGlobals(Module& module) {
  // Erasing a variable can leave those that its initial value names unused.
  for (bool isChanged = true; std::exchange(isChanged, false);)
    for (GlobalObject& global : make_early_inc_range(module.global_objects())) {
      global.removeDeadConstantUsers();
      if (global.use_empty() && (isa<GlobalVariable>(global) || global.isDeclaration())) {
        global.eraseFromParent();
        isChanged = true;
      }
    }
}

} // namespace ingot::passes
