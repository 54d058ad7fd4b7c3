// Most variables are in registers by the time that the kernel is instrumented, so what was never written must
// be recognisable as a value:
//
//   %x = alloca float      =>      %x = alloca float
//                                  %marked = call i8 @__ingot_unwritten.x()
//                                  store float (every byte %marked), ptr %x

#include "compiler/passes/names.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/sanitizer/sanitizer.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

/// A longer array of padded structs counts as written.
constexpr uint64_t maxPaddedElements = 256;

/// Clang spells out the padding that an alignment asks for, as in a float3, as a short array of bytes.
bool isPadding(const StructType& structure, unsigned field) {
  const auto* array = dyn_cast<ArrayType>(structure.getElementType(field));
  return field > 0 && array && array->getElementType()->isIntegerTy(8) && array->getNumElements() < 16;
}

using ByteRanges = SmallVector<std::pair<uint64_t, uint64_t>>;

/// Appends the parts of a type that are not padding, which any copy may carry into a buffer.
void collectData(Type* type, uint64_t offset, const DataLayout& layout, ByteRanges& ranges) {
  if (auto* structure = dyn_cast<StructType>(type)) {
    for (unsigned i = 0; i < structure->getNumElements(); ++i)
      if (!isPadding(*structure, i))
        collectData(structure->getElementType(i),
                    offset + layout.getStructLayout(structure)->getElementOffset(i), layout, ranges);
    return;
  }
  if (const auto* array = dyn_cast<ArrayType>(type)) {
    const uint64_t stride = layout.getTypeAllocSize(array->getElementType());
    ByteRanges element;
    collectData(array->getElementType(), 0, layout, element);
    if (element != ByteRanges{{0, stride}}) {
      for (uint64_t i = 0; array->getNumElements() <= maxPaddedElements && i < array->getNumElements(); ++i)
        for (const auto& [begin, end] : element)
          ranges.emplace_back(offset + i * stride + begin, offset + i * stride + end);
      return;
    }
  }
  if (type->isPointerTy())
    return; // It starts as null, which leads to a report of its own.
  if (ranges.empty() || ranges.back().second != offset)
    ranges.emplace_back(offset, offset);
  ranges.back().second += layout.getTypeAllocSize(type);
}

void markUnwritten(AllocaInst& variable, IRBuilder<>& builder) {
  Type* type = variable.getAllocatedType();
  if (type->isPointerTy()) {
    builder.CreateStore(Constant::getNullValue(type), &variable);
    return;
  }
  const DataLayout& layout = variable.getDataLayout();
  const uint64_t size = layout.getTypeAllocSize(type);
  Value* marked = emitUnwritten(builder, sourceName(variable));
  if (type->isIntegerTy() || type->isFloatingPointTy()) {
    // Unlike a memset, a store leaves the variable to mem2reg.
    Value* bits = builder.CreateSExtOrTrunc(marked, builder.getIntNTy(type->getPrimitiveSizeInBits()));
    builder.CreateStore(builder.CreateBitCast(bits, type), &variable);
    return;
  }
  ByteRanges ranges;
  collectData(type, 0, layout, ranges);
  if (ranges != ByteRanges{{0, size}})
    builder.CreateMemSet(&variable, builder.getInt8(0), size, variable.getAlign());
  for (const auto& [begin, end] : ranges)
    builder.CreateMemSet(builder.CreatePtrAdd(&variable, builder.getInt64(begin)), marked, end - begin,
                         commonAlignment(variable.getAlign(), begin));
}

} // namespace

void prepareForSanitizer(Function& function) {
  // This stops LLVM from loading what the source would not.
  function.addFnAttr(Attribute::SanitizeThread);
  IRBuilder<> builder(function.getContext());
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    const auto* load = dyn_cast<LoadInst>(&instruction);
    if (variable && variable->isStaticAlloca()) {
      builder.SetInsertPoint(variable->getNextNode());
      markUnwritten(*variable, builder);
    } else if (load && load->getPointerAddressSpace() != threadSpace && !load->getType()->isPointerTy() &&
               !load->getType()->isAggregateType()) {
      builder.SetInsertPoint(instruction.getNextNode());
      emitPrimitive(builder, Primitive::Hook, {builder.getInt32(0), &instruction});
    }
  }
}

} // namespace ingot::passes
