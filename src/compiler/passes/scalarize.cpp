//   call @llvm.memcpy(ptr align 4 %to, ptr align 4 %from, i64 8)   =>   two loads and two stores of i32
//   %v = load { float, i24 }, ptr %p                               =>   loads of float, i16 and i8
//   %x = extractvalue (phi %a, %b), 0                              =>   phi (%a's first), (%b's first)

#include "compiler/passes/scalarize.h"

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/refusal.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace ingot::passes {
namespace {

constexpr uint64_t widestAccess = 8;
/// Private arrays of 4-byte elements are the rule, and a device may lay them out by element.
constexpr uint64_t widestPrivateAccess = 4;
constexpr uint64_t maxPiecesWithoutLoop = 64;

struct Place {
  Value* pointer;
  Align alignment;
  bool isVolatile;

  Place at(IRBuilder<>& builder, uint64_t offset) const {
    return {offset ? builder.CreatePtrAdd(pointer, builder.getInt64(offset)) : pointer,
            commonAlignment(alignment, offset), isVolatile};
  }
  Value* load(IRBuilder<>& builder, Type* type) const {
    return builder.CreateAlignedLoad(type, pointer, alignment, isVolatile);
  }
  void store(IRBuilder<>& builder, Value* value) const {
    builder.CreateAlignedStore(value, pointer, alignment, isVolatile);
  }
  uint64_t widestPiece() const {
    const bool isPrivate = pointer->getType()->getPointerAddressSpace() == threadSpace;
    return std::min(alignment.value(), isPrivate ? widestPrivateAccess : widestAccess);
  }
};

void expand(MemIntrinsic& call) {
  IRBuilder<> builder(&call);
  const auto* copy = dyn_cast<MemTransferInst>(&call);
  const Place target{call.getRawDest(), call.getDestAlign().valueOrOne(), call.isVolatile()};
  const Place source =
      copy ? Place{copy->getRawSource(), copy->getSourceAlign().valueOrOne(), call.isVolatile()} : target;
  const auto read = [&](const Place& place, uint64_t width) {
    IntegerType* type = builder.getIntNTy(8 * width);
    if (copy)
      return place.load(builder, type);
    return builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), type),
                             builder.getInt(APInt::getSplat(8 * width, APInt(8, 1))));
  };

  const auto* length = dyn_cast<ConstantInt>(call.getLength());
  uint64_t width = length ? std::min(source.widestPiece(), target.widestPiece()) : 1;
  if (length && length->getZExtValue() <= maxPiecesWithoutLoop * width) {
    SmallVector<std::pair<uint64_t, Value*>> pieces;
    for (uint64_t offset = 0; offset < length->getZExtValue(); offset += width) {
      width = std::min(width, bit_floor(length->getZExtValue() - offset));
      pieces.emplace_back(offset, read(source.at(builder, offset), width));
    }
    for (const auto& [offset, value] : pieces)
      target.at(builder, offset).store(builder, value);
    return;
  }

  if (isa<MemMoveInst>(call))
    throw Refusal("it uses memmove, which Metal does not have");
  if (length)
    width = MinAlign(width, length->getZExtValue());
  Value* count = builder.CreateLShr(call.getLength(), Log2_64(width));
  Instruction* guarded =
      length ? &call : SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count), &call, false);
  const auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, guarded->getIterator());
  builder.SetInsertPoint(body);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  const auto pieceOf = [&, i = index](const Place& place) {
    return Place{builder.CreateGEP(builder.getIntNTy(8 * width), place.pointer, i), Align(width),
                 place.isVolatile};
  };
  Value* value = read(pieceOf(source), width);
  pieceOf(target).store(builder, value);
}

bool isSingleAccess(Type* type, const DataLayout& layout) {
  return !type->isAggregateType() &&
         (!type->isIntegerTy() || is_contained({8, 16, 32, 64}, layout.getTypeSizeInBits(type)));
}

/// Calls `visit(index, offset, type)` for each field or element of an aggregate, or each piece of an integer.
void forEachPart(Type* type, const DataLayout& layout, function_ref<void(unsigned, uint64_t, Type*)> visit) {
  if (auto* structure = dyn_cast<StructType>(type)) {
    for (unsigned i = 0; i < structure->getNumElements(); ++i)
      visit(i, layout.getStructLayout(structure)->getElementOffset(i), structure->getElementType(i));
  } else if (auto* array = dyn_cast<ArrayType>(type)) {
    for (unsigned i = 0; i < array->getNumElements(); ++i)
      visit(i, i * layout.getTypeAllocSize(array->getElementType()), array->getElementType());
  } else {
    const uint64_t size = layout.getTypeStoreSize(type);
    for (uint64_t offset = 0, width = 0; offset < size; offset += width) {
      width = std::min(widestAccess, bit_floor(size - offset));
      visit(0, offset, Type::getIntNTy(type->getContext(), 8 * width));
    }
  }
}

