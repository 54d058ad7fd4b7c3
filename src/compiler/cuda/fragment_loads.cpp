// `simdgroup_load`, or a kernel's own copy of it, has each lane load two elements. If their addresses depend
// on the thread alone, trying every thread shows whether the warp reads eight aligned lines of 16 bytes. Then
// one `ldmatrix` loads up to four such matrices, and transposes them for nothing, where `movmatrix` is slow.
#include "compiler/cuda/fragment_loads.h"

#include "compiler/cuda/offset.h"
#include "compiler/passes/access.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ingot::cuda {
namespace {

constexpr int64_t elementSize = 2, lineSize = 16;
constexpr unsigned side = 8;

constexpr Intrinsic::ID instructions[][2] = {{Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x1_b16,
                                              Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x1_trans_b16},
                                             {Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x2_b16,
                                              Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x2_trans_b16},
                                             {Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16,
                                              Intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16}};

bool isThread(const Value* value) {
  return match(value, m_Intrinsic<Intrinsic::nvvm_read_ptx_sreg_tid_x>());
}

/// What a value that depends on the thread alone is in another thread.
Value* recomputeFor(Builder& builder, Value* value, DenseMap<Value*, Value*>& copies, Value* thread) {
  if (isa<Constant>(value) || isThread(value))
    return isThread(value) ? thread : value;
  if (Value* known = copies.lookup(value))
    return known;
  Instruction* copy = cast<Instruction>(value)->clone();
  for (Use& operand : copy->operands())
    operand.set(recomputeFor(builder, operand, copies, thread));
  return copies[value] = builder.Insert(copy);
}

/// Whether loads in one block may all be done where the last of them is.
bool maySink(const Instruction& first, const Instruction& last) {
  return std::none_of(first.getIterator(), last.getIterator(), [](const Instruction& between) {
    const auto* call = dyn_cast<CallInst>(&between);
    return between.mayWriteToMemory() && !(call && call->onlyAccessesInaccessibleMemory()) &&
           !match(&between, m_Intrinsic<Intrinsic::nvvm_bar_warp_sync>());
  });
}

} // namespace

struct FragmentLoads::Fragment {
  std::array<LoadInst*, 2> loads;
  Value* base;
  /// Of a lane's first element.
  Offset offset;
  /// From there to its second.
  int64_t step;

  /// Otherwise its lines are its columns.
  bool hasRowsAsLines() const { return step == elementSize; }
};

const std::vector<Constant*>& FragmentLoads::tabulate(Value* value) {
  const auto [entry, isNew] = tables_.try_emplace(value);
  auto* instruction = dyn_cast<Instruction>(value);
  if (!isNew || !(isThread(value) ||
                  isa<ConstantInt, BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst>(value)))
    return entry->second;

  SmallVector<const std::vector<Constant*>*> sources;
  if (instruction && !isThread(value))
    for (Value* operand : instruction->operands())
      if (sources.emplace_back(&tabulate(operand))->empty())
        return entry->second;
  std::vector<Constant*> table;
  for (unsigned thread = 0; thread < kernel_.blockSize(); ++thread) {
    SmallVector<Constant*, 3> operands;
    for (const std::vector<Constant*>* source : sources)
      operands.push_back((*source)[thread]);
    table.push_back(!instruction ? cast<Constant>(value)
                    : isThread(value)
                        ? ConstantInt::get(value->getType(), thread)
                        : ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout()));
    if (!isa_and_nonnull<ConstantInt>(table.back()))
      return entry->second;
  }
  return entry->second = std::move(table);
}

