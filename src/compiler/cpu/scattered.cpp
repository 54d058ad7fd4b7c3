#include "compiler/cpu/scattered.h"

#include "compiler/cpu/simdgroup.h"
#include "core/launch_block.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using Odds = LaneBuilder::Odds;

/// Calls the module's function of that name, which `define` fills in the first time.
void callSlowPath(LaneBuilder& builder, const Twine& name, ArrayRef<Value*> arguments,
                  function_ref<void(LaneBuilder&, ArrayRef<Value*>)> define) {
  Module& module = *builder.function.getParent();
  Function* function = module.getFunction(name.str());
  if (!function) {
    const auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
    function = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                GlobalValue::InternalLinkage, name, module);
    function->addFnAttr(Attribute::NoInline);
    function->addFnAttr(Attribute::NoUnwind);
    if (builder.isa.isX86)
      function->addFnAttr("no_caller_saved_registers");
    else
      function->setCallingConv(CallingConv::PreserveAll);
    LaneBuilder body(*function, builder.width, builder.isa);
    body.SetInsertPoint(body.newBlock());
    define(body, map_to_vector(function->args(), [](Argument& argument) -> Value* { return &argument; }));
    body.CreateRetVoid();
  }
  CallInst* call = builder.CreateCall(function, arguments);
  call->setAttributes(function->getAttributes());
  call->setCallingConv(function->getCallingConv());
}

void defineFaultRecorder(LaneBuilder& builder, ArrayRef<Value*> arguments) {
  Value* block = arguments[0];
  Value* fault = loadInvariant(builder, builder.getPtrTy(), block, offsetof(LaunchHeader, fault));
  const auto field = [&](size_t offset) { return builder.CreatePtrAdd(fault, builder.getInt64(offset)); };
  Value* launch = loadInvariant(builder, builder.getInt32Ty(), block, offsetof(LaunchHeader, launch));
  Value* swap = builder.CreateAtomicCmpXchg(field(offsetof(Fault, launch)), builder.getInt32(0), launch, {},
                                            AtomicOrdering::Monotonic, AtomicOrdering::Monotonic);
  builder.ifThen(builder.CreateExtractValue(swap, 1), Odds::Even, [&] {
    builder.CreateStore(arguments[1], field(offsetof(Fault, object)));
    builder.CreateStore(arguments[2], field(offsetof(Fault, offset)));
    builder.CreateStore(arguments[3], field(offsetof(Fault, extent)));
  });
}

Value* pointersOf(LaneBuilder& builder, const ScatteredAccess& access) {
  return builder.CreatePtrAdd(access.base, access.offsets);
}

/// A loop over the lanes of `mask` and their pointers.
void forEachPointer(LaneBuilder& builder, Value* pointers, Value* mask,
                    function_ref<void(Value* lane, Value* pointer)> body) {
  Value* spilled = builder.spill(pointers, 0);
  builder.forEachLane(mask, [&](Value* lane) {
    body(lane, builder.loadLane(pointers->getType()->getScalarType(), spilled, lane));
  });
}

/// The slow path's own fast path, for the last lanes of a buffer and for a lost bet that did no harm: calls
/// `whole` with the address of lane 0 and the lanes in bounds, if the active lanes are consecutive after all.
Values ifConsecutive(LaneBuilder& builder, const ScatteredAccess& access, unsigned size,
                     function_ref<Values(Value* pointer, Value* permitted)> whole,
                     function_ref<Values()> otherwise) {
  if (!builder.isa.hasMaskRegisters)
    return otherwise();
  Value* starts = builder.CreateSub(
      access.offsets, builder.integers(builder.getInt64Ty(), [&](unsigned lane) { return lane * size; }));
  Value* start = builder.CreateExtractElement(starts, builder.firstLane(access.mask));
  Value* strays =
      builder.both(builder.toMask(builder.CreateICmpNE(starts, builder.splat(start))), access.mask);
  return builder.choose(
      builder.CreateIsNull(strays), Odds::Even,
      [&] { return whole(builder.CreatePtrAdd(access.base, start), lanesInBounds(builder, access, size)); },
      otherwise);
}

} // namespace

Value* zeroWord(LaneBuilder& builder) {
  Module& module = *builder.function.getParent();
  return module.getOrInsertGlobal("ingot.zero", builder.getInt64Ty(), [&] {
    return new GlobalVariable(module, builder.getInt64Ty(), true, GlobalValue::PrivateLinkage,
                              builder.getInt64(0), "ingot.zero");
  });
}

Value* emitInBounds(LaneBuilder& builder, Value* offset, uint64_t span, Value* extent) {
  Value* limit = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, extent,
                                               builder.integer(extent->getType(), span - 1));
  return builder.CreateICmpULT(offset,
                               offset->getType()->isVectorTy() ? builder.splatIfScalar(limit) : limit);
}

Value* lanesInBounds(LaneBuilder& builder, const ScatteredAccess& access, unsigned size) {
  if (!access.extent)
    return access.mask;
  return builder.both(access.mask,
                      builder.toMask(emitInBounds(builder, access.offsets, size, access.extent)));
}

void recordFault(LaneBuilder& builder, Value* launchBlock, Value* object, Value* offset, Value* extent) {
  callSlowPath(builder, "record_fault", {launchBlock, object, offset, extent}, defineFaultRecorder);
}

