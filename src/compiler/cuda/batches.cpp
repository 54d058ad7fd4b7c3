// A branch between two loads keeps the second from starting until the first one's users are done. So loads
// move up, and stores down, to where one branch can serve them all.
#include "compiler/cuda/batches.h"

#include "compiler/cuda/conditional_loads.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace ingot::cuda {
namespace {

/// How many registers a batch may occupy at once; a block of 1,024 threads has 64 in all.
unsigned registerBudget(const Kernel& kernel) {
  return kernel.blockSize() > 512 ? 20 : 36;
}

/// How many stores a load may move past, which bounds the time that this takes.
constexpr size_t mostStoresPassed = 32;

std::optional<size_t> argumentOf(const Kernel& kernel, const Value& base) {
  const std::optional<SlotField> field = kernel.slotFieldOf(base);
  return field && field->offset == offsetof(Binding, base) ? std::optional(field->argument) : std::nullopt;
}

bool hasDisjointBuffers(const Kernel& kernel) {
  return kernel.has(fact::disjointBuffers) && !kernel.info.followsAddresses;
}

bool isReadOnly(const Kernel& kernel, const Value& base) {
  if (base.getType()->getPointerAddressSpace() == passes::constantSpace)
    return true;
  SmallVector<const Value*> objects;
  getUnderlyingObjects(&base, objects);
  return hasDisjointBuffers(kernel) && all_of(objects, [&](const Value* object) {
           const std::optional<size_t> argument = argumentOf(kernel, *object);
           return argument && !kernel.info.arguments[*argument].isWritten;
         });
}

bool mayOverlap(const Kernel& kernel, const Element& first, const Element& second) {
  if (first.isReadOnly || second.isReadOnly)
    return false;
  if (first.isParallelTo(second)) {
    const int64_t distance = second.offset.position() - first.offset.position();
    return distance < first.size && -distance < second.size;
  }
  if (first.addressSpace() != second.addressSpace())
    return first.addressSpace() == passes::threadSpace || second.addressSpace() == passes::threadSpace;
  const Value *one = first.access.base, *other = second.access.base;
  if (isa<AllocaInst, GlobalVariable>(one) && isa<AllocaInst, GlobalVariable>(other))
    return one == other;
  const std::optional<size_t> oneArgument = argumentOf(kernel, *one),
                              otherArgument = argumentOf(kernel, *other);
  return !hasDisjointBuffers(kernel) || !oneArgument || !otherArgument || oneArgument == otherArgument;
}

class Batcher {
public:
  explicit Batcher(const Kernel& kernel) : kernel_(kernel) {}

  void add(const Element& element) {
    const auto* load = dyn_cast<LoadInst>(element.instruction);
    const auto* store = dyn_cast<StoreInst>(element.instruction);
    if (!(load && load->isSimple()) && !(store && store->isSimple())) {
      closeAll();
      batches.push_back({element});
      return;
    }
    if (stores_ && any_of(batches[*stores_],
                          [&](const Element& earlier) { return mayOverlap(kernel_, earlier, element); }))
      stores_.reset();
    // The hardware's compiler merges and schedules these better on its own.
    if (element.addressSpace() != passes::deviceSpace && !element.access.isChecked() &&
        element.alignment >= getLoadStoreAlignment(element.instruction).value())
      batches.push_back({element});
    else if (element.condition)
      batches.push_back({element});
    else if (load)
      addLoad(element);
    else
      addStore(element);

    if (store)
      for (OpenLoads& open : loads_)
        open.passed.push_back(element);
    erase_if(loads_, [](const OpenLoads& open) { return open.passed.size() > mostStoresPassed; });
  }

  void closeAll() {
    loads_.clear();
    stores_.reset();
  }

  std::vector<Batch> batches;

private:
  struct OpenLoads {
    size_t batch;
    Batch passed;
  };