std::optional<FragmentLoads::Fragment> FragmentLoads::describe(Value* word) {
  std::array<Value*, 2> elements{};
  if (!match(word, m_BitCast(m_InsertElt(m_InsertElt(m_Value(), m_Value(elements[0]), m_ZeroInt()),
                                         m_Value(elements[1]), m_One()))))
    return std::nullopt;
  std::array<LoadInst*, 2> loads{};
  std::array<passes::Access, 2> accesses;
  for (unsigned i = 0; i < 2; ++i) {
    match(elements[i], m_BitCast(m_Value(elements[i])));
    loads[i] = dyn_cast<LoadInst>(elements[i]);
    const std::optional<passes::Access> access = loads[i] ? passes::accessOf(*loads[i]) : std::nullopt;
    if (!access || access->isChecked() || !loads[i]->isSimple() ||
        loads[i]->getPointerAddressSpace() != passes::threadgroupSpace)
      return std::nullopt;
    accesses[i] = *access;
  }
  const Offset first = Offset::of(accesses[0].offset), second = Offset::of(accesses[1].offset);
  if (accesses[0].base != accesses[1].base || alignments_.of(accesses[0].base) < lineSize ||
      first.terms != second.terms)
    return std::nullopt;
  const Fragment fragment{loads, accesses[0].base, first, second.constant - first.constant};

  std::vector<int64_t> offsets(kernel_.blockSize(), first.constant);
  for (const Offset::Term& term : first.terms) {
    const std::vector<Constant*>& table = tabulate(term.value);
    if (table.empty())
      return std::nullopt;
    for (const auto& [offset, constant] : zip(offsets, table)) {
      const APInt& number = cast<ConstantInt>(constant)->getValue();
      offset += term.scale *
                (term.extension == Offset::Extension::Zero ? number.getZExtValue() : number.getSExtValue());
    }
  }
  // A thread holds two columns of row `thread / 4`.
  for (unsigned thread = 0; thread < offsets.size(); ++thread) {
    const unsigned leader = fragment.hasRowsAsLines() ? thread & ~3U : thread & ~0b11100U;
    const int64_t along = fragment.hasRowsAsLines() ? 2 * (thread % 4) : thread / 4 % side;
    if (offsets[leader] % lineSize != 0 || offsets[thread] != offsets[leader] + along * elementSize)
      return std::nullopt;
  }
  return fragment.hasRowsAsLines() || fragment.step % lineSize == 0 ? std::optional(fragment) : std::nullopt;
}

std::vector<Value*> FragmentLoads::emit(ArrayRef<Value*> words, bool transposes) {
  SmallVector<Fragment, 4> fragments;
  SmallVector<Instruction*, 8> loads;
  for (Value* word : words) {
    const std::optional<Fragment> fragment = describe(word);
    if (!fragment)
      return {};
    const Fragment& first = fragments.empty() ? *fragment : fragments[0];
    if (fragment->base != first.base || fragment->offset.terms != first.offset.terms ||
        fragment->step != first.step)
      return {};
    fragments.push_back(*fragment);
    append_range(loads, fragment->loads);
  }
  if (any_of(loads, [&](const Instruction* load) { return load->getParent() != loads[0]->getParent(); }))
    return {};
  sort(loads, [](const Instruction* one, const Instruction* other) { return one->comesBefore(other); });
  if (!maySink(*loads.front(), *loads.back()))
    return {};

  // Lane `8 * m + i` names line `i` of matrix `m`.
  Fragment first = fragments[0];
  const int64_t start = std::exchange(first.offset.constant, 0);
  Builder builder(loads.back());
  Value* thread = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  Value* line = builder.CreateAnd(thread, side - 1);
  Value* matrix = builder.CreateAnd(builder.CreateLShr(thread, 3), words.size() - 1);
  Value* leader =
      builder.CreateOr(builder.CreateAnd(thread, ~(simdWidth - 1)),
                       first.hasRowsAsLines() ? builder.CreateShl(line, 2) : builder.CreateLShr(line, 1));
  DenseMap<Value*, Value*> copies;
  Value* offset =
      first.offset.emit(builder, [&](Value* term) { return recomputeFor(builder, term, copies, leader); });
  if (!first.hasRowsAsLines())
    offset =
        builder.CreateAdd(offset, builder.CreateSelect(builder.CreateTrunc(line, builder.getInt1Ty()),
                                                       builder.getInt64(first.step), builder.getInt64(0)));
  Value* displacement = builder.getInt64(0);
  for (const auto& [m, fragment] : drop_begin(enumerate(fragments)))
    displacement = builder.CreateSelect(builder.CreateICmpEQ(matrix, builder.getInt32(m)),
                                        builder.getInt64(fragment.offset.constant - start), displacement);
  Value* address = builder.CreatePtrAdd(
      builder.CreatePtrAdd(first.base, builder.CreateAdd(offset, displacement)), builder.getInt64(start));
  Value* loaded =
      builder.CreateIntrinsic(instructions[Log2_32(words.size())][transposes == first.hasRowsAsLines()],
                              {address->getType()}, {address});
  std::vector<Value*> results;
  for (unsigned m = 0; m < words.size(); ++m)
    results.push_back(words.size() == 1 ? loaded : builder.CreateExtractValue(loaded, m));
  return results;
}

std::vector<Value*> FragmentLoads::load(ArrayRef<Value*> fragments, bool transposes) {
  const auto [entry, isNew] = loaded_.try_emplace({fragments.vec(), transposes});
  if (isNew)
    entry->second = emit(fragments, transposes);
  return entry->second;
}

} // namespace ingot::cuda
