#include "compiler/cuda/entry.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

/// This many threads can each have as many registers as an instruction can name.
constexpr unsigned largestUnlimitedBlock = 256;

bool isConstantPointer(const Value& value) {
  return value.getType()->isPointerTy() && value.getType()->getPointerAddressSpace() == passes::constantSpace;
}

void lowerThreadgroupMemory(const Kernel& kernel) {
  Module& module = *kernel.function.getParent();
  auto* memory = new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), false,
                                    GlobalValue::ExternalLinkage, nullptr, "threadgroup_memory", nullptr,
                                    GlobalValue::NotThreadLocal, passes::threadgroupSpace);
  memory->setAlignment(Align(widestAccess));
  for (CallInst* call : kernel.callsOf(Primitive::ThreadgroupMemory))
    replaceAndErase(*call, memory);
}

/// The next launch may get ready at once, since it too waits before it touches memory.
void awaitPreviousLaunch(const Kernel& kernel) {
  BasicBlock& entry = kernel.function.getEntryBlock();
  Builder builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  Value* flag = kernel.loadFromBlock(builder, builder.getInt32Ty(),
                                     kernel.layout.size + offsetof(LaunchTrailer, mayOverlap));
  emitPtx(builder, "@$0 griddepcontrol.launch_dependents; @$0 griddepcontrol.wait;", {},
          builder.CreateIsNotNull(flag));
}

/// CUDA's constant memory is small and serves one address at a time, so tables go to device memory, and
/// by-value arguments stay in the parameter. Pointers to either become generic, and LLVM infers the rest.
void leaveConstantSpace(Function& entry, Argument& oldBlock) {
  Module& module = *entry.getParent();
  PointerType* generic = PointerType::get(module.getContext(), passes::threadSpace);
  DenseMap<Value*, Value*> replacements{{&oldBlock, entry.getArg(0)}};
  for (GlobalVariable* table : to_vector(make_pointer_range(module.globals()))) {
    if (!isConstantPointer(*table))
      continue;
    convertUsersOfConstantsToInstructions(table);
    auto* moved = new GlobalVariable(module, table->getValueType(), true, GlobalValue::InternalLinkage,
                                     table->getInitializer(), "table", nullptr, GlobalValue::NotThreadLocal,
                                     passes::deviceSpace);
    moved->setAlignment(table->getAlign());
    replacements[table] = ConstantExpr::getAddrSpaceCast(moved, generic);
  }

  for (Instruction& instruction : instructions(entry)) {
    if (isConstantPointer(instruction))
      instruction.mutateType(generic);
    for (Use& operand : instruction.operands())
      if (isa<Constant, Argument>(operand) && isConstantPointer(*operand))
        operand.set(replacements.lookup_or(operand, Constant::getNullValue(generic)));
  }
  for (Instruction& instruction : make_early_inc_range(instructions(entry)))
    if (isa<AddrSpaceCastInst>(instruction) && instruction.getType() == instruction.getOperand(0)->getType())
      replaceAndErase(instruction, instruction.getOperand(0));
}

} // namespace

void applyFacts(const Kernel& kernel) {
  for (Instruction& instruction : make_early_inc_range(instructions(kernel.function))) {
    if (auto* variable = dyn_cast<AllocaInst>(&instruction))
      variable->setAlignment(std::max(variable->getAlign(), Align(widestAccess)));
    const std::optional<SlotField> field = kernel.slotFieldOf(instruction);
    if (field && field->offset == offsetof(Binding, offset) && kernel.has(fact::zeroOffsets))
      replaceAndErase(instruction, Constant::getNullValue(instruction.getType()));
  }
  for (GlobalVariable& variable : kernel.function.getParent()->globals())
    variable.setAlignment(std::max(variable.getAlign().valueOrOne(), Align(widestAccess)));
}

void buildEntry(const Kernel& kernel) {
  lowerThreadgroupMemory(kernel);
  if (!kernel.has(fact::startsAlone) && kernel.target.architecture >= overlappingArchitecture)
    awaitPreviousLaunch(kernel);

  Function& body = kernel.function;
  LLVMContext& context = body.getContext();
  auto* type =
      FunctionType::get(Type::getVoidTy(context), PointerType::get(context, passes::threadSpace), false);
  Function* entry = Function::Create(type, GlobalValue::ExternalLinkage, "", body.getParent());
  entry->takeName(&body);
  entry->setCallingConv(CallingConv::PTX_Kernel);
  entry->setDoesNotThrow();
  entry->setConvergent();
  // Told of a limit, the driver's linker uses all the registers that one block could have, and so runs fewer
  // blocks at once.
  if (kernel.blockSize() > largestUnlimitedBlock)
    entry->addFnAttr("nvvm.maxntid", std::to_string(kernel.blockSize()));
  const size_t size = kernel.layout.size + sizeof(LaunchTrailer);
  entry->addParamAttrs(0, AttrBuilder(context)
                              .addByValAttr(ArrayType::get(Type::getInt8Ty(context), size))
                              .addAlignmentAttr(launchBlockAlignment)
                              .addAttribute("nvvm.grid_constant"));
  entry->splice(entry->begin(), &body);
  leaveConstantSpace(*entry, *body.getArg(0));
  body.eraseFromParent();
}

} // namespace ingot::cuda
