#include "compiler/cpu/wide_memory.h"

#include "compiler/cpu/nearby.h"
#include "compiler/cpu/permutation.h"
#include "compiler/cpu/scratch.h"
#include "compiler/cpu/transfer_plan.h"
#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>

namespace ingot::cpu {

using namespace llvm;

ScatteredAccess scatteredAccess(WideValues& values, Instruction& instruction, Value* mask) {
  const passes::Access access = *passes::accessOf(instruction);
  return {.launchBlock = parameter(values.builder.function, Parameter::LaunchBlock),
          .base = values.scalarOrVector(access.base),
          .offsets = values.vector(access.offset),
          .extent = access.isChecked() ? values.scalarOrVector(access.extent) : nullptr,
          .object = values.scalarOrVector(access.object),
          .mask = mask};
}

namespace {

using Kind = TransferPlan::Kind;
using Member = AccessGroup::Member;
using Odds = LaneBuilder::Odds;

/// Elements travel as integers of their size, so that one group can hold several types.
class GroupWidener {
public:
  GroupWidener(WideValues& values, const AccessGroup& group, Value* mask)
      : values_(values), builder_(values.builder), group_(group), first_(*group.members[0].instruction),
        access_(*passes::accessOf(first_)), shape_(values.divergence.shapeOf(access_.offset)), mask_(mask),
        size_(builder_.sizeOf(passes::accessedType(first_))), element_(builder_.getIntNTy(size_ * 8)),
        unit_(element_) {
    for (const Member& member : group.members)
      rows_.push_back(member.distance);
  }

  void widen() {
    const bool hasOneObject = all_of(std::array{access_.base, access_.extent, access_.object},
                                     [&](Value* value) { return values_.divergence.isUniform(value); });
    if (hasOneObject && shape_.isUniform())
      return isStore() ? storeScalar() : loadScalars();
    if (hasOneObject)
      plan();
    if (isStore())
      storeVectors();
    else
      loadVectors();
  }

private:
  bool isStore() const { return isa<StoreInst>(first_); }
  bool isInScratch() const {
    return access_.base->getType()->getPointerAddressSpace() == passes::threadgroupSpace;
  }
  Value* pointerAt(Value* offset) { return builder_.CreatePtrAdd(values_.scalar(access_.base), offset); }
  Value* plus(Value* value, int64_t constant) {
    return constant ? builder_.CreateAdd(value, builder_.integer(value->getType(), constant)) : value;
  }

  Value* toBits(Value* value) {
    Type* bits = value->getType()->getWithNewType(element_);
    return value->getType()->isIntOrIntVectorTy(1) ? builder_.CreateZExt(value, bits)
                                                   : builder_.CreateBitOrPointerCast(value, bits);
  }

  Value* fromBits(Value* bits, const Member& member) {
    Type* type = bits->getType()->getWithNewType(member.instruction->getType());
    return type->isIntOrIntVectorTy(1) ? builder_.CreateTrunc(bits, type)
                                       : builder_.CreateBitOrPointerCast(bits, type);
  }

  /// A member's offset from the first's, both scalars or both vectors, with the index wrapping as it does.
  Value* exactOffset(Value* firstOffset, const Member& member) {
    if (!member.indexStep)
      return plus(firstOffset, member.distance);
    Value* narrow = group_.index->getOperand(0);
    Value* index = firstOffset->getType()->isVectorTy() ? values_.vector(narrow) : values_.scalar(narrow);
    const auto extend = [&](Value* value) {
      return builder_.CreateCast(group_.index->getOpcode(), value, firstOffset->getType());
    };
    Value* step = builder_.CreateSub(extend(plus(index, member.indexStep)), extend(index));
    return builder_.CreateAdd(plus(firstOffset, member.distance - member.indexStep * group_.indexScale),
                              builder_.CreateMul(step, builder_.integer(step->getType(), group_.indexScale)));
  }

  Value* holdsInAllLanes(Value* conditions) {
    return builder_.CreateICmpEQ(builder_.toMask(conditions), builder_.fullMask());
  }

