#include "compiler/cpu/places.h"

#include "compiler/cpu/permutation.h"

#include <llvm/IR/Module.h>

namespace ingot::cpu {

using namespace llvm;

namespace {

/// Moves an unsigned index into the range of a signed one, which is what gathers and comparisons take.
constexpr uint64_t bias = uint64_t{1} << 31;

} // namespace

Value* LaneOffsets::at(LaneBuilder& builder, Value* index) const {
  Value* wide = builder.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), isSigned);
  return builder.CreateAdd(builder.CreateMul(wide, builder.integer(wide->getType(), scale)),
                           index->getType()->isVectorTy() ? builder.splat(start) : start);
}

LaneOffsets LaneOffsets::inWords(LaneBuilder& builder) const {
  if (indices->getType()->getScalarSizeInBits() >= 32)
    return *this;
  return {start, scale, builder.CreateIntCast(indices, builder.wideType(builder.getInt32Ty()), isSigned)};
}

Value* zeroWord(LaneBuilder& builder, Type* pointerType) {
  Module& module = *builder.function.getParent();
  Value* word = module.getOrInsertGlobal("ingot.zero", builder.getInt64Ty(), [&] {
    return new GlobalVariable(module, builder.getInt64Ty(), true, GlobalValue::PrivateLinkage,
                              builder.getInt64(0), "ingot.zero");
  });
  return builder.CreateAddrSpaceCast(word, pointerType->getScalarType());
}

Value* emitInBounds(LaneBuilder& builder, Value* offset, uint64_t span, Value* extent) {
  Value* limit = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, extent,
                                               builder.integer(extent->getType(), span - 1));
  return builder.CreateICmpULT(offset,
                               offset->getType()->isVectorTy() ? builder.splatIfScalar(limit) : limit);
}

Places::Places(LaneBuilder& builder, const ScatteredAccess& access, unsigned size)
    : builder_(builder), access_(access), size_(size) {
  LaneOffsets offsets = access.offsets.inWords(builder);
  offsets.indices = builder.CreateFreeze(offsets.indices);
  if (!isNarrow()) {
    origin_ = access.base;
    indices_ = offsets.at(builder, offsets.indices);
    if (access.extent)
      inBounds_ = emitInBounds(builder, indices_, size, access.extent);
    return;
  }
  if (!offsets.isSigned) {
    offsets.indices = builder.CreateXor(offsets.indices, bias);
    offsets.start = builder.CreateAdd(offsets.start, builder.getInt64(bias * offsets.scale));
  }
  origin_ = builder.CreatePtrAdd(access.base, offsets.start);
  indices_ = offsets.indices;
  if (access.extent)
    narrowToBounds(offsets);
}

/// Renumbers the indices so that those in bounds are the lowest.
void Places::narrowToBounds(const LaneOffsets& offsets) {
  LaneBuilder& builder = builder_;
  const auto apply = [&](Intrinsic::ID operation, Value* left, Value* right) {
    return builder.CreateBinaryIntrinsic(operation, left, right);
  };
  const auto constant = [&](uint64_t number) { return builder.getInt64(number); };
  Value* lowest = builder.CreateSub(offsets.start, constant(bias * offsets.scale));
  // How many of all indices have an offset below `limit`. One that wraps round is far from any buffer.
  const auto countBelow = [&](Value* limit) {
    Value* distance =
        apply(Intrinsic::smin, apply(Intrinsic::smax, builder.CreateSub(limit, lowest), constant(0)),
              constant(2 * bias * offsets.scale));
    return builder.CreateUDiv(builder.CreateAdd(distance, constant(offsets.scale - 1)),
                              constant(offsets.scale));
  };
  Value* extent = apply(Intrinsic::umin, access_.extent, constant(uint64_t{1} << 62));
  Value* first = countBelow(constant(0));
  Value* count =
      builder.CreateSub(countBelow(apply(Intrinsic::usub_sat, extent, constant(size_ - 1))), first);

  isEmpty_ = builder.CreateICmpSLE(count, constant(0));
  last_ =
      builder.CreateTrunc(builder.CreateSub(apply(Intrinsic::smax, count, constant(1)), constant(bias + 1)),
                          builder.getInt32Ty());
  indices_ = builder.CreateSub(indices_, builder.splat(builder.CreateTrunc(first, builder.getInt32Ty())));
  inBounds_ = builder.CreateICmpSLE(indices_, builder.splat(last_));
  origin_ = builder.CreateSelect(
      isEmpty_, builder.CreatePtrAdd(zeroWord(builder, origin_->getType()), constant(bias * offsets.scale)),
      builder.CreatePtrAdd(origin_, builder.CreateMul(first, constant(offsets.scale))));
}

