#include "compiler/passes/primitives.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ingot::passes {
namespace {

enum class Effect {
  None,
  /// Depends on which lanes reach it, but touches no memory.
  Lanes,
  /// Also orders memory.
  Memory
};

enum class Result { Void, Bool, Byte, Int, Long, Float, FirstArgument, ThreadgroupPointer };

struct Description {
  Primitive primitive;
  StringLiteral name;
  Result result;
  Effect effect = Effect::None;
};

constexpr StringLiteral prefix = "__ingot_";

constexpr Description descriptions[] = {
    {Primitive::ThreadIndex, "thread_index", Result::Int},
    {Primitive::ThreadPosition, "thread_position", Result::Int},
    {Primitive::ThreadgroupPosition, "threadgroup_position", Result::Int},
    {Primitive::ThreadgroupSize, "threadgroup_size", Result::Int},
    {Primitive::GridPosition, "grid_position", Result::Int},
    {Primitive::ThreadgroupBarrier, "threadgroup_barrier", Result::Void, Effect::Memory},
    {Primitive::SimdgroupBarrier, "simdgroup_barrier", Result::Void, Effect::Memory},
    {Primitive::SimdBallot, "simd_ballot", Result::Int, Effect::Lanes},
    {Primitive::SimdShuffle, "simd_shuffle", Result::Int, Effect::Lanes},
    {Primitive::SimdReduce, "simd_reduce", Result::Int, Effect::Lanes},
    {Primitive::SimdScan, "simd_scan", Result::Int, Effect::Lanes},
    {Primitive::SimdMatrixMultiply, "simd_matrix_multiply", Result::Long, Effect::Lanes},
    {Primitive::ApproximateExp2, "approximate_exp2", Result::Float},
    {Primitive::ApproximateLog2, "approximate_log2", Result::Float},
    {Primitive::ApproximateSin, "approximate_sin", Result::Float},
    {Primitive::ApproximateCos, "approximate_cos", Result::Float},
    {Primitive::ApproximateRsqrt, "approximate_rsqrt", Result::Float},
    {Primitive::ApproximateReciprocal, "approximate_reciprocal", Result::Float},
    {Primitive::DispatchThreadgroupSize, "dispatch_threadgroup_size", Result::Int},
    {Primitive::GridThreads, "grid_threads", Result::Int},
    {Primitive::GridThreadgroups, "grid_threadgroups", Result::Int},
    {Primitive::HasApproximations, "has_approximations", Result::Bool},
    {Primitive::TanhOverflow, "note_tanh_overflow", Result::Void, Effect::Lanes},
    {Primitive::Unwritten, "unwritten", Result::Byte},
    {Primitive::Access, "access", Result::FirstArgument},
    {Primitive::ThreadgroupMemory, "threadgroup_memory", Result::ThreadgroupPointer},
    {Primitive::Hook, "hook", Result::Void, Effect::Memory},
};

const Description& descriptionOf(Primitive primitive) {
  return *find_if(descriptions, [&](const Description& entry) { return entry.primitive == primitive; });
}

Type* resultType(IRBuilderBase& builder, Result result, ArrayRef<Value*> arguments) {
  switch (result) {
  case Result::Void:
    return builder.getVoidTy();
  case Result::Bool:
    return builder.getInt1Ty();
  case Result::Byte:
    return builder.getInt8Ty();
  case Result::Int:
    return builder.getInt32Ty();
  case Result::Long:
    return builder.getInt64Ty();
  case Result::Float:
    return builder.getFloatTy();
  case Result::FirstArgument:
    return arguments[0]->getType();
  case Result::ThreadgroupPointer:
    return builder.getPtrTy(threadgroupSpace);
  }
  llvm_unreachable("unknown result");
}

void describe(Function& function, Effect effect) {
  function.setAttributes({});
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setDoesNotFreeMemory();
  if (effect == Effect::None) {
    function.setDoesNotAccessMemory();
    function.addFnAttr(Attribute::Speculatable);
    return;
  }
  // LLVM is free to merge and move convergent calls that have no side effect, so these pretend to have one.
  if (effect == Effect::Lanes)
    function.setOnlyAccessesInaccessibleMemory();
  function.setConvergent();
  function.addFnAttr(Attribute::NoMerge);
}

CallInst* emitCall(IRBuilderBase& builder, Primitive primitive, const Twine& suffix,
                   ArrayRef<Value*> arguments) {
  const Description& description = descriptionOf(primitive);
  const std::string name = (prefix + description.name + suffix).str();
  Module& module = *builder.GetInsertBlock()->getModule();
  Function* function = module.getFunction(name);
  if (!function) {
    const bool isVariadic = primitive == Primitive::Hook;
    SmallVector<Type*> parameters;
    for (const Value* argument : isVariadic ? arguments.take_front() : arguments)
      parameters.push_back(argument->getType());
    auto* type =
        FunctionType::get(resultType(builder, description.result, arguments), parameters, isVariadic);
    function = Function::Create(type, GlobalValue::ExternalLinkage, name, module);
    describe(*function, description.effect);
  }
  return builder.CreateCall(function, arguments);
}

} // namespace

std::optional<Primitive> primitiveOf(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  const auto* function = dyn_cast<Function>(call ? call->getCalledOperand() : &value);
  StringRef name = function ? function->getName() : "";
  if (!name.consume_front(prefix))
    return std::nullopt;
  name = name.split('.').first;
  for (const Description& description : descriptions)
    if (description.name == name)
      return description.primitive;
  return std::nullopt;
}

bool isCollective(Primitive primitive) {
  return descriptionOf(primitive).effect != Effect::None;
}

bool takesAxis(Primitive primitive) {
  return is_contained({Primitive::ThreadPosition, Primitive::ThreadgroupPosition, Primitive::ThreadgroupSize,
                       Primitive::GridPosition, Primitive::DispatchThreadgroupSize, Primitive::GridThreads,
                       Primitive::GridThreadgroups},
                      primitive);
}

unsigned constantArgument(const CallInst& call, unsigned index) {
  return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

CallInst* emitPrimitive(IRBuilderBase& builder, Primitive primitive, ArrayRef<Value*> arguments) {
  if (primitive != Primitive::Access)
    return emitCall(builder, primitive, "", arguments);
  return emitCall(builder, primitive, ".p" + Twine(arguments[0]->getType()->getPointerAddressSpace()),
                  arguments);
}

CallInst* emitUnwritten(IRBuilderBase& builder, StringRef variable) {
  return emitCall(builder, Primitive::Unwritten, "." + variable, {});
}

void describePrimitives(Module& module) {
  for (Function& function : module)
    if (const std::optional<Primitive> primitive = primitiveOf(function))
      describe(function, descriptionOf(*primitive).effect);
}

} // namespace ingot::passes