  /// Whether the members lie at their distances in every lane.
  Value* indexDoesNotWrap() {
    if (!group_.index)
      return builder_.getTrue();
    const auto [lowest, highest] = std::ranges::minmax(
        map_to_vector(group_.members, [](const Member& member) { return member.indexStep; }));
    Value* index = group_.index->getOperand(0);
    const bool isSigned = isa<SExtInst>(group_.index);
    const Shape shape = values_.divergence.shapeOf(index);
    if (shape.isVarying() || shape.spread().span() >> (shape.bits() - 2))
      return holdsInAllLanes(
          values_.staysUnwrapped(plus(values_.vector(index), lowest), highest - lowest, isSigned));
    Value* holds = values_.guard(index);
    for (const unsigned leader : shape.leaders()) {
      const Shape::Spread spread = shape.spread(leader);
      holds = builder_.both(holds,
                            values_.staysUnwrapped(plus(values_.lane(index, leader), spread.lowest + lowest),
                                                   spread.span() + highest - lowest, isSigned));
    }
    return holds;
  }

  /// Whether all members are in bounds in all lanes, active or not.
  Value* allInBounds() {
    if (!access_.isChecked())
      return builder_.getTrue();
    const auto [lowest, highest] = std::ranges::minmax(rows_);
    const uint64_t span = highest - lowest + builder_.sizeOf(unit_);
    Value* extent = values_.scalar(access_.extent);
    if (shape_.isVarying())
      return holdsInAllLanes(
          emitInBounds(builder_, plus(values_.vector(access_.offset), lowest), span, extent));
    Value* holds = builder_.getTrue();
    for (const unsigned leader : shape_.leaders()) {
      const Shape::Spread spread = shape_.spread(leader);
      Value* start = plus(values_.lane(access_.offset, leader), spread.lowest + lowest);
      holds = builder_.both(holds, emitInBounds(builder_, start, spread.span() + span, extent));
    }
    return holds;
  }

  Value* fastPathApplies(bool needsAllLanes) {
    Value* holds = builder_.both(values_.guard(access_.offset), indexDoesNotWrap());
    if (needsAllLanes)
      holds = builder_.both(holds, builder_.CreateICmpEQ(mask_, builder_.fullMask()));
    return builder_.both(holds, allInBounds());
  }

  Value* loadScalar(Value* pointer, const Member& member) {
    auto* load = cast<LoadInst>(member.instruction->clone());
    load->setOperand(0, pointer);
    load->setAlignment(Align(1));
    load->dropUnknownNonDebugMetadata(LLVMContext::MD_invariant_load);
    return builder_.Insert(load);
  }

  /// What is read in place of memory that is out of bounds.
  Value* zeros() {
    Module& module = *builder_.function.getParent();
    Constant* zero = module.getOrInsertGlobal("zero", builder_.getInt64Ty(), [&] {
      return new GlobalVariable(module, builder_.getInt64Ty(), true, GlobalValue::PrivateLinkage,
                                builder_.getInt64(0), "zero");
    });
    return builder_.CreateAddrSpaceCast(zero, access_.base->getType());
  }

  void loadScalars() {
    Value* firstOffset = values_.scalar(access_.offset);
    const auto together = [&] {
      return map_to_vector<4>(group_.members, [&](const Member& member) {
        return loadScalar(pointerAt(plus(firstOffset, member.distance)), member);
      });
    };
    const auto oneByOne = [&] {
      return map_to_vector<4>(group_.members, [&](const Member& member) {
        Value* offset = exactOffset(firstOffset, member);
        Value* pointer = pointerAt(offset);
        if (access_.isChecked())
          pointer = builder_.CreateSelect(
              emitInBounds(builder_, offset, size_, values_.scalar(access_.extent)), pointer, zeros());
        // Were it like the fast path's load, LLVM would merge them and choose between their addresses.
        Value* loaded = loadScalar(pointer, member);
        cast<LoadInst>(loaded)->setVolatile(rows_.size() > 1 || first_.isVolatile());
        return loaded;
      });
    };
    const Values loaded = rows_.size() == 1
                              ? oneByOne()
                              : builder_.choose(fastPathApplies(false), Odds::Likely, together, oneByOne);
    for (const auto [member, value] : zip_equal(group_.members, loaded))
      values_.defineParts(*member.instruction, {value});
  }

