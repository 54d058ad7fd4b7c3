#include "compiler/passes/ir.h"

#include "compiler/passes/access.h"
#include "compiler/passes/bitcode.h"
#include "compiler/passes/portable.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/specialize.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/SourceMgr.h>

namespace ingot::test {
namespace {

constexpr const char* preamble = R"(
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
declare i32 @__ingot_thread_index()
declare i32 @__ingot_thread_position(i32)
declare i32 @__ingot_threadgroup_size(i32)
declare i32 @__ingot_grid_position(i32)
declare i32 @__ingot_grid_threads(i32)
declare void @__ingot_threadgroup_barrier(i32)
declare i32 @__ingot_simd_shuffle(i32, i32)
declare i32 @__ingot_simd_reduce(i32, i32, i32)
)";

std::string verifiedText(const llvm::Module& module) {
  std::string text, faults;
  llvm::raw_string_ostream(text) << module;
  llvm::raw_string_ostream stream(faults);
  EXPECT_FALSE(llvm::verifyModule(module, &stream)) << faults << text;
  return text;
}

bool hasSpecializedForm(llvm::Instruction& instruction) {
  if (const llvm::Use* address = passes::addressOf(instruction)) {
    const llvm::Type* type = passes::accessedType(instruction);
    if (const auto access = passes::accessOf(instruction))
      return access->call->getNextNode() == &instruction && !type->isPointerTy() &&
             llvm::is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits());
    return llvm::isa<llvm::Argument>(llvm::getUnderlyingObject(*address));
  }
  return !llvm::isa<llvm::MemIntrinsic, llvm::UnreachableInst, llvm::PtrToIntInst>(instruction) &&
         (!instruction.getType()->isAggregateType() || llvm::isa<llvm::CallInst>(instruction));
}

} // namespace

PortableKernel portable(const std::string& ir, const CompileOptions& options) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto module = llvm::parseAssemblyString(preamble + ir, problem, context);
  if (!module)
    throw std::invalid_argument((problem.getMessage() + ": " + problem.getLineContents()).str());
  verifiedText(*module);

  PortableKernel emitted{.info = {.name = "test"}, .bitcode = passes::writeBitcode(*module)};
  for (const llvm::Argument& parameter : module->getFunction(entryName)->args()) {
    const unsigned space = parameter.getType()->getPointerAddressSpace();
    emitted.info.arguments.push_back({.name = std::string(1, static_cast<char>('a' + parameter.getArgNo())),
                                      .kind = space == passes::threadgroupSpace
                                                  ? ArgumentInfo::Kind::ThreadgroupMemory
                                                  : ArgumentInfo::Kind::Buffer,
                                      .type = {.size = 4, .alignment = 4},
                                      .isConstant = space == passes::constantSpace});
  }
  return passes::makePortable(std::move(emitted), options);
}

Lowered specialized(const PortableKernel& kernel, Variant variant, const CompileOptions& options) {
  llvm::LLVMContext context;
  variant.inlineSizes.resize(kernel.info.arguments.size());
  const passes::Specialized result = passes::specialize(context, kernel, variant, options, {});
  Lowered lowered{verifiedText(*result.module), result.objectNames};
  for (llvm::Instruction& instruction : llvm::instructions(*result.kernel)) {
    EXPECT_TRUE(hasSpecializedForm(instruction)) << instruction.getOpcodeName() << " in\n" << lowered.text;
    if (const auto access = passes::accessOf(instruction)) {
      ++lowered.accesses;
      lowered.checkedAccesses += access->isChecked();
    }
  }
  return lowered;
}

std::string textOf(const PortableKernel& kernel) {
  llvm::LLVMContext context;
  return verifiedText(*passes::readBitcode(context, kernel.bitcode));
}

size_t occurrences(const std::string& text, const std::string& part) {
  return llvm::StringRef(text).count(part);
}

} // namespace ingot::test
