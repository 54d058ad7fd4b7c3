// Copying an undefined value is harmless, and sound kernels do it at every edge of a tile. So each value that
// may be undefined gets a shadow, each private or threadgroup object a twin that holds the shadows of its
// bytes, and the run-time hears only of a use: in a branch, in an address, or in a store to a buffer.
//
//   %x = load float, access(@tile, %offset)          %x.shadow = load i8, access(@tile.shadow, %offset)
//   store float %x, access(%out, ...)                if (%x.shadow != 0) hook(UndefinedInStore, %x.shadow)

#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/sanitizer/checks.h"
#include "compiler/passes/sanitizer/shadow_values.h"

#include <ingot/size.h>

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ingot::passes {
namespace {

using Kind = SanitizerSite::Kind;

bool hasTwin(Instruction& instruction) {
  const Use* address = addressOf(instruction);
  return address &&
         is_contained({threadSpace, threadgroupSpace}, address->get()->getType()->getPointerAddressSpace());
}

SetVector<Value*> valuesThatMayBeUndefined(Function& kernel) {
  SetVector<Value*> values;
  for (Instruction& instruction : instructions(kernel))
    if (const std::optional<Primitive> primitive = primitiveOf(instruction);
        primitive == Primitive::Unwritten || primitive == Primitive::SimdShuffle ||
        (hasTwin(instruction) && !isa<StoreInst>(instruction)))
      values.insert(&instruction);
  for (size_t next = 0; next < values.size(); ++next)
    for (User* user : values[next]->users())
      if (!user->getType()->isVoidTy() && !user->getType()->isPointerTy() &&
          !addressOf(*cast<Instruction>(user)))
        values.insert(user);
  return values;
}

class UndefinedValueChecks {
public:
  UndefinedValueChecks(Function& kernel, const std::vector<std::string>& objectNames, Hooks& hooks)
      : kernel_(kernel), objectNames_(objectNames), hooks_(hooks), shadows_(kernel, hooks),
        builder_(shadows_.builder) {}

  void run() {
    const SetVector<Value*> doubtful = valuesThatMayBeUndefined(kernel_);
    SmallVector<Instruction*> original;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&kernel_))
      append_range(original, make_pointer_range(*block));
    for (Instruction* instruction : original)
      visit(*instruction, doubtful.contains(instruction));
    for (Instruction* instruction : original)
      if (auto* phi = dyn_cast<PHINode>(instruction); phi && doubtful.contains(phi))
        completePhi(*phi);

    for (const auto& [place, site, shadow] : reverse(uses_))
      hooks_.callBefore(*place, site, shadow, IRBuilder<>(place).CreateIsNotNull(shadow));
    for (Instruction* instruction : original)
      if (primitiveOf(*instruction) == Primitive::Unwritten) {
        instruction->replaceAllUsesWith(builder_.getInt8(0));
        instruction->eraseFromParent();
      }
    for (const auto& [twin, size] : threadgroupTwins_)
      hooks_.callOnceBefore(*kernel_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(),
                            {.kind = Kind::ResetShadow}, {twin, builder_.getInt64(size)});
  }

private:
  struct UseOfValue {
    Instruction* place;
    SanitizerSite site;
    Value* shadow;
  };

  void visit(Instruction& instruction, bool isDoubtful) {
    if (const std::optional<Access> access = accessOf(instruction))
      return visitAccess(instruction, *access);
    builder_.SetInsertPoint(&instruction);
    if (isa<SwitchInst>(instruction) || (isa<BranchInst>(instruction) && instruction.getNumSuccessors() > 1))
      return recordUse(Kind::UndefinedInBranch, instruction, shadows_.whole(instruction.getOperand(0)));
    if (!isDoubtful)
      return;
    if (auto* phi = dyn_cast<PHINode>(&instruction))
      return beginPhi(*phi);
    if (primitiveOf(instruction) != Primitive::Unwritten)
      return shadows_.set(&instruction, shadows_.derive(instruction));
    const StringRef variable = cast<CallInst>(instruction).getCalledFunction()->getName().split('.').second;
    const std::string description =
        fmt::format("uninitialised value of private variable '{}'", variable.str());
    shadows_.set(&instruction, {builder_.getInt8(hooks_.shadowFor(description))});
  }

  /// The builder stands at the place.
  void recordUse(Kind kind, Instruction& user, Value* shadow) {
    uses_.push_back({&*builder_.GetInsertPoint(), {.kind = kind, .location = locationOf(user)}, shadow});
    if (shadow == builder_.getInt8(0))
      uses_.pop_back();
  }

  void beginPhi(PHINode& phi) {
    const auto makePhi = [&] { return builder_.CreatePHI(builder_.getInt8Ty(), phi.getNumIncomingValues()); };
    Shadow shadow = shadows_.spread(makePhi(), phi.getType());
    if (phi.getType()->isIntegerTy())
      std::generate(shadow.begin() + 1, shadow.end(), makePhi);
    shadows_.set(&phi, shadow);
  }

  void completePhi(PHINode& phi) {
    const Shadow shadow = shadows_.of(&phi);
    for (const Use& incoming : phi.incoming_values()) {
      BasicBlock* predecessor = phi.getIncomingBlock(incoming);
      builder_.SetInsertPoint(predecessor->getTerminator());
      const Shadow bytes =
          phi.getType()->isIntegerTy() ? shadows_.of(incoming) : Shadow{shadows_.whole(incoming)};
      for (const auto [index, byte] : enumerate(bytes)) {
        auto* merged = cast<PHINode>(shadow[index]);
        const int earlier = merged->getBasicBlockIndex(predecessor);
        merged->addIncoming(earlier >= 0 ? merged->getIncomingValue(earlier) : byte, predecessor);
      }
    }
  }

  void visitAccess(Instruction& instruction, const Access& access) {
    builder_.SetInsertPoint(access.call);
    recordUse(Kind::UndefinedInAddress, instruction,
              shadows_.merge({shadows_.whole(access.offset), shadows_.whole(access.object)}));
    Value* stored =
        isa<LoadInst>(instruction)
            ? nullptr
            : instruction.getOperand(isa<StoreInst>(instruction) ? 0 : instruction.getNumOperands() - 1);
    if (stored && (!hasTwin(instruction) || !isa<StoreInst>(instruction)))
      recordUse(Kind::UndefinedInStore, instruction, shadows_.whole(stored));
    if (!hasTwin(instruction))
      return;

    if (!isa<StoreInst>(instruction))
      shadows_.set(&instruction, loadShadow(instruction, access));
    const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    if (isa<StoreInst>(instruction) || (update && update->getOperation() == AtomicRMWInst::Xchg))
      storeShadow(shadows_.of(stored), instruction, access);
  }

  Value* twinAddress(const Access& access) {
    return emitPrimitive(builder_, Primitive::Access,
                         {twinOf(access.base), access.offset, access.extent, access.object});
  }

  static Align alignmentOf(Instruction& instruction) {
    const Align natural(instruction.getDataLayout().getTypeStoreSize(accessedType(instruction)));
    return instruction.isAtomic() ? natural : std::min(natural, getLoadStoreAlignment(&instruction));
  }

  Shadow loadShadow(Instruction& instruction, const Access& access) {
    Type* type = builder_.getIntNTy(accessedType(instruction)->getPrimitiveSizeInBits());
    Value* bits = builder_.CreateAlignedLoad(type, twinAddress(access), alignmentOf(instruction));
    const auto byteAt = [&](size_t index) -> Value* {
      Value* byte =
          builder_.CreateTrunc(index ? builder_.CreateLShr(bits, 8 * index) : bits, builder_.getInt8Ty());
      if (access.base->getType()->getPointerAddressSpace() != threadgroupSpace)
        return byte;
      const auto* object = dyn_cast<ConstantInt>(access.object);
      const std::string description = fmt::format(
          "uninitialised value of {}, read at {}",
          object ? objectNames_[object->getZExtValue()] : "threadgroup memory", locationOf(instruction));
      return builder_.CreateSelect(builder_.CreateICmpEQ(byte, builder_.getInt8(neverWritten)),
                                   builder_.getInt8(hooks_.shadowFor(description)), byte);
    };
    // Nobody writes part of a float, so its first byte speaks for it.
    Shadow shadow = shadows_.spread(byteAt(0), instruction.getType());
    for (size_t i = 1; instruction.getType()->isIntegerTy() && i < shadow.size(); ++i)
      shadow[i] = byteAt(i);
    return shadow;
  }

  void storeShadow(const Shadow& shadow, Instruction& instruction, const Access& access) {
    Type* type = builder_.getIntNTy(8 * shadow.size());
    Value* bits = builder_.CreateZExt(shadow[0], type);
    if (all_equal(shadow))
      bits = builder_.CreateMul(bits, builder_.getInt(APInt::getSplat(8 * shadow.size(), APInt(8, 1))));
    else
      for (size_t i = 1; i < shadow.size(); ++i)
        bits = builder_.CreateOr(bits, builder_.CreateShl(builder_.CreateZExt(shadow[i], type), 8 * i));
    builder_.CreateAlignedStore(bits, twinAddress(access), alignmentOf(instruction));
  }

  Value* twinOf(Value* base) {
    if (Value* known = twins_.lookup(base))
      return known;
    if (const auto* global = dyn_cast<GlobalVariable>(base)) {
      const uint64_t size = kernel_.getDataLayout().getTypeAllocSize(global->getValueType());
      return twins_[base] = makeThreadgroupTwin(size, size);
    }
    if (primitiveOf(*base) == Primitive::ThreadgroupMemory) {
      if (!twinOfArguments_)
        twinOfArguments_ = makeThreadgroupTwin(maxThreadgroupMemory, -1);
      return twinOfArguments_;
    }
    auto* instruction = dyn_cast<Instruction>(base);
    if (!instruction)
      return base;
    Instruction* twin = instruction->clone();
    twin->insertBefore(instruction->getIterator());
    twins_[base] = twin;
    for (Use& operand : twin->operands())
      if (operand->getType()->isPointerTy())
        operand = twinOf(operand);
    return twin;
  }

  Value* makeThreadgroupTwin(uint64_t size, uint64_t sizeToReset) {
    Type* type = ArrayType::get(builder_.getInt8Ty(), size);
    auto* twin = new GlobalVariable(*kernel_.getParent(), type, false, GlobalValue::InternalLinkage,
                                    PoisonValue::get(type), "shadow", nullptr, GlobalValue::NotThreadLocal,
                                    threadgroupSpace);
    twin->setAlignment(Align(16));
    threadgroupTwins_.emplace_back(twin, sizeToReset);
    return twin;
  }

  Function& kernel_;
  const std::vector<std::string>& objectNames_;
  Hooks& hooks_;
  ShadowValues shadows_;
  IRBuilder<>& builder_;
  SmallVector<UseOfValue> uses_;
  DenseMap<Value*, Value*> twins_;
  /// With the size to reset.
  SmallVector<std::pair<Value*, uint64_t>> threadgroupTwins_;
  Value* twinOfArguments_ = nullptr;
};

} // namespace

void checkUndefinedValues(Function& kernel, const std::vector<std::string>& objectNames, Hooks& hooks) {
  UndefinedValueChecks(kernel, objectNames, hooks).run();
}

} // namespace ingot::passes
