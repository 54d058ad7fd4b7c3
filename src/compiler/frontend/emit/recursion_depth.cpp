// Mathematical functions often recurse only to move their argument into another range:
//
//     float odd(float x) { if (x < 0) return -odd(-x); ... }
//
// The constants that the code compares with, and their negations, cut the floats into intervals. Negation,
// absolute value and widening map an interval to an interval, so one sample of each decides every such
// comparison. Following the samples, and both sides of every other branch, finds all calls that can happen.
#include "compiler/frontend/emit/recursion_depth.h"

#include "compiler/frontend/emit/folding.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>

namespace ingot::frontend {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

constexpr unsigned deepest = 4;

/// The value of each parameter, where it is known.
using Sample = SmallVector<std::optional<double>>;

std::optional<double> valueOf(Value* value, const Sample& sample) {
  if (const auto* parameter = dyn_cast<Argument>(value))
    return sample[parameter->getArgNo()];
  Value* operand = nullptr;
  const bool isNegation = isa<UnaryOperator>(value) && match(value, m_FNeg(m_Value(operand)));
  if (!isNegation && !match(value, m_FAbs(m_Value(operand))) && !match(value, m_FPExt(m_Value(operand))))
    return std::nullopt;
  const std::optional<double> inner = valueOf(operand, sample);
  if (!inner || isa<FPExtInst>(value))
    return inner;
  return isNegation ? -*inner : std::fabs(*inner);
}

std::optional<double> boundOf(const Value& value) {
  const auto* comparison = dyn_cast<FCmpInst>(&value);
  const auto* bound = comparison ? dyn_cast<ConstantFP>(comparison->getOperand(1)) : nullptr;
  return bound ? std::optional(bound->getValueAPF().convertToDouble()) : std::nullopt;
}

SmallVector<BasicBlock*> nextBlocks(BasicBlock& block, const Sample& sample) {
  const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
  if (const auto bound =
          branch && branch->isConditional() ? boundOf(*branch->getCondition()) : std::nullopt) {
    const auto* comparison = cast<FCmpInst>(branch->getCondition());
    if (const std::optional<double> value = valueOf(comparison->getOperand(0), sample))
      return {branch->getSuccessor(
          !FCmpInst::compare(APFloat(*value), APFloat(*bound), comparison->getPredicate()))};
  }
  return SmallVector<BasicBlock*>(successors(&block));
}

class DepthFinder {
public:
  explicit DepthFinder(ArrayRef<Function*> cycle) {
    for (Function* function : cycle) {
      ValueToValueMapTy mapping;
      Function* copy = copies_[function] = CloneFunction(function, mapping);
      exposeValues(*copy, cycle);
      for (const Instruction& instruction : instructions(*copy))
        if (const std::optional<double> bound = boundOf(instruction))
          addSamplesAround(*bound);
    }
    addSamplesAround(0);
  }

  ~DepthFinder() {
    for (const auto& [function, copy] : copies_)
      copy->eraseFromParent();
  }

  /// One parameter that bounds it, whatever the others are, is enough.
  unsigned depthFrom(Function& function) {
    unsigned best = deepest + 1;
    for (const Argument& parameter : function.args()) {
      Sample sample(function.arg_size());
      unsigned worst = parameter.getType()->isFloatingPointTy() ? 0 : best;
      for (size_t index = 0; index < samples_.size() && worst < best; ++index) {
        sample[parameter.getArgNo()] = samples_[index];
        worst = std::max(worst, follow(*copies_[&function], sample, 1));
      }
      best = std::min(best, worst);
    }
    return best;
  }

private:
  void addSamplesAround(double bound) {
    for (const double value : {bound, std::nextafter(bound, -HUGE_VAL), std::nextafter(bound, HUGE_VAL)})
      samples_.append({value, -value});
  }

  unsigned follow(Function& copy, const Sample& sample, unsigned depth) {
    unsigned result = depth;
    SetVector<BasicBlock*> blocks;
    blocks.insert(&copy.getEntryBlock());
    for (size_t index = 0; index < blocks.size(); ++index) {
      for (Instruction& instruction : *blocks[index]) {
        auto* call = dyn_cast<CallInst>(&instruction);
        Function* callee = call ? copies_.lookup(call->getCalledFunction()) : nullptr;
        if (!callee || result > deepest)
          continue;
        Sample passed;
        for (Value* argument : call->args())
          passed.push_back(valueOf(argument, sample));
        result = std::max(result, follow(*callee, passed, depth + 1));
      }
      blocks.insert_range(nextBlocks(*blocks[index], sample));
    }
    return result;
  }

  DenseMap<Function*, Function*> copies_;
  SmallVector<double> samples_ = {std::nan("")};
};

} // namespace

std::optional<unsigned> recursionDepth(ArrayRef<Function*> cycle) {
  DepthFinder finder(cycle);
  unsigned depth = 0;
  for (Function* function : cycle)
    depth = std::max(depth, finder.depthFrom(*function));
  return depth <= deepest ? std::optional(depth) : std::nullopt;
}

} // namespace ingot::frontend