  void storeScalar() {
    Value* stored = cast<StoreInst>(first_).getValueOperand();
    const auto store = [&] {
      Value* value = values_.scalarOrVector(stored);
      if (value->getType()->isVectorTy())
        value = builder_.CreateExtractElement(value, builder_.lastLane(mask_));
      builder_.CreateAlignedStore(value, pointerAt(values_.scalar(access_.offset)), Align(1),
                                  first_.isVolatile());
      return Values();
    };
    builder_.choose(allInBounds(), Odds::Likely, store, [&] {
      recordFault(builder_, parameter(builder_.function, Parameter::LaunchBlock),
                  values_.scalar(access_.object), values_.scalar(access_.offset),
                  values_.scalar(access_.extent));
      return Values();
    });
  }

  void plan() {
    const auto request = [&] {
      return planTransfer({.shape = shape_,
                           .rows = rows_,
                           .elementSize = builder_.sizeOf(unit_),
                           .registerBytes = builder_.isa.registerBytes,
                           .isStore = isStore(),
                           .allowsHoles = !isStore() || builder_.isa.hasMaskRegisters});
    };
    plan_ = request();
    if ((!plan_ || plan_->kind == Kind::Shuffled) && !isStore() && packRowsIntoWords())
      plan_ = request();
  }

  /// Narrow members that fill whole words are shuffled as words, and taken apart afterwards.
  bool packRowsIntoWords() {
    const size_t perWord = 4 / size_;
    SmallVector<int64_t> sorted(rows_);
    sort(sorted);
    if (perWord < 2 || sorted.size() % perWord)
      return false;
    SmallVector<int64_t> words;
    for (const auto [index, distance] : enumerate(sorted)) {
      if (index % perWord == 0)
        words.push_back(distance);
      else if (distance != sorted[index - 1] + size_)
        return false;
    }
    rows_ = words;
    unit_ = builder_.getInt32Ty();
    return true;
  }

  Values unpack(const Values& rows) {
    if (unit_ == element_)
      return rows;
    return map_to_vector<4>(group_.members, [&](const Member& member) {
      const size_t word = upper_bound(rows_, member.distance) - rows_.begin() - 1;
      return builder_.CreateTrunc(builder_.CreateLShr(rows[word], (member.distance - rows_[word]) * 8),
                                  builder_.wideType(element_));
    });
  }

  Values windowPointers() {
    Value* offsets = shape_.isVarying() ? builder_.spill(values_.vector(access_.offset), 0) : nullptr;
    return map_to_vector<4>(plan_->windows, [&](const TransferPlan::Window& window) {
      // A load from the stack is cheaper than an extraction; volatile keeps LLVM from choosing otherwise.
      Value* leader =
          offsets
              ? builder_.CreateLoad(
                    builder_.getInt64Ty(),
                    builder_.CreateConstInBoundsGEP1_32(builder_.getInt64Ty(), offsets, window.leader), true)
              : values_.lane(access_.offset, window.leader);
      return builder_.CreatePtrAdd(pointerAt(leader), builder_.getInt64(window.offset));
    });
  }

  unsigned registerLength() const {
    return std::min(builder_.width, builder_.isa.registerBytes / builder_.sizeOf(unit_));
  }

  Value* windowConditions(size_t window) {
    return builder_.slice(builder_.toConditions(mask_), window * plan_->length % builder_.width,
                          plan_->length);
  }

  bool canMask() const { return plan_->kind == Kind::Contiguous && builder_.isa.hasMaskRegisters; }

  /// Whether the inactive lanes of an unchecked access are sure to lie in mapped memory.
  bool staysInScratch() const {
    return isInScratch() && shape_.classBits() == 0 && shape_.spread().span() < scratchMargin;
  }

