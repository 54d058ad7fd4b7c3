// One `mma.m16n8k16` does the work of four 8x8 products:
//
//     d0 = a01 * b1 + (a00 * b0 + c0)       a chain of two makes the depth 16
//     d1 = a11 * b1 + (a10 * b0 + c1)       two chains with the same right factors make the height 16
//
// With lanes numbered as in lanes.h, `a`, `c` and `d` are in place, and `b` needs one transposition.
#include "compiler/cuda/tensor_cores.h"

#include "compiler/cuda/fragment_loads.h"
#include "compiler/cuda/lanes.h"
#include "compiler/passes/pipeline.h"

#include <fmt/format.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::cuda {
namespace {

constexpr StringLiteral tilePrefix = "ingot.tile.";

/// A call of `ingot.tile.<factor type>.<sum type>(members, sum0, sum1, left, right, [left, right])`.
struct Tile {
  CallInst* call = nullptr;

  static Tile of(Value* value) {
    auto* call = dyn_cast<CallInst>(value);
    const Function* callee = call ? call->getCalledFunction() : nullptr;
    return {callee && callee->getName().starts_with(tilePrefix) ? call : nullptr};
  }

  Value* members() const { return call->getArgOperand(0); }
  Value* sum(unsigned i) const { return call->getArgOperand(1 + i); }
  unsigned depth() const { return (call->arg_size() - 3) / 2; }
  Value* left(unsigned k) const { return call->getArgOperand(3 + 2 * k); }
  Value* right(unsigned k) const { return call->getArgOperand(4 + 2 * k); }
  StringRef factorType() const {
    return call->getCalledFunction()->getName().drop_front(tilePrefix.size()).split('.').first;
  }
  bool isLike(const Tile& other) const {
    return call->getCalledFunction() == other.call->getCalledFunction() && depth() == other.depth() &&
           call->getParent() == other.call->getParent();
  }
};

const char* ptxName(const Type& type) {
  return type.isFloatTy() ? "f32" : type.isHalfTy() ? "f16" : "bf16";
}

SmallVector<Tile> tilesOf(BasicBlock& block) {
  SmallVector<Tile> tiles;
  for (Instruction& instruction : block)
    if (const Tile tile = Tile::of(&instruction); tile.call)
      tiles.push_back(tile);
  return tiles;
}

/// Merges into `second` the product before it in a chain, if nothing else needs that one's result.
void deepen(const Tile& second) {
  Value *low = nullptr, *high = nullptr;
  if (!match(second.sum(0), m_OneUse(m_ExtractValue<0>(m_Value(low)))) ||
      !match(second.sum(1), m_OneUse(m_ExtractValue<1>(m_Value(high)))) || low != high || !low->hasNUses(2))
    return;
  const Tile first = Tile::of(low);
  if (!first.call || !first.isLike(second))
    return;
  replaceAndErase(*second.call, Builder(second.call)
                                    .CreateCall(second.call->getCalledFunction(),
                                                {second.members(), first.sum(0), first.sum(1), first.left(0),
                                                 first.right(0), second.left(0), second.right(0)}));
  for (User* element : make_early_inc_range(first.call->users()))
    cast<Instruction>(element)->eraseFromParent();
  first.call->eraseFromParent();
}

/// Moves what depends on `early` to after `late`, or returns false if that cannot be done.
bool postponeUsers(Instruction& early, Instruction& late) {
  SmallPtrSet<Value*, 16> dependent{&early};
  SmallVector<Instruction*> moving;
  for (Instruction& instruction : make_range(std::next(early.getIterator()), std::next(late.getIterator()))) {
    if (none_of(instruction.operands(), [&](Value* operand) { return dependent.contains(operand); }))
      continue;
    if (&instruction == &late || instruction.mayReadOrWriteMemory())
      return false;
    dependent.insert(&instruction);
    moving.push_back(&instruction);
  }
  for (Instruction* instruction : reverse(moving))
    instruction->moveAfter(&late);
  return true;
}

/// Metal leaves a product by part of a SIMD-group undefined, but an `mma` by part of a warp may hang.
CallInst* emitWarpWide(Builder& builder, Value* members, std::string text, ArrayRef<Type*> results,
                       SmallVector<Value*> operands) {
  if (!isa<Constant>(members)) {
    text = fmt::format("@${} {}", results.size() + operands.size(), text);
    operands.push_back(builder.CreateICmpEQ(members, builder.getInt32(allLanes)));
  }
  return emitPurePtx(builder, text, results, operands);
}

/// Replaces one or two tiles with the same right factors. The lower half of a lone one is zero.
void emitMma(ArrayRef<Tile> rows, FragmentLoads* loads) {
  const Tile& last = rows.back();
  Builder builder(last.call);
  Type* word = builder.getInt32Ty();
  Type* sumType = last.sum(0)->getType();
  auto* halves = FixedVectorType::get(builder.getHalfTy(), 2);
  const bool sumsHalves = sumType->isHalfTy();
  const unsigned depth = last.depth(), sums = sumsHalves ? 2 : 4;

  SmallVector<Value*> operands, rights;
  for (unsigned k = 0; k < depth; ++k) {
    operands.append({rows[0].left(k), rows.size() == 2 ? rows[1].left(k) : builder.getInt32(0)});
    rights.push_back(last.right(k));
  }
  std::vector<Value*> transposed;
  if (loads) {
    copy(loads->load(operands, false), operands.begin());
    transposed = loads->load(rights, true);
  }
  for (unsigned k = 0; k < depth; ++k)
    operands.push_back(transposed.empty()
                           ? emitWarpWide(builder, last.members(),
                                          "movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;", word, {rights[k]})
                           : transposed[k]);
  for (const Tile& row : rows) {
    if (sumsHalves)
      operands.push_back(builder.CreateBitCast(
          builder.CreateInsertElement(builder.CreateInsertElement(halves, row.sum(0), uint64_t{0}),
                                      row.sum(1), 1),
          word));
    else
      operands.append({row.sum(0), row.sum(1)});
  }
  const SmallVector<Type*> results(sums, sumsHalves ? word : sumType);
  operands.resize(3 * depth + sums, Constant::getNullValue(results[0]));

  Value* mma =
      emitWarpWide(builder, last.members(),
                   fmt::format("mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{2}.{1} {3}, {4}, {5}, {6};",
                               8 * depth, ptxName(*sumType), last.factorType().str(), operandList(0, sums),
                               operandList(sums, 2 * depth), operandList(sums + 2 * depth, depth),
                               operandList(sums + 3 * depth, sums)),
                   results, operands);
  for (const auto& [row, tile] : enumerate(rows)) {
    Value* result = PoisonValue::get(tile.call->getType());
    for (unsigned i = 0; i < 2; ++i) {
      Value* element = sumsHalves
                           ? builder.CreateExtractElement(
                                 builder.CreateBitCast(builder.CreateExtractValue(mma, row), halves), i)
                           : builder.CreateExtractValue(mma, 2 * row + i);
      result = builder.CreateInsertValue(result, element, i);
    }
    replaceAndErase(*tile.call, result);
  }
}

void fuse(BasicBlock& block, FragmentLoads* loads) {
  for (const Tile& tile : tilesOf(block))
    deepen(tile);
  for (SmallVector<Tile> tiles = tilesOf(block); !tiles.empty();) {
    const Tile first = tiles.front();
    const auto* partner = find_if(drop_begin(tiles), [&](const Tile& other) {
      return first.isLike(other) && first.right(0) == other.right(0) &&
             first.right(first.depth() - 1) == other.right(first.depth() - 1) &&
             postponeUsers(*first.call, *other.call);
    });
    if (partner == tiles.end())
      emitMma(first, loads);
    else
      emitMma({first, *partner}, loads);
    tiles = tilesOf(block);
  }
}

} // namespace

Value* emitTileProduct(Builder& builder, Type* factorType, Value* members, Value* left, Value* right,
                       std::array<Value*, 2> sum) {
  Type* sumType = sum[0]->getType();
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      fmt::format("{}{}.{}", tilePrefix.str(), ptxName(*factorType), ptxName(*sumType)),
      FunctionType::get(StructType::get(sumType, sumType), true));
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setConvergent();
  return builder.CreateCall(callee, {members, sum[0], sum[1], left, right});
}

void fuseTileProducts(const Kernel& kernel, bool hasAllLanes) {
  if (!kernel.permutesLanes)
    return;
  // Equal factors become one value, and the casts between a result and the next product fold.
  passes::runPipeline(*kernel.function.getParent(), "function(instsimplify,early-cse,dce)");
  FragmentLoads loads(kernel);
  for (BasicBlock& block : kernel.function)
    fuse(block, hasAllLanes ? &loads : nullptr);
}

} // namespace ingot::cuda
