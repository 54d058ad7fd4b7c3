#include "compiler/cpu/wide_simd.h"

#include "compiler/cpu/permutation.h"
#include "compiler/cpu/simdgroup.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>
#include <cmath>

namespace ingot::cpu {

using namespace llvm;
using passes::Primitive;
using passes::Reduction;

namespace {

/// Inactive lanes get a value that changes no result, not even NaN or the sign of zero.
Value* neutralizeInactive(LaneBuilder& builder, Reduction operation, Value* vector, Value* mask) {
  const bool ignoresNaN = operation == Reduction::FloatMin || operation == Reduction::FloatMax;
  const uint32_t neutral = ignoresNaN                         ? std::bit_cast<uint32_t>(NAN)
                           : operation == Reduction::FloatAdd ? std::bit_cast<uint32_t>(-0.0F)
                                                              : identityOf(operation);
  return builder.blend(mask, vector, builder.integer(vector->getType(), neutral));
}

Value* reduceQuads(LaneBuilder& builder, Reduction operation, Value* vector, Value* mask) {
  vector = neutralizeInactive(builder, operation, vector, mask);
  for (const unsigned distance : {2, 1})
    vector = combine(builder, operation, vector,
                     builder.shuffle(vector, builder.width, [&](unsigned lane) { return lane ^ distance; }));
  return vector;
}

Value* shuffle(WideValues& values, CallInst& call) {
  LaneBuilder& builder = values.builder;
  Value* source = call.getArgOperand(1);
  Value* value = values.scalarOrVector(call.getArgOperand(0));
  const Shape shape = values.divergence.shapeOf(source);
  if (!value->getType()->isVectorTy())
    return value;
  if (shape.isUniform())
    return builder.CreateFreeze(
        builder.CreateExtractElement(value, builder.CreateAnd(values.scalar(source), simdWidth - 1)));
  if (shape.isConstant())
    return builder.shuffle(value, simdWidth,
                           [&](unsigned lane) { return shape.offset(lane) & (simdWidth - 1); });
  return permuteLanes(builder, value, values.vector(source));
}

Value* emitSimdOperation(WideValues& values, CallInst& call, Value* mask) {
  LaneBuilder& builder = values.builder;
  const auto first = [&] { return values.vector(call.getArgOperand(0)); };
  const auto operation = [&] { return static_cast<Reduction>(passes::constantArgument(call, 1)); };
  switch (*passes::primitiveOf(call)) {
  case Primitive::SimdBallot:
    return builder.CreateZExt(builder.both(builder.toMask(first()), mask), call.getType());
  case Primitive::SimdShuffle:
    return shuffle(values, call);
  case Primitive::SimdReduce:
    return (passes::constantArgument(call, 2) == simdWidth ? emitReduction : reduceQuads)(
        builder, operation(), first(), mask);
  case Primitive::SimdScan:
    return emitExclusiveScan(builder, operation(), first(), mask, passes::constantArgument(call, 2));
  default:
    report_fatal_error("the CPU device cannot run " + call.getCalledOperand()->getName());
  }
}

} // namespace

Value* emitReduction(LaneBuilder& builder, Reduction operation, Value* vector, Value* mask) {
  vector = neutralizeInactive(builder, operation, vector, mask);
  for (unsigned half = builder.width / 2; half; half /= 2)
    vector = combine(builder, operation, builder.slice(vector, 0, half), builder.slice(vector, half, half));
  return builder.CreateExtractElement(vector, uint64_t{0});
}

Value* emitExclusiveScan(LaneBuilder& builder, Reduction operation, Value* vector, Value* mask,
                         unsigned cluster) {
  Value* identity = builder.integer(vector->getType(), identityOf(operation));
  const auto shiftedUp = [&](Value* values, unsigned distance) {
    return builder.CreateShuffleVector(
        values, identity, map_to_vector<64>(seq(builder.width), [&](unsigned lane) -> int {
          return lane % cluster >= distance ? lane - distance : builder.width + lane;
        }));
  };
  vector = shiftedUp(builder.blend(mask, vector, identity), 1);
  for (unsigned distance = 1; distance < cluster; distance *= 2)
    vector = combine(builder, operation, shiftedUp(vector, distance), vector);
  return vector;
}

void widenSimdOperation(WideValues& values, CallInst& call, Value* mask) {
  Value* result = emitSimdOperation(values, call, mask);
  values.defineParts(call,
                     {values.divergence.isUniform(&call) ? result : values.builder.splatIfScalar(result)});
}

} // namespace ingot::cpu
