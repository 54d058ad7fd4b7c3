// For threadgroups of 16x4 that all are full:
//
//   %w = call i32 @__ingot_threadgroup_size(i32 0)          16
//   %y = call i32 @__ingot_thread_position(i32 1)     =>    %i = call range(i32 0, 64) i32
//   @__ingot_thread_index()
//                                                           %y = udiv i32 %i, 16

#include "compiler/passes/variant.h"

#include "compiler/passes/primitives.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::passes {
namespace {

class VariantFolder {
public:
  VariantFolder(const KernelInfo& info, const Variant& variant, const Tuning& tuning)
      : variant_(variant), tuning_(tuning), isSized_(variant.threadgroup[0] != 0),
        threadCount_(isSized_ ? variant.threadgroup[0] * variant.threadgroup[1] * variant.threadgroup[2]
                              : info.maxThreadsPerThreadgroup) {}

  /// Returns what replaces the call, which may be the call itself.
  Value* fold(CallInst& call, Primitive primitive) const {
    IRBuilder<> builder(&call);
    const unsigned axis = takesAxis(primitive) ? constantArgument(call, 0) : 0;
    const uint32_t size = isSized_ ? variant_.threadgroup[axis] : threadCount_;
    switch (primitive) {
    case Primitive::HasApproximations:
      return builder.getInt1(tuning_.hasApproximations);
    case Primitive::ThreadIndex:
      return bounded(call, 0, threadCount_ - 1);
    case Primitive::ThreadPosition:
      return followsFromIndex(axis) ? positionFromIndex(builder, axis) : bounded(call, 0, size - 1);
    case Primitive::ThreadgroupSize:
      return bounded(call, isSized_ && !variant_.ragged[axis] ? size : 1, size);
    case Primitive::DispatchThreadgroupSize:
      return bounded(call, isSized_ ? size : 1, size);
    case Primitive::GridPosition:
      return bounded(call, 0, UINT32_MAX - 1);
    case Primitive::ThreadgroupPosition:
      return bounded(call, 0, (UINT32_MAX - 1) / (isSized_ ? size : 1));
    case Primitive::GridThreads:
    case Primitive::GridThreadgroups:
      return bounded(call, 1, UINT32_MAX);
    default:
      return &call;
    }
  }

private:
  static Value* bounded(CallInst& call, uint32_t least, uint32_t greatest) {
    if (least == greatest)
      return ConstantInt::get(call.getType(), least);
    call.addRangeRetAttr(ConstantRange(APInt(32, least), APInt(32, greatest) + 1));
    return &call;
  }

  uint32_t strideOf(unsigned axis) const {
    return axis == 0 ? 1 : strideOf(axis - 1) * variant_.threadgroup[axis - 1];
  }

  /// Threads are numbered within the smaller threadgroup, which changes nothing if only its outermost axis is
  /// shorter.
  bool followsFromIndex(unsigned axis) const {
    for (unsigned inner = 0; isSized_ && inner <= axis; ++inner)
      if (variant_.ragged[inner] && variant_.threadgroup[inner] > 1 && strideOf(inner + 1) < threadCount_)
        return false;
    return isSized_;
  }

  Value* positionFromIndex(IRBuilder<>& builder, unsigned axis) const {
    if (variant_.threadgroup[axis] == 1)
      return builder.getInt32(0);
    Value* index = bounded(*emitPrimitive(builder, Primitive::ThreadIndex), 0, threadCount_ - 1);
    Value* position = builder.CreateUDiv(index, builder.getInt32(strideOf(axis)));
    return strideOf(axis + 1) == threadCount_
               ? position
               : builder.CreateURem(position, builder.getInt32(variant_.threadgroup[axis]));
  }

  const Variant& variant_;
  const Tuning& tuning_;
  bool isSized_;
  uint32_t threadCount_;
};

/// Gives every load that starts at a texture's or sampler's record its known first word.
void foldMode(Value& record, uint32_t mode) {
  for (User* user : make_early_inc_range(record.users())) {
    if (isa<AddrSpaceCastInst>(user))
      foldMode(*user, mode);
    auto* load = dyn_cast<LoadInst>(user);
    if (!load || !load->getType()->isIntegerTy() || load->getType()->getIntegerBitWidth() < 32)
      continue;
    IRBuilder<> builder(load);
    Value* known = ConstantInt::get(load->getType(), mode);
    if (!load->getType()->isIntegerTy(32))
      known = builder.CreateOr(builder.CreateShl(builder.CreateLShr(builder.Insert(load->clone()), 32), 32),
                               known);
    load->replaceAllUsesWith(known);
    load->eraseFromParent();
  }
}

} // namespace

void foldVariant(Function& kernel, const KernelInfo& info, const Variant& variant, const Tuning& tuning) {
  const VariantFolder folder(info, variant, tuning);
  for (Instruction& instruction : make_early_inc_range(instructions(kernel)))
    if (const std::optional<Primitive> primitive = primitiveOf(instruction))
      if (Value* value = folder.fold(cast<CallInst>(instruction), *primitive); value != &instruction) {
        instruction.replaceAllUsesWith(value);
        instruction.eraseFromParent();
      }

  ArrayRef<uint32_t> modes = variant.modes;
  for (Argument& argument : kernel.args())
    if (!modes.empty() && info.arguments[argument.getArgNo()].isTextureOrSampler())
      foldMode(argument, modes.consume_front());

  for (Argument& argument : kernel.args())
    if (const uint64_t size = guaranteedSize(info, variant, argument.getArgNo())) {
      const Align alignment(info.arguments[argument.getArgNo()].type.alignment);
      argument.addAttr(Attribute::getWithDereferenceableBytes(kernel.getContext(), size));
      argument.addAttr(Attribute::getWithAlignment(kernel.getContext(), alignment));
    }
}

uint64_t guaranteedSize(const KernelInfo& info, const Variant& variant, unsigned argument) {
  if (const uint32_t inlineSize = variant.inlineSizes.at(argument))
    return inlineSize;
  const ArgumentInfo& description = info.arguments.at(argument);
  return description.kind == ArgumentInfo::Kind::Buffer && description.isReference ? description.type.size
                                                                                   : 0;
}

} // namespace ingot::passes
