// A product whose factors are widened halves or bfloats goes to the tensor cores, which multiply those
// exactly. Any other is worked out in float, with shuffles.
#include "compiler/cuda/matrix.h"

#include "compiler/cuda/lanes.h"
#include "compiler/cuda/narrowing.h"
#include "compiler/cuda/tensor_cores.h"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::cuda {
namespace {

constexpr unsigned tensorCoreArchitecture = 80;
constexpr unsigned side = 8;

/// The first of the two arguments that hold a lane's part of each matrix.
enum Operand : unsigned { left = 0, right = 2, addend = 4 };

using Pair = std::array<Value*, 2>;

class Narrowings {
public:
  explicit Narrowings(LLVMContext& context)
      : half(Type::getHalfTy(context)), bfloat(Type::getBFloatTy(context)) {}

  Narrowing* ofFactors(const CallInst& product) {
    for (Narrowing* narrowing : {&half, &bfloat})
      if (all_of(seq<unsigned>(left, addend),
                 [&](unsigned i) { return narrowing->isExact(product.getArgOperand(i)); }))
        return narrowing;
    return nullptr;
  }

  Narrowing half, bfloat;
};

/// Whether the result of a product is only ever rounded to half.
bool endsAsHalf(const Value& value) {
  return all_of(value.users(), [](const User* user) {
    if (isa<FPTruncInst>(user))
      return user->getType()->isHalfTy();
    return (isa<TruncInst, BitCastInst, ExtractElementInst>(user) ||
            match(user, m_LShr(m_Value(), m_SpecificInt(32)))) &&
           endsAsHalf(*user);
  });
}

/// Hands the users of a product its two floats directly, so that one product's result is seen to be another's
/// addend.
void replaceResult(CallInst& product, const Pair& result) {
  Builder builder(&product);
  Value* packed = PoisonValue::get(FixedVectorType::get(builder.getFloatTy(), 2));
  for (unsigned i = 0; i < 2; ++i)
    packed = builder.CreateInsertElement(packed, result[i], i);
  const auto replaceTruncations = [&](Value& word, Value* element) {
    for (User* user : word.users())
      if (isa<TruncInst>(user) && user->getType()->isIntegerTy(32))
        user->replaceAllUsesWith(builder.CreateBitCast(element, user->getType()));
  };
  replaceTruncations(product, result[0]);
  for (User* user : product.users())
    if (match(user, m_LShr(m_Value(), m_SpecificInt(32))))
      replaceTruncations(*user, result[1]);
  replaceAndErase(product, builder.CreateBitCast(packed, product.getType()));
}

Value* pack(Builder& builder, Narrowing& narrowing, const CallInst& product, Operand operand) {
  Value* packed = PoisonValue::get(FixedVectorType::get(narrowing.type(), 2));
  for (unsigned i = 0; i < 2; ++i)
    packed = builder.CreateInsertElement(packed, narrowing.narrow(product.getArgOperand(operand + i)), i);
  return builder.CreateBitCast(packed, builder.getInt32Ty());
}

Pair multiplyNarrow(const Collective& collective, Narrowing& factors) {
  CallInst& product = *collective.call;
  Builder builder(&product);
  Pair sum{product.getArgOperand(addend), product.getArgOperand(addend + 1)};
  if (factors.type()->isHalfTy() && endsAsHalf(product) && factors.isExact(sum[0]) && factors.isExact(sum[1]))
    sum = {factors.narrow(sum[0]), factors.narrow(sum[1])};
  Value* tile =
      emitTileProduct(builder, factors.type(), collective.members, pack(builder, factors, product, left),
                      pack(builder, factors, product, right), sum);
  for (unsigned i = 0; i < 2; ++i)
    sum[i] = builder.CreateFPCast(builder.CreateExtractValue(tile, i), builder.getFloatTy());
  return sum;
}

/// Products in one block that share a factor share its shuffles.
class FloatProducts {
public:
  explicit FloatProducts(const Kernel& kernel) : kernel_(kernel) {}

  Pair multiply(const Collective& collective) {
    const CallInst& product = *collective.call;
    Builder builder(collective.call);
    Pair sum{product.getArgOperand(addend), product.getArgOperand(addend + 1)};
    for (unsigned k = 0; k < side; ++k) {
      Value* fromRow = fetch(collective, left + k % 2, rowBits, (k & 4) << 1 | (k & 2) >> 1);
      for (unsigned i = 0; i < 2; ++i) {
        Value* fromColumn = fetch(collective, right + i, columnBits, (k & 4) << 2 | (k & 3) << 1);
        sum[i] = builder.CreateFMA(fromRow, fromColumn, sum[i]);
      }
    }
    return sum;
  }

private:
  static constexpr unsigned rowBits = 0b10110, columnBits = 0b01001;

  /// An argument of the lane whose number has this one's `kept` bits, and otherwise `others`.
  Value* fetch(const Collective& collective, unsigned argument, unsigned kept, unsigned others) {
    Value* value = collective.call->getArgOperand(argument);
    Value*& fetched = fetched_[{collective.call->getParent(), value, kept, others}];
    if (!fetched) {
      Builder builder(collective.call);
      const Warp warp(kernel_, builder, collective.members);
      Value* lane = builder.CreateOr(builder.CreateAnd(warp.lane(), kept), others);
      fetched = builder.CreateBitCast(warp.shuffle(builder.CreateBitCast(value, builder.getInt32Ty()), lane),
                                      builder.getFloatTy());
    }
    return fetched;
  }

  const Kernel& kernel_;
  DenseMap<std::tuple<BasicBlock*, Value*, unsigned, unsigned>, Value*> fetched_;
};

} // namespace

bool usesTensorCores(const Kernel& kernel) {
  Narrowings narrowings(kernel.function.getContext());
  return kernel.target.architecture >= tensorCoreArchitecture &&
         any_of(kernel.callsOf(Primitive::SimdMatrixMultiply),
                [&](const CallInst* product) { return narrowings.ofFactors(*product); });
}

void lowerMatrixProducts(const Kernel& kernel, Collectives& collectives) {
  Narrowings narrowings(kernel.function.getContext());
  FloatProducts floatProducts(kernel);
  std::erase_if(collectives.calls, [&](const Collective& collective) {
    if (passes::primitiveOf(*collective.call) != Primitive::SimdMatrixMultiply)
      return false;
    Narrowing* factors = kernel.permutesLanes ? narrowings.ofFactors(*collective.call) : nullptr;
    replaceResult(*collective.call,
                  factors ? multiplyNarrow(collective, *factors) : floatProducts.multiply(collective));
    return true;
  });
}

} // namespace ingot::cuda