Value* Places::permitted() const {
  if (!inBounds_)
    return access_.mask;
  Value* candidates = access_.mask;
  if (isEmpty_)
    candidates = builder_.CreateSelect(isEmpty_, builder_.getIntN(builder_.width, 0), candidates);
  return builder_.both(candidates, builder_.toMask(inBounds_));
}

Value* Places::aligned() const {
  const bool agrees = isNarrow() && access_.offsets.scale % size_ == 0;
  Value* pointer = agrees ? origin_ : pointers();
  Value* address =
      builder_.CreatePtrToInt(pointer, pointer->getType()->getWithNewType(builder_.getInt64Ty()));
  Value* isAligned = builder_.CreateIsNull(builder_.CreateAnd(address, size_ - 1));
  return agrees ? builder_.CreateSExt(isAligned, builder_.maskType()) : builder_.toMask(isAligned);
}

Value* Places::pointerAt(Value* index) const {
  return builder_.CreateGEP(ArrayType::get(builder_.getInt8Ty(), access_.offsets.scale), origin_, index);
}

Value* Places::pointers() const {
  return pointerAt(indices_);
}

void Places::spill() {
  spilled_ = builder_.spill(isNarrow() ? indices_ : pointers(), 0);
}

Value* Places::pointerOf(Value* lane) const {
  return isNarrow() ? pointerAt(builder_.loadLane(builder_.getInt32Ty(), spilled_, lane))
                    : builder_.loadLane(origin_->getType()->getScalarType(), spilled_, lane);
}

Value* Places::loadLaneByLane(Type* element) {
  LaneBuilder& builder = builder_;
  Value* mask = access_.mask;
  if (!isNarrow()) {
    Value* zero = builder.splat(zeroWord(builder, origin_->getType()));
    Value* safe = inBounds_ ? builder.CreateSelect(inBounds_, pointers(), zero) : pointers();
    const bool hasOneObject =
        inBounds_ && !origin_->getType()->isVectorTy() && !access_.extent->getType()->isVectorTy();
    spilled_ = builder.spill(hasOneObject ? safe : builder.blend(mask, safe, zero), 0);
  } else if (inBounds_) {
    spilled_ =
        builder.spill(builder.CreateBinaryIntrinsic(Intrinsic::smin, indices_, builder.splat(last_)), 0);
  } else {
    Value* active = builder.splat(builder.CreateExtractElement(indices_, builder.firstLane(mask)));
    spilled_ = builder.spill(builder.blend(mask, indices_, active), 0);
  }
  Value* loaded = builder.collect(
      element, [&](Value* lane) { return builder.CreateAlignedLoad(element, pointerOf(lane), Align(1)); });
  return last_ ? builder.CreateSelect(inBounds_, loaded, Constant::getNullValue(loaded->getType())) : loaded;
}

Value* Places::loadByRegisters(Type* element) {
  if (!last_ || size_ != 4 || access_.offsets.scale != size_)
    return loadLaneByLane(element);
  return loadWindows(element, 1,
                     [&] { return loadWindows(element, 2, [&] { return loadLaneByLane(element); }); });
}

Value* Places::loadWindows(Type* element, unsigned registers, function_ref<Value*()> otherwise) {
  LaneBuilder& builder = builder_;
  const unsigned lanes = builder.isa.registerBytes / size_;
  const unsigned length = registers * lanes;
  Value* lastStart = builder.CreateSub(last_, builder.getInt32(length - 1));
  Values starts, places;
  for (Value* indices : regroup(builder, indices_, lanes)) {
    starts.push_back(builder.CreateBinaryIntrinsic(
        Intrinsic::smin, builder.CreateExtractElement(indices, uint64_t{0}), lastStart));
    places.push_back(builder.CreateSub(indices, builder.CreateVectorSplat(lanes, starts.back())));
  }
  Value* isFar =
      builder.CreateICmpUGE(builder.concatenate(places), builder.integer(indices_->getType(), length));
  Value* strays = builder.both(builder.toMask(builder.CreateAnd(isFar, inBounds_)), access_.mask);
  const auto permute = [&] {
    Values parts;
    for (const auto [start, place] : zip_equal(starts, places))
      parts.push_back(permuteLanes(
          builder,
          builder.CreateAlignedLoad(FixedVectorType::get(element, length), pointerAt(start), Align(1)),
          place));
    Value* loaded = builder.concatenate(parts);
    return Values{builder.CreateSelect(inBounds_, loaded, Constant::getNullValue(loaded->getType()))};
  };
  // With less than a window in bounds, `lastStart` has wrapped round.
  return builder.choose(
      builder.CreateAnd(builder.CreateICmpSLT(lastStart, last_), builder.CreateIsNull(strays)),
      LaneBuilder::Odds::Even, permute, [&] { return Values{otherwise()}; })[0];
}

} // namespace ingot::cpu