void reportFaults(LaneBuilder& builder, const ScatteredAccess& access, Value* permitted) {
  if (permitted == access.mask)
    return;
  builder.ifThen(builder.CreateICmpNE(permitted, access.mask), Odds::Unlikely, [&] {
    Value* lane = builder.firstLane(builder.CreateXor(permitted, access.mask));
    const auto inLane = [&](Value* value) {
      return value->getType()->isVectorTy() ? builder.CreateExtractElement(value, lane) : value;
    };
    recordFault(builder, access.launchBlock, inLane(access.object), inLane(access.offsets),
                access.extent ? inLane(access.extent) : builder.getInt64(0));
  });
}

Value* emitGather(LaneBuilder& builder, const ScatteredAccess& access, IntegerType* element) {
  const unsigned size = builder.sizeOf(element);
  Value* mask = lanesInBounds(builder, access, size);
  Value* pointers = pointersOf(builder, access);
  if (!builder.isa.hasGather) {
    Value* zero = builder.CreateAddrSpaceCast(zeroWord(builder), pointers->getType()->getScalarType());
    Value* spilled = builder.spill(builder.blend(mask, pointers, builder.splat(zero)), 0);
    Value* results = builder.temporary(1);
    builder.forAllLanes([&](Value* lane) {
      Value* pointer = builder.loadLane(zero->getType(), spilled, lane);
      builder.storeLane(builder.CreateAlignedLoad(element, pointer, Align(1)), results, lane);
    });
    return builder.reload(element, results);
  }

  const auto gather = [&](Type* type, Value* from) {
    return builder.CreateMaskedGather(type, from, Align(1), builder.toConditions(mask),
                                      Constant::getNullValue(type));
  };
  if (size >= 4)
    return gather(builder.wideType(element), pointers);
  // Narrow elements come with the aligned word around them, which lies in the same page.
  Type* words = builder.wideType(builder.getInt32Ty());
  Value* addresses = builder.CreatePtrToInt(pointers, builder.wideType(builder.getInt64Ty()));
  Value* around =
      gather(words, builder.CreateIntToPtr(builder.CreateAnd(addresses, ~uint64_t{3}), pointers->getType()));
  Value* position = builder.CreateShl(builder.CreateAnd(builder.CreateTrunc(addresses, words), 3), 3);
  return builder.CreateTrunc(builder.CreateLShr(around, position), builder.wideType(element));
}

void emitScatter(LaneBuilder& builder, const ScatteredAccess& access, Value* integers) {
  Type* element = integers->getType()->getScalarType();
  Value* mask = lanesInBounds(builder, access, builder.sizeOf(element));
  Value* pointers = pointersOf(builder, access);
  if (builder.isa.hasMaskRegisters && builder.sizeOf(element) >= 4) {
    builder.CreateMaskedScatter(integers, pointers, Align(1), builder.toConditions(mask));
  } else {
    Value* values = builder.spill(integers, 1);
    forEachPointer(builder, pointers, mask, [&](Value* lane, Value* pointer) {
      builder.CreateAlignedStore(builder.loadLane(element, values, lane), pointer, Align(1));
    });
  }
  reportFaults(builder, access, mask);
}

OutlinedAccess::OutlinedAccess(LaneBuilder& builder, const ScatteredAccess& access)
    : builder_(builder), access_(access) {
  access_.base = builder.CreateAddrSpaceCast(access.base, builder.getPtrTy());
  access_.offsets = builder.spill(access.offsets, 0);
}

Value* OutlinedAccess::gather(int64_t distance, IntegerType* element) {
  call(false, distance, element);
  return builder_.reload(element, builder_.temporary(1));
}

void OutlinedAccess::scatter(int64_t distance, Value* integers) {
  builder_.spill(integers, 1);
  call(true, distance, cast<IntegerType>(integers->getType()->getScalarType()));
}

void OutlinedAccess::call(bool isStore, int64_t distance, IntegerType* element) {
  Values arguments{access_.base, access_.offsets, builder_.getInt64(distance), access_.mask,
                   access_.extent ? access_.extent : builder_.getInt64(0)};
  if (isStore)
    arguments.append({access_.object, access_.launchBlock});
  const std::string name = std::string(access_.extent ? "checked_" : "") + (isStore ? "scatter" : "gather") +
                           std::to_string(element->getBitWidth());

  callSlowPath(builder_, name, arguments, [&](LaneBuilder& body, ArrayRef<Value*> given) {
    Value* values = body.CreateConstInBoundsGEP1_32(body.getInt64Ty(), given[1], body.width);
    ScatteredAccess access{.base = given[0],
                           .offsets =
                               body.CreateAdd(body.reload(body.getInt64Ty(), given[1]), body.splat(given[2])),
                           .extent = access_.extent ? given[4] : nullptr,
                           .mask = given[3]};
    if (isStore) {
      access.object = given[5];
      access.launchBlock = given[6];
      Value* integers = body.reload(element, values);
      const auto whole = [&](Value* pointer, Value* permitted) {
        body.CreateMaskedStore(integers, pointer, Align(1), body.toConditions(permitted));
        reportFaults(body, access, permitted);
        return Values();
      };
      ifConsecutive(body, access, body.sizeOf(element), whole,
                    [&] { return emitScatter(body, access, integers), Values(); });
    } else {
      const auto whole = [&](Value* pointer, Value* permitted) {
        Type* type = body.wideType(element);
        return Values{body.CreateMaskedLoad(type, pointer, Align(1), body.toConditions(permitted),
                                            Constant::getNullValue(type))};
      };
      Value* integers = ifConsecutive(body, access, body.sizeOf(element), whole,
                                      [&] { return Values{emitGather(body, access, element)}; })[0];
      body.CreateAlignedStore(integers, values, Align(body.isa.registerBytes));
    }
  });
}

} // namespace ingot::cpu
