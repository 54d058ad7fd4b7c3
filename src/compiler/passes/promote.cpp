// SROA silently deletes an access that lies outside its variable. To have it reported, it is first sent
// to a stand-in: a global of the same name and size that is declared but never defined.
//
//   %a = alloca [4 x i32]                          @a = external addrspace(1) global [16 x i8]
//   store i32 1, ptr (gep %a, 16)           =>     store i32 1, ptr addrspace(1) (gep @a, 16)

#include "compiler/passes/promote.h"

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/semantics.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace ingot::passes {
namespace {

/// The target of a load or store whose offset is a constant.
struct FixedPlace {
  explicit FixedPlace(Instruction& access)
      : layout(access.getDataLayout()), size(layout.getTypeStoreSize(accessedType(access))),
        object(addressOf(access)->get()->stripAndAccumulateConstantOffsets(layout, offset, true)) {}

  bool liesWithin(uint64_t extent) const { return size <= extent && offset.ule(extent - size); }

  const DataLayout& layout;
  uint64_t size;
  APInt offset{64, 0};
  Value* object;
};

Value* readTable(LoadInst& load) {
  const FixedPlace place(load);
  auto* table = dyn_cast<GlobalVariable>(place.object);
  if (!table || !table->isConstant() || !table->hasInitializer() ||
      !place.liesWithin(place.layout.getTypeAllocSize(table->getValueType())))
    return nullptr;
  return ConstantFoldLoadFromConst(table->getInitializer(), load.getType(), place.offset, place.layout);
}

void divertIfOutside(Instruction& access) {
  const FixedPlace place(access);
  const auto* variable = dyn_cast<AllocaInst>(place.object);
  const std::optional<TypeSize> extent = variable ? variable->getAllocationSize(place.layout) : std::nullopt;
  if (!extent || place.liesWithin(*extent))
    return;
  LLVMContext& context = access.getContext();
  auto* standIn =
      new GlobalVariable(*access.getModule(), ArrayType::get(Type::getInt8Ty(context), *extent), false,
                         GlobalValue::ExternalLinkage, nullptr, variable->getName() + ".outside", nullptr,
                         GlobalValue::NotThreadLocal, deviceSpace);
  *addressOf(access) = ConstantExpr::getGetElementPtr(Type::getInt8Ty(context), standIn,
                                                      ConstantInt::get(context, place.offset));
}

/// A pointer that only passes through an integer would count as leaked, and have to be looked up.
Value* undoRoundTrip(IntToPtrInst& pointer) {
  auto* integer = dyn_cast<PtrToIntInst>(pointer.getOperand(0));
  return integer ? IRBuilder<>(&pointer).CreateAddrSpaceCast(integer->getOperand(0), pointer.getType())
                 : nullptr;
}

Value* simplify(Instruction& instruction, const SimplifyQuery& query) {
  if (auto* load = dyn_cast<LoadInst>(&instruction))
    return readTable(*load);
  if (auto* pointer = dyn_cast<IntToPtrInst>(&instruction); pointer && pointer->getSrcTy()->isIntegerTy(64))
    if (Value* original = undoRoundTrip(*pointer))
      return original;
  return simplifyInstruction(&instruction, query);
}

void foldConstants(Function& function) {
  const SimplifyQuery query = SimplifyQuery(function.getDataLayout()).getWithoutUndef();
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : make_early_inc_range(*block)) {
      if (addressOf(instruction))
        divertIfOutside(instruction);
      if (instruction.getType()->isVoidTy())
        continue;
      if (Value* value = simplify(instruction, query)) {
        instruction.replaceAllUsesWith(isa<UndefValue>(value) ? Constant::getNullValue(value->getType())
                                                              : value);
        if (isInstructionTriviallyDead(&instruction))
          instruction.eraseFromParent();
      }
    }
  }
}

bool hasVariables(const Function& function) {
  return any_of(function.getEntryBlock(), IsaPred<AllocaInst>);
}

} // namespace

bool isStandIn(const GlobalVariable& global) {
  return global.isDeclaration() && global.getAddressSpace() == deviceSpace;
}

void setTablesHidden(Module& module, bool isHidden) {
  for (GlobalVariable& global : module.globals())
    if (global.isConstant() && global.getValueType()->isAggregateType())
      global.setExternallyInitialized(isHidden);
}

void promoteVariables(Function& function, ScalarOptimizer& optimizer) {
  // Scalars go first, since they hold the indices that decide whether an access is outside its array.
  for (const StringRef pass : {"mem2reg", "sroa<modify-cfg>"}) {
    if (hasVariables(function))
      optimizer.run(function, pass);
    defineUndefined(function);
    foldConstants(function);
    if (!hasVariables(function))
      break;
  }
}

} // namespace ingot::passes