  Values loadWindows(bool isMasked) {
    Type* type = FixedVectorType::get(unit_, plan_->kind == Kind::Repeated ? 1 : plan_->length);
    Values windows;
    for (Value* pointer : windowPointers()) {
      if (isMasked)
        windows.push_back(builder_.CreateMaskedLoad(type, pointer, Align(1), windowConditions(windows.size()),
                                                    Constant::getNullValue(type)));
      else if (plan_->kind == Kind::Repeated)
        windows.push_back(builder_.CreateVectorSplat(
            plan_->length, builder_.CreateAlignedLoad(unit_, pointer, Align(1), first_.isVolatile())));
      else
        windows.push_back(builder_.CreateAlignedLoad(type, pointer, Align(1), first_.isVolatile()));
    }
    if (plan_->kind == Kind::Shuffled)
      windows = permuteRegisters(builder_, regroup(builder_, windows, registerLength()), plan_->picks);
    return unpack(regroup(builder_, windows, builder_.width));
  }

  void storeWindow(Value* value, Value* pointer, size_t window) {
    const auto storeAll = [&](Value* whole) {
      builder_.CreateAlignedStore(whole, pointer, Align(1), first_.isVolatile());
    };
    if (builder_.isFull(mask_) || storeNeedsAllLanes())
      storeAll(value);
    else if (canMask())
      builder_.CreateMaskedStore(value, pointer, Align(1), windowConditions(window));
    else // No other thread sees scratch memory, so inactive lanes may write back what is there.
      storeAll(builder_.CreateSelect(windowConditions(window), value,
                                     builder_.CreateAlignedLoad(value->getType(), pointer, Align(1))));
  }

  bool storeNeedsAllLanes() const {
    const bool canBlend =
        plan_->kind == Kind::Contiguous && isInScratch() && (access_.isChecked() || staysInScratch());
    return !canMask() && !canBlend;
  }

  void storeWindows(const Values& rows) {
    const Values pointers = windowPointers();
    if (plan_->kind == Kind::Contiguous) {
      for (const auto [index, window] : enumerate(regroup(builder_, rows, plan_->length)))
        storeWindow(window, pointers[index], index);
      return;
    }
    std::vector<int> sources(alignTo(pointers.size() * plan_->length, registerLength()), -1);
    for (const auto [element, position] : enumerate(plan_->picks))
      sources[position] = static_cast<int>(element);
    const Values windows =
        regroup(builder_, permuteRegisters(builder_, regroup(builder_, rows, registerLength()), sources),
                plan_->length);
    for (const auto [index, pointer] : enumerate(pointers)) {
      const auto wanted =
          map_to_vector(ArrayRef(sources).slice(index * plan_->length, plan_->length),
                        [&](int source) -> Constant* { return builder_.getInt1(source >= 0); });
      if (Constant* conditions = ConstantVector::get(wanted); !conditions->isAllOnesValue())
        builder_.CreateMaskedStore(windows[index], pointer, Align(1), conditions);
      else
        builder_.CreateAlignedStore(windows[index], pointer, Align(1));
    }
  }

  /// Calls `transfer` with each member's exact access.
  void forEachExactAccess(function_ref<void(size_t, const ScatteredAccess&)> transfer) {
    const ScatteredAccess first = scatteredAccess(values_, first_, mask_);
    for (const auto [index, member] : enumerate(group_.members)) {
      ScatteredAccess access = first;
      access.offsets = exactOffset(first.offsets, member);
      transfer(index, access);
    }
  }

  /// The slow path: calls `transfer` with each member's outlined access and distance.
  void forEachOutlinedAccess(function_ref<void(size_t, OutlinedAccess&, int64_t)> transfer) {
    if (group_.index) {
      forEachExactAccess([&](size_t index, const ScatteredAccess& access) {
        OutlinedAccess outlined(builder_, access);
        transfer(index, outlined, 0);
      });
      return;
    }
    OutlinedAccess outlined(builder_, scatteredAccess(values_, first_, mask_));
    for (const auto [index, member] : enumerate(group_.members))
      transfer(index, outlined, member.distance);
  }

