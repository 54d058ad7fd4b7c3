#include "compiler/cpu/wide_hook.h"

#include "compiler/cpu/simdgroup.h"
#include "core/cpu_entry.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace ingot::cpu {

using namespace llvm;

namespace {

Value* extend(LaneBuilder& builder, Value* value) {
  Type* type = value->getType()->getWithNewType(builder.getInt64Ty());
  return value->getType()->isPtrOrPtrVectorTy() ? builder.CreatePtrToInt(value, type)
                                                : builder.CreateZExt(value, type);
}

/// The members of LaneValues. Only an operand that does not rise in equal steps is listed, in `slot`.
Values describe(WideValues& values, Value* operand, unsigned slot) {
  LaneBuilder& builder = values.builder;
  const auto listed = [&]() -> Values {
    Value* zero = builder.getInt64(0);
    return {builder.spill(extend(builder, values.vector(operand)), slot), zero, zero};
  };
  const Shape shape = values.divergence.shapeOf(operand);
  const uint64_t step = shape.relative(1);
  const uint64_t greatestStep = maxUIntN(shape.bits()) / simdWidth;
  if (shape.classBits() || step > greatestStep ||
      any_of(seq(simdWidth), [&](unsigned lane) { return uint64_t(shape.relative(lane)) != lane * step; }))
    return listed();

  Value* first = values.lane(operand, 0);
  Value* holds = values.guard(operand);
  if (step && shape.bits() < 64)
    holds = builder.both(holds, values.staysUnwrapped(first, step * (simdWidth - 1), false));
  const auto stepped = [&]() -> Values {
    return {Constant::getNullValue(builder.getPtrTy()), extend(builder, first), builder.getInt64(step)};
  };
  return builder.choose(holds, LaneBuilder::Odds::Likely, stepped, listed);
}

} // namespace

void widenHook(WideValues& values, CallInst& call, Value* mask) {
  LaneBuilder& builder = values.builder;
  Values members;
  for (const unsigned index : seq(1U, call.arg_size()))
    append_range(members, describe(values, call.getArgOperand(index), index));
  Value* operands = builder.temporary(0);
  for (const auto [index, member] : enumerate(members))
    builder.CreateStore(member, builder.CreateConstInBoundsGEP1_32(builder.getInt64Ty(), operands, index));

  Value* worker = parameter(builder.function, Parameter::Worker);
  const std::array arguments{worker, call.getArgOperand(0), mask, operands};
  auto* type = FunctionType::get(
      builder.getVoidTy(), map_to_vector(arguments, [](Value* value) { return value->getType(); }), false);
  builder.leaveVectorCode();
  builder.CreateCall(type, loadInvariant(builder, builder.getPtrTy(), worker, offsetof(Worker, hook)),
                     arguments);
}

} // namespace ingot::cpu