  bool hasRoom(const Batch& batch, const Element& element) const {
    // Parallel elements share the two registers of an address.
    const auto halfRegisters = [](const Element& member, ArrayRef<Element> earlier) {
      const bool sharesAddress =
          any_of(earlier, [&](const Element& other) { return other.isParallelTo(member); });
      return std::max(member.size, 2U) / 2 + (sharesAddress ? 0 : 4);
    };
    unsigned halves = halfRegisters(element, batch);
    for (const auto& [i, member] : enumerate(batch))
      halves += halfRegisters(member, ArrayRef(batch).take_front(i));
    // Adjacent elements that fill a wide access are not torn apart.
    const bool continuesRun = element.isParallelTo(batch.back()) &&
                              element.offset.position() % widestAccess != 0 &&
                              element.offset.position() == batch.back().offset.position() + batch.back().size;
    return batch.front().addressSpace() == element.addressSpace() &&
           (halves <= 2 * registerBudget(kernel_) || continuesRun);
  }

  /// Lists, operands first, what must move for `value` to be available before `head`.
  bool collectMoves(Value* value, const Instruction& head, SetVector<Instruction*>& moves) const {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || instruction->getParent() != head.getParent() || instruction->comesBefore(&head) ||
        moves.contains(instruction))
      return true;
    const auto* call = dyn_cast<CallInst>(instruction);
    if ((instruction->mayReadOrWriteMemory() && !kernel_.blockOffsetOf(*instruction)) ||
        (call && call->isConvergent()) ||
        !all_of(instruction->operands(), [&](Value* operand) { return collectMoves(operand, head, moves); }))
      return false;
    moves.insert(instruction);
    return true;
  }

  void addLoad(const Element& element) {
    for (const OpenLoads& open : loads_) {
      Batch& batch = batches[open.batch];
      Instruction& head = *batch.front().instruction;
      SetVector<Instruction*> moves;
      if (!hasRoom(batch, element) ||
          any_of(open.passed, [&](const Element& store) { return mayOverlap(kernel_, store, element); }) ||
          !collectMoves(element.access.call, head, moves))
        continue;
      for (Instruction* instruction : moves)
        instruction->moveBefore(head.getIterator());
      element.instruction->moveAfter(batch.back().instruction);
      batch.push_back(element);
      return;
    }
    // Earlier stores may yet move down past this load, and so past any that joins it.
    loads_.push_back({batches.size(), stores_ ? batches[*stores_] : Batch()});
    batches.push_back({element});
  }

  void addStore(const Element& element) {
    if (stores_ && hasRoom(batches[*stores_], element)) {
      batches[*stores_].push_back(element);
      return;
    }
    stores_ = batches.size();
    batches.push_back({element});
  }

  const Kernel& kernel_;
  SmallVector<OpenLoads> loads_;
  std::optional<size_t> stores_;
};

} // namespace

bool Element::isParallelTo(const Element& other) const {
  return access.base == other.access.base && access.extent == other.access.extent &&
         offset.isParallelTo(other.offset);
}

std::vector<Batch> formBatches(const Kernel& kernel, Alignments& alignments) {
  const AccessConditions conditions = flattenConditionalLoads(kernel, alignments);
  Alignments guesses(kernel, Alignments::Certainty::Likely);
  Batcher batcher(kernel);
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(kernel.function)))) {
    const std::optional<passes::Access> access = passes::accessOf(*instruction);
    if (!access) {
      const auto* call = dyn_cast<CallInst>(instruction);
      if (instruction->isTerminator() ||
          (instruction->mayWriteToMemory() && !(call && call->onlyAccessesInaccessibleMemory())))
        batcher.closeAll();
      continue;
    }
    const auto alignmentBy = [&](Alignments& analysis) {
      return std::min({analysis.of(access->base), analysis.of(access->offset), widestAccess});
    };
    const uint32_t size = instruction->getDataLayout().getTypeStoreSize(passes::accessedType(*instruction));
    batcher.add({instruction, *access, Offset::of(access->offset), size, alignmentBy(alignments),
                 alignmentBy(guesses), isReadOnly(kernel, *access->base), conditions.lookup(instruction)});
  }
  return std::move(batcher.batches);
}

} // namespace ingot::cuda
