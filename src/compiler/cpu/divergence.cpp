#include "compiler/cpu/divergence.h"

#include "compiler/cpu/simdgroup.h"
#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/KnownBits.h>

namespace ingot::cpu {

using namespace llvm;
using passes::Primitive;

namespace {

bool hasPatterns(const Value* value) {
  return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() <= 64;
}

unsigned bitsOf(const Value* value) {
  return hasPatterns(value) ? value->getType()->getIntegerBitWidth() : 64;
}

} // namespace

Divergence::Divergence(Function& thread, unsigned width, Scope scope)
    : width_(width), scope_(scope), schedule_(thread) {
  const Value* lane = parameter(thread, Parameter::Lane);
  if (scope == Scope::Simdgroup) {
    derivations_[lane] = {Shape::constant(width, 32, [](unsigned number) { return number; })};
    findIndices(thread);
  } else {
    derivations_[lane] = {Shape::varying(width, 32)};
    derivations_[parameter(thread, Parameter::Simdgroup)] = {Shape::varying(width, 32)};
  }

  for (bool changed = true; changed;) {
    changed = visitedSteps_ == 0;
    for (const auto [index, step] : enumerate(schedule_.steps())) {
      for (Instruction& instruction : *step.block)
        changed |= update(instruction);
      visitedSteps_ = std::max<unsigned>(visitedSteps_, index + 1);
    }
    changed |= schedule_.addDivergence([&](const BasicBlock& block) {
      const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
      return branch && branch->isConditional() && !isUniform(branch->getCondition());
    });
  }
}

void Divergence::findIndices(Function& thread) {
  SmallVector<const Value*> pending;
  for (Instruction& instruction : instructions(thread)) {
    if (const auto access = passes::accessOf(instruction))
      pending.push_back(access->offset);
  }
  while (!pending.empty()) {
    const auto* index = dyn_cast<Instruction>(pending.pop_back_val());
    if (index && hasPatterns(index) && indices_.insert(index).second)
      append_range(pending, index->operand_values());
  }
}

const Derivation* Divergence::derivationOf(const Value* value) const {
  const auto found = derivations_.find(value);
  return found == derivations_.end() ? nullptr : &found->second;
}

bool Divergence::isUniform(const Value* value) const {
  const Derivation* derivation = derivationOf(value);
  return !derivation || derivation->shape.isUniform();
}

Shape Divergence::shapeOf(const Value* value) const {
  if (const Derivation* derivation = derivationOf(value))
    return derivation->shape;
  const unsigned bits = bitsOf(value);
  const auto* instruction = dyn_cast<Instruction>(value);
  if (hasPatterns(value) && instruction) {
    const unsigned zeros = computeKnownBits(value, instruction->getDataLayout()).countMinTrailingZeros();
    return Shape::uniform(width_, bits, std::min(zeros, bits - 1));
  }
  if (const auto* constant = dyn_cast<ConstantInt>(value); constant && hasPatterns(value))
    return Shape::constant(width_, bits, [&](unsigned) { return constant->getZExtValue(); });
  return Shape::uniform(width_, bits);
}

bool Divergence::update(Instruction& instruction) {
  if (instruction.getType()->isVoidTy() || passes::primitiveOf(instruction) == Primitive::Access)
    return false;
  const auto known = derivations_.find(&instruction);
  if (known != derivations_.end() && known->second.shape.isVarying())
    return false;

  Derivation derived = derive(instruction);
  if (!indices_.contains(&instruction) && (derived.shape.classBits() || derived.shape.isGuarded()))
    derived = {uniformIf(false, instruction)};
  if (known == derivations_.end() ? derived == Derivation{uniformIf(true, instruction)}
                                  : derived == known->second)
    return false;
  derivations_[&instruction] = std::move(derived);
  return true;
}

Shape Divergence::uniformIf(bool isUniform, const Value& value) const {
  return isUniform ? Shape::uniform(width_, bitsOf(&value)) : Shape::varying(width_, bitsOf(&value));
}

Derivation Divergence::derive(Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction))
    return {shapeOfPhi(*phi)};
  if (isa<LoadInst>(instruction))
    return {shapeOfLoad(instruction)};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction))
    return {uniformIf(false, instruction)};

  const auto* call = dyn_cast<CallInst>(&instruction);
  const SmallVector<const Value*, 4> operands(call ? call->args() : std::as_const(instruction).operands());
  const auto operandIsUniform = [&](const Value* operand) { return isUniform(operand); };
  if (const auto primitive = passes::primitiveOf(instruction);
      primitive && passes::isCollective(*primitive)) {
    const bool agrees =
        primitive == Primitive::SimdBallot ||
        (primitive == Primitive::SimdShuffle && any_of(operands, operandIsUniform)) ||
        (primitive == Primitive::SimdReduce && passes::constantArgument(*call, 2) == simdWidth);
    return {uniformIf(agrees && scope_ == Scope::Simdgroup, instruction)};
  }
  const bool allUniform = all_of(operands, operandIsUniform);
  if (allUniform || !hasPatterns(&instruction) || !all_of(operands, hasPatterns))
    return {uniformIf(allUniform, instruction)};
  return deriveShape(instruction,
                     map_to_vector<4>(operands, [&](const Value* operand) { return shapeOf(operand); }));
}

Shape Divergence::shapeOfPhi(const PHINode& phi) const {
  if (schedule_.stepOf(phi.getParent()).isJoin)
    return uniformIf(false, phi);
  const bool allUniform = all_of(phi.incoming_values(), [&](const Value* value) { return isUniform(value); });
  if (!hasPatterns(&phi) || (allUniform && !derivations_.contains(&phi)))
    return uniformIf(allUniform, phi);

  // Joining with the earlier result makes the descent monotone.
  std::optional<Shape> shape;
  if (derivations_.contains(&phi))
    shape = shapeOf(&phi);
  for (const Use& incoming : phi.incoming_values()) {
    if (!isa<UndefValue>(incoming) && schedule_.indexOf(phi.getIncomingBlock(incoming)) < visitedSteps_)
      shape = shape ? Shape::join(*shape, shapeOf(incoming)) : shapeOf(incoming);
  }
  return shape && !shape->isGuarded() ? *shape : uniformIf(false, phi);
}

Shape Divergence::shapeOfLoad(Instruction& load) const {
  const auto access = passes::accessOf(load);
  if (!access)
    return uniformIf(true, load);
  // Another SIMD-group may read the same place at another time.
  const bool mayChange = scope_ == Scope::Threadgroup && !load.hasMetadata(LLVMContext::MD_invariant_load) &&
                         access->base->getType()->getPointerAddressSpace() != passes::constantSpace;
  if (mayChange || !isUniform(access->base) || !isUniform(access->extent))
    return uniformIf(false, load);
  if (isUniform(access->offset) || load.isAtomic())
    return uniformIf(isUniform(access->offset), load);
  // Lanes that read one place get one value, if the access takes its fast path.
  return Shape::pattern(width_, bitsOf(&load), shapeOf(access->offset).distinctBits(), 0,
                        [](unsigned) { return 0; })
      .guarded();
}

} // namespace ingot::cpu
