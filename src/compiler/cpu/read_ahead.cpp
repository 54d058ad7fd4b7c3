#include "compiler/cpu/read_ahead.h"

#include "compiler/cpu/divergence.h"
#include "compiler/cpu/sum.h"
#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

constexpr unsigned depth = 4;
/// More would not stay in registers.
constexpr size_t maxStreamsInLoop = 3;

/// A load that moves on by its own size in each iteration, because `induction` moves on by `step`.
struct Stream {
  LoadInst* load;
  const Loop* loop;
  PHINode* induction;
  uint64_t step;
};

/// The one term of a sum that changes in the loop, with its factor.
std::optional<std::pair<Value*, uint64_t>> changingTerm(const Sum& sum, const Loop& loop) {
  const auto changing = to_vector(
      make_filter_range(sum.terms, [&](const auto& term) { return !loop.isLoopInvariant(term.first); }));
  return changing.size() == 1 ? std::optional(changing[0]) : std::nullopt;
}

std::optional<Stream> asStream(LoadInst& load, const Loop& loop) {
  const auto access = passes::accessOf(load);
  if (!access || !load.isSimple() || !access->isChecked() || !loop.isLoopInvariant(access->base) ||
      !loop.isLoopInvariant(access->extent) || !loop.isLoopInvariant(access->object))
    return std::nullopt;
  auto term = changingTerm(Sum(access->offset), loop);
  if (term && isa<ZExtInst, SExtInst>(term->first)) {
    const uint64_t scale = term->second;
    term = changingTerm(Sum(cast<CastInst>(term->first)->getOperand(0)), loop);
    if (term)
      term->second *= scale;
  }
  auto* induction = term ? dyn_cast<PHINode>(term->first) : nullptr;
  if (!induction || induction->getParent() != loop.getHeader())
    return std::nullopt;
  const Sum next(induction->getIncomingValueForBlock(loop.getLoopLatch()));
  if (next.terms.size() != 1 || !next.hasTerm({induction, 1}) ||
      next.constant * term->second != load.getDataLayout().getTypeStoreSize(load.getType()))
    return std::nullopt;
  return Stream{&load, &loop, induction, next.constant};
}

/// Whether nothing in the loop can change what a load from this address space gives.
bool leavesUnchanged(const Loop& loop, unsigned addressSpace) {
  return all_of(loop.blocks(), [&](BasicBlock* block) {
    return none_of(*block, [&](Instruction& instruction) {
      if (const auto* store = dyn_cast<StoreInst>(&instruction))
        return store->getPointerAddressSpace() == addressSpace;
      const auto primitive = passes::primitiveOf(instruction);
      return instruction.isAtomic() || primitive == passes::Primitive::ThreadgroupBarrier ||
             primitive == passes::Primitive::Hook;
    });
  });
}

/// Repeats the instructions of the loop that `value` is made from, with `known` values in their place.
Value* recompute(IRBuilder<>& builder, Value* value, const Loop& loop, SmallDenseMap<Value*, Value*>& known) {
  if (Value* found = known.lookup(value))
    return found;
  if (loop.isLoopInvariant(value))
    return value;
  Instruction* copy = cast<Instruction>(value)->clone();
  copy->dropPoisonGeneratingFlags();
  for (Use& operand : copy->operands())
    operand.set(recompute(builder, operand, loop, known));
  return known[value] = builder.Insert(copy);
}

void buffer(const Stream& stream, LoopInfo& loops) {
  const Loop& loop = *stream.loop;
  IRBuilder<> builder(loop.getHeader(), loop.getHeader()->begin());
  PHINode* count = builder.CreatePHI(builder.getInt32Ty(), 2);
  std::array<PHINode*, depth - 1> ahead{};
  for (PHINode*& element : ahead)
    element = builder.CreatePHI(stream.load->getType(), 2);

  builder.SetInsertPoint(stream.load);
  Value* nextCount = builder.CreateAdd(count, builder.getInt32(1));
  BasicBlock* kept = stream.load->getParent();
  Instruction* refill =
      SplitBlockAndInsertIfThen(builder.CreateIsNull(builder.CreateAnd(count, depth - 1)),
                                stream.load->getIterator(), false, nullptr, nullptr, &loops);
  std::array<PHINode*, depth> current{};
  for (const unsigned index : seq(depth)) {
    builder.SetInsertPoint(refill);
    Value* later = builder.CreateAdd(stream.induction,
                                     ConstantInt::get(stream.induction->getType(), index * stream.step));
    SmallDenseMap<Value*, Value*> known{{stream.induction, later}};
    Value* loaded = recompute(builder, stream.load, loop, known);
    builder.SetInsertPoint(stream.load->getParent(), stream.load->getParent()->begin());
    current[index] = builder.CreatePHI(loaded->getType(), 2);
    current[index]->addIncoming(loaded, refill->getParent());
    current[index]->addIncoming(ahead[std::min(index, depth - 2)], kept);
  }

  const auto carry = [&](PHINode* phi, Value* next) {
    phi->addIncoming(Constant::getNullValue(phi->getType()), loop.getLoopPreheader());
    phi->addIncoming(next, loop.getLoopLatch());
  };
  carry(count, nextCount);
  for (const auto [index, element] : enumerate(ahead))
    carry(element, current[index + 1]);
  stream.load->replaceAllUsesWith(current[0]);
  stream.load->eraseFromParent();
}

} // namespace

void readAhead(Function& thread, unsigned width) {
  const DominatorTree dominators(thread);
  LoopInfo loops(dominators);
  std::optional<Divergence> divergence;
  SmallVector<Stream> streams;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const size_t before = streams.size();
    for (BasicBlock* block : loop->blocks()) {
      if (!loop->isInnermost() || !dominators.dominates(block, loop->getLoopLatch()))
        continue;
      for (Instruction& instruction : *block) {
        auto* load = dyn_cast<LoadInst>(&instruction);
        const auto stream = load ? asStream(*load, *loop) : std::nullopt;
        if (!stream || streams.size() == before + maxStreamsInLoop ||
            !leavesUnchanged(*loop, load->getPointerAddressSpace()))
          continue;
        if (!divergence)
          divergence.emplace(thread, width, Divergence::Scope::Simdgroup);
        const passes::Access access = *passes::accessOf(*load);
        if (divergence->shapeOf(access.offset).isVarying() && divergence->isUniform(access.base))
          streams.push_back(*stream);
      }
    }
  }
  for (const Stream& stream : streams)
    buffer(stream, loops);
}

} // namespace ingot::cpu
