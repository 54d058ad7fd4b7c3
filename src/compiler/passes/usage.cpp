#include "compiler/passes/usage.h"

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/provenance.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ingot::passes {
namespace {

bool revealsThreadgroups(const Instruction& instruction) {
  const std::optional<Primitive> primitive = primitiveOf(instruction);
  return primitive && (isCollective(*primitive) ||
                       is_contained({Primitive::ThreadIndex, Primitive::ThreadPosition,
                                     Primitive::ThreadgroupPosition, Primitive::ThreadgroupSize,
                                     Primitive::DispatchThreadgroupSize, Primitive::GridThreadgroups},
                                    *primitive));
}

/// Whether a loop may wait for another thread, which can only work within a threadgroup.
bool maySpin(Function& kernel) {
  for (auto component = scc_begin(&kernel); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      for (const BasicBlock* block : *component)
        for (const Instruction& instruction : *block)
          if ((instruction.isAtomic() || instruction.isVolatile()) && !instruction.use_empty())
            return true;
  return false;
}

uint32_t staticThreadgroupMemory(const Module& module) {
  constexpr uint64_t granule = 16;
  const DataLayout& layout = module.getDataLayout();
  uint64_t size = 0;
  for (const GlobalVariable& global : module.globals())
    if (global.getAddressSpace() == threadgroupSpace)
      size = SaturatingAdd<uint64_t>(alignTo(size, global.getPointerAlignment(layout)),
                                     layout.getTypeAllocSize(global.getValueType()));
  return alignTo(std::min(size, alignDown(uint64_t{UINT32_MAX}, granule)), granule);
}

/// The objects that receive anything but pointers to known objects. Null stands for any private one.
DenseSet<Value*> objectsGivenUnknownData(Function& kernel, Provenance& provenance) {
  const auto isUnknown = [](const Value* root) { return Provenance::isKnownOnlyAtRunTime(*root); };
  DenseSet<Value*> objects;
  for (Instruction& instruction : instructions(kernel)) {
    Value* target = isa<MemTransferInst>(instruction) ? instruction.getOperand(0) : nullptr;
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      Value* value = store->getValueOperand();
      const bool isPointer = value->getType()->isPointerTy();
      // A pointer that was loaded from the same array and advanced brings in nothing new.
      const auto isNew = [&](Value* root) {
        auto* load = dyn_cast<LoadInst>(root);
        return isUnknown(root) && (!load || provenance.rootsOf(load->getPointerOperand()) !=
                                                provenance.rootsOf(store->getPointerOperand()));
      };
      if (!isPointer || any_of(provenance.rootsOf(value), isNew))
        target = store->getPointerOperand();
    }
    for (Value* root : target ? provenance.rootsOf(target) : Provenance::Roots())
      objects.insert(isUnknown(root) && root->getType()->getPointerAddressSpace() == threadSpace ? nullptr
                                                                                                 : root);
  }
  return objects;
}

void describeAccesses(Function& kernel, KernelInfo& info) {
  Provenance provenance;
  const DenseSet<Value*> importing = objectsGivenUnknownData(kernel, provenance);
  // A pointer from a private array of the kernel's own pointers leads to a bound buffer.
  const auto isOwnPointer = [&](Value& root) {
    auto* load = dyn_cast<LoadInst>(&root);
    return load && all_of(provenance.rootsOf(load->getPointerOperand()), [&](Value* object) {
             return isa<AllocaInst>(object) && !importing.contains(object) && !importing.contains(nullptr);
           });
  };
  DenseSet<unsigned> spacesWrittenBlindly;
  const auto record = [&](Value* pointer, bool reads, bool writes) {
    for (Value* root : provenance.rootsOf(pointer)) {
      if (const auto* argument = dyn_cast<Argument>(root)) {
        info.arguments.at(argument->getArgNo()).isRead |= reads;
        info.arguments.at(argument->getArgNo()).isWritten |= writes;
      } else if (Provenance::isKnownOnlyAtRunTime(*root)) {
        const unsigned space = root->getType()->getPointerAddressSpace();
        info.followsAddresses |= (space == deviceSpace || space == constantSpace) && !isOwnPointer(*root);
        if (writes)
          spacesWrittenBlindly.insert(space);
      }
    }
  };

  for (ArgumentInfo& argument : info.arguments)
    argument.isRead = argument.isWritten = false;
  info.followsAddresses = false;
  for (Instruction& instruction : instructions(kernel)) {
    if (const Use* address = addressOf(instruction))
      record(*address, !isa<StoreInst>(instruction), !isa<LoadInst>(instruction));
    if (const auto* fill = dyn_cast<MemIntrinsic>(&instruction))
      record(fill->getRawDest(), false, true);
    if (const auto* copy = dyn_cast<MemTransferInst>(&instruction))
      record(copy->getRawSource(), true, false);
  }
  // A pointer that was put in memory may be the one that is later found there.
  for (Instruction& instruction : instructions(kernel))
    if (Value* pointer = Provenance::pointerLeakedBy(instruction))
      for (const Value* root : provenance.rootsOf(pointer))
        if (const auto* argument = dyn_cast<Argument>(root)) {
          ArgumentInfo& description = info.arguments.at(argument->getArgNo());
          description.isRead = true;
          description.isWritten |=
              spacesWrittenBlindly.contains(pointer->getType()->getPointerAddressSpace());
        }
}

} // namespace

void describeUsage(Function& kernel, KernelInfo& info) {
  describeAccesses(kernel, info);
  info.staticThreadgroupMemory = staticThreadgroupMemory(*kernel.getParent());
  const auto isThreadgroupMemory = [](const ArgumentInfo& argument) {
    return argument.kind == ArgumentInfo::Kind::ThreadgroupMemory;
  };
  info.observesThreadgroups = info.staticThreadgroupMemory > 0 ||
                              any_of(info.arguments, isThreadgroupMemory) ||
                              any_of(instructions(kernel), revealsThreadgroups) || maySpin(kernel);
}

} // namespace ingot::passes