Value* loadParts(IRBuilder<>& builder, const Place& place, Type* type, const DataLayout& layout) {
  if (isSingleAccess(type, layout))
    return place.load(builder, type);
  Value* whole = Constant::getNullValue(type);
  forEachPart(type, layout, [&](unsigned index, uint64_t offset, Type* partType) {
    Value* part = loadParts(builder, place.at(builder, offset), partType, layout);
    whole =
        type->isAggregateType()
            ? builder.CreateInsertValue(whole, part, index)
            : builder.CreateOr(builder.CreateShl(builder.CreateZExtOrTrunc(part, type), 8 * offset), whole);
  });
  return whole;
}

void storeParts(IRBuilder<>& builder, const Place& place, Value* whole, const DataLayout& layout) {
  if (isSingleAccess(whole->getType(), layout))
    return place.store(builder, whole);
  forEachPart(whole->getType(), layout, [&](unsigned index, uint64_t offset, Type* partType) {
    Value* part = whole->getType()->isAggregateType()
                      ? builder.CreateExtractValue(whole, index)
                      : builder.CreateZExtOrTrunc(builder.CreateLShr(whole, 8 * offset), partType);
    storeParts(builder, place.at(builder, offset), part, layout);
  });
}

bool splitAccesses(Function& function) {
  const DataLayout& layout = function.getDataLayout();
  bool isChanged = false;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!isa<LoadInst, StoreInst>(instruction) || isSingleAccess(accessedType(instruction), layout))
      continue;
    IRBuilder<> builder(&instruction);
    const Place place{*addressOf(instruction), getLoadStoreAlignment(&instruction), instruction.isVolatile()};
    if (isa<LoadInst>(instruction))
      instruction.replaceAllUsesWith(loadParts(builder, place, instruction.getType(), layout));
    else
      storeParts(builder, place, instruction.getOperand(0), layout);
    instruction.eraseFromParent();
    isChanged = true;
  }
  return isChanged;
}

/// Sends the aggregates that pass through a phi or select through memory instead, where SROA takes them
/// apart.
bool demoteMergedAggregates(Function& function) {
  SmallVector<Instruction*> merges;
  for (Instruction& instruction : instructions(function))
    if (isa<PHINode, SelectInst, FreezeInst>(instruction) && instruction.getType()->isAggregateType())
      merges.push_back(&instruction);
  for (Instruction* merge : merges) {
    if (auto* phi = dyn_cast<PHINode>(merge)) {
      DemotePHIToStack(phi);
      continue;
    }
    IRBuilder<> builder(merge);
    Value* whole = merge->getOperand(0);
    if (isa<SelectInst>(merge)) {
      const auto spill = [&](Value* value) {
        Value* slot = IRBuilder<>(&function.getEntryBlock().front()).CreateAlloca(value->getType());
        builder.CreateStore(value, slot);
        return slot;
      };
      Value* slots[] = {spill(merge->getOperand(1)), spill(merge->getOperand(2))};
      whole = builder.CreateLoad(merge->getType(),
                                 builder.CreateSelect(merge->getOperand(0), slots[0], slots[1]));
    }
    merge->replaceAllUsesWith(whole);
    merge->eraseFromParent();
  }
  return !merges.empty();
}

/// Unlike InstSimplify, this follows a field through structs that are taken apart a level at a time.
bool forwardFields(Function& function) {
  bool isChanged = false;
  for (Instruction& instruction : instructions(function)) {
    auto* field = dyn_cast<ExtractValueInst>(&instruction);
    if (!field || field->getType()->isAggregateType())
      continue;
    if (Value* inserted = FindInsertedValue(field->getAggregateOperand(), field->getIndices())) {
      field->replaceAllUsesWith(inserted);
      isChanged = true;
    }
  }
  return isChanged;
}

} // namespace

bool expandMemoryIntrinsics(Function& function) {
  SmallVector<MemIntrinsic*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<MemIntrinsic>(&instruction))
      calls.push_back(call);
  for (MemIntrinsic* call : calls) {
    expand(*call);
    call->eraseFromParent();
  }
  return !calls.empty();
}

bool scalarizeValues(Function& function, ScalarOptimizer& optimizer) {
  const auto holdsVector = [](const Instruction& instruction) {
    return any_of(instruction.operand_values(),
                  [](const Value* value) { return value->getType()->isVectorTy(); });
  };
  const bool hasVectors = any_of(instructions(function), holdsVector);
  if (hasVectors)
    optimizer.run(function, "scalarizer<load-store>,dce");
  if (hasVectors && any_of(instructions(function), holdsVector))
    throw Refusal("it uses a vector extension of Clang's that Metal does not have");

  const bool hasMerges = demoteMergedAggregates(function);
  const bool hasSplit = splitAccesses(function);
  if (hasMerges)
    optimizer.run(function, "sroa<modify-cfg>");
  if (!forwardFields(function) && !hasSplit && !hasMerges)
    return hasVectors;
  optimizer.run(function, "instsimplify,dce");
  return true;
}

} // namespace ingot::passes