  Values gatherWords() {
    ScatteredAccess access = scatteredAccess(values_, first_, mask_);
    Value* offsets = access.offsets;
    access.extent = nullptr;
    return unpack(map_to_vector<4>(rows_, [&](int64_t distance) {
      access.offsets = plus(offsets, distance);
      return emitGather(builder_, access, unit_);
    }));
  }

  void loadVectors() {
    Values loaded;
    Value* isFast = builder_.getFalse();
    const auto typed = [&](const Values& rows) {
      return map_to_vector<4>(seq(rows.size()),
                              [&](size_t index) { return fromBits(rows[index], group_.members[index]); });
    };
    const auto outlined = [&] {
      Values rows;
      forEachOutlinedAccess([&](size_t, OutlinedAccess& access, int64_t distance) {
        rows.push_back(access.gather(distance, element_));
      });
      return rows;
    };
    const auto gathered = [&] {
      Values rows;
      forEachExactAccess([&](size_t, const ScatteredAccess& access) {
        rows.push_back(emitGather(builder_, access, element_));
      });
      return rows;
    };
    const auto nearbyOr = [&](function_ref<Values()> otherwise) {
      Value* nearby = rows_.size() == 1 && unit_ == element_
                          ? loadNearby(values_, first_, element_, mask_, [&] { return otherwise()[0]; })
                          : nullptr;
      return typed(nearby ? Values{nearby} : otherwise());
    };
    // Threadgroup memory is where sorting networks and transforms change their stride, and lose the bet.
    const auto slow = [&] {
      return isInScratch() && shape_.isGuarded() ? nearbyOr(outlined) : typed(outlined());
    };
    if (plan_) {
      const bool mustSkipInactive = !access_.isChecked() && !builder_.isFull(mask_) && !staysInScratch();
      isFast = fastPathApplies(mustSkipInactive && !canMask());
      loaded = builder_.choose(
          isFast, Odds::Likely, [&] { return typed(loadWindows(mustSkipInactive && canMask())); }, slow);
    } else if (unit_ != element_) {
      loaded =
          builder_.choose(fastPathApplies(false), Odds::Likely, [&] { return typed(gatherWords()); }, slow);
    } else {
      loaded = nearbyOr(gathered);
    }
    for (const auto [member, value] : zip_equal(group_.members, loaded)) {
      // A member may have been given fewer classes than the first, by whose plan it was loaded.
      const bool hasShape =
          (shape_.distinctBits() & ~values_.divergence.shapeOf(member.instruction).classBits()) == 0;
      values_.defineVector(*member.instruction, value, hasShape ? isFast : builder_.getFalse());
    }
  }

  void storeVectors() {
    const Values rows = map_to_vector<4>(group_.members, [&](const Member& member) {
      return toBits(values_.vector(cast<StoreInst>(member.instruction)->getValueOperand()));
    });
    if (!plan_)
      return forEachExactAccess(
          [&](size_t index, const ScatteredAccess& access) { emitScatter(builder_, access, rows[index]); });
    builder_.choose(
        fastPathApplies(storeNeedsAllLanes()), Odds::Likely, [&] { return storeWindows(rows), Values(); },
        [&] {
          forEachOutlinedAccess([&](size_t index, OutlinedAccess& access, int64_t distance) {
            access.scatter(distance, rows[index]);
          });
          return Values();
        });
  }

  WideValues& values_;
  LaneBuilder& builder_;
  const AccessGroup& group_;
  Instruction& first_;
  const passes::Access access_;
  const Shape shape_;
  Value* mask_;
  const unsigned size_;
  IntegerType* element_;
  /// What a row holds for each lane, and each row's distance: the members', unless they are packed.
  IntegerType* unit_;
  SmallVector<int64_t> rows_;
  std::optional<TransferPlan> plan_;
};

} // namespace

void widenAccessGroup(WideValues& values, const AccessGroup& group, Value* mask) {
  GroupWidener(values, group, mask).widen();
}

} // namespace ingot::cpu
