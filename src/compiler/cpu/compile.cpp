#include "compiler/cpu/compile.h"

#include "compiler/cpu/entry.h"
#include "compiler/cpu/lower_arithmetic.h"
#include "compiler/cpu/lower_conditions.h"
#include "compiler/cpu/optimize.h"
#include "compiler/cpu/read_ahead.h"
#include "compiler/cpu/row_by_row.h"
#include "compiler/cpu/schedule.h"
#include "compiler/cpu/scratch.h"
#include "compiler/cpu/serial.h"
#include "compiler/cpu/steady_loops.h"
#include "compiler/cpu/sums.h"
#include "compiler/cpu/widen.h"
#include "compiler/passes/emit.h"
#include "compiler/passes/guard.h"
#include "compiler/passes/pipeline.h"
#include "compiler/passes/primitives.h"
#include "compiler/passes/specialize.h"
#include "core/launch_block.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Target/TargetMachine.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

/// LLVM's time grows with the square of a function's blocks, above all in allocating registers.
constexpr size_t mostOptimizedBlocks = 12'000;

bool hasCollectives(const Function& kernel) {
  return any_of(instructions(kernel), [](const Instruction& instruction) {
    const auto primitive = passes::primitiveOf(instruction);
    return primitive && passes::isCollective(*primitive);
  });
}

bool takesTurns(const Function& kernel, const KernelInfo& info) {
  return info.observesThreadgroups && any_of(instructions(kernel), [](const Instruction& instruction) {
           return instruction.isAtomic() || instruction.isVolatile() ||
                  passes::primitiveOf(instruction) == passes::Primitive::ThreadgroupBarrier;
         });
}

/// Under the sanitizer a faster copy gains nothing, and gdb stops in only one copy of a line.
bool mayCopyCode(const CompileOptions& options) {
  return !options.sanitize && !options.debugInfo;
}

void optimizeEntry(Function& entry, TargetMachine& machine, const CompileOptions& options) {
  Module& module = *entry.getParent();
  optimizeWide(module,
               "function(mem2reg,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,"
               "loop-mssa(licm),early-cse,loop-sink,simplifycfg,adce),globaldce",
               &machine);
  if (!mayCopyCode(options))
    return;
  const bool hasCopies = addSteadyLoops(entry);
  passes::verify(module, "the copying of loops");
  optimizeWide(
      module,
      hasCopies ? "function(adce,sccp,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce)"
                : "function(adce,simplifycfg)",
      &machine);
}

struct Vectorized {
  std::unique_ptr<Module> module;
  MachineCode code;
};

Vectorized vectorize(LLVMContext& context, const PortableKernel& kernel, const Variant& variant,
                     const CompileOptions& options, TargetMachine& machine) {
  const Isa isa = isaOf(machine);
  // A load that knows its buffer's extent can read whole vectors, ahead and around, instead of gathering.
  passes::Specialized specialized =
      passes::specialize(context, kernel, variant, options, {.alwaysChecksBufferLoads = true});
  Module& module = *specialized.module;
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());

  std::vector<SummedArgument> sums = findSums(*specialized.kernel, kernel.info, variant);
  // Four registers for each value hide latency, which gains more than spilling them costs.
  const bool seesSimdgroups = kernel.info.observesThreadgroups || hasCollectives(*specialized.kernel);
  Geometry geometry{variant, seesSimdgroups ? simdWidth : std::min(simdWidth, isa.registerBytes),
                    !kernel.info.observesThreadgroups};
  Function& thread = makeThreadFunction(*specialized.kernel, geometry);
  lowerArithmetic(thread, isa);
  const bool interleaves = takesTurns(thread, kernel.info);
  uint64_t scratchSize = placeInScratch(thread, geometry, interleaves);
  normalizeControlFlow(thread);
  if (!seesSimdgroups && mayCopyCode(options))
    runRowByRowIfFaster(thread, geometry.width);
  if (!seesSimdgroups && !options.sanitize)
    runSeriallyIfFaster(thread, geometry);
  readAhead(thread, geometry.width);
  const Turns turns = interleaves ? arrangeTurns(thread, geometry, !options.sanitize) : Turns::None;

  Function& simdgroup = widen(thread, geometry, isa);
  optimizeWide(module, "function(instsimplify,adce)");
  scratchSize = buildEntry(simdgroup, geometry, isa, turns, scratchSize) + scratchMargin;

  Function& entry = *module.getFunction(entryName);
  entry.addDereferenceableParamAttr(0, launchLayout(kernel.info, variant).size);
  entry.addParamAttr(0, Attribute::getWithAlignment(context, Align(launchBlockAlignment)));
  // With a count LLVM trusts the odds of branches, and leaves the work of slow paths inside them.
  entry.setEntryCount(1);
  passes::verify(module, "the vectoriser");
  const bool isHuge = entry.size() > mostOptimizedBlocks;
  if (isHuge)
    optimizeWide(module, "function(early-cse,adce),globaldce", &machine);
  else
    optimizeEntry(entry, machine, options);
  machine.setOptLevel(isHuge ? CodeGenOptLevel::None : CodeGenOptLevel::Default);
  machine.setFastISel(isHuge);
  lowerConditions(module, geometry.width, isa);
  return {std::move(specialized.module),
          {.objectNames = std::move(specialized.objectNames),
           .scratchSize = scratchSize,
           .sums = std::move(sums),
           .sanitizerTables = std::move(specialized.sanitizerTables)}};
}

/// Whether the vectors that a block takes in would fill AVX2's 16 registers three times over.
bool isCrowded(const BasicBlock& block) {
  SmallPtrSet<const Value*, 32> inputs;
  uint64_t bytes = 0;
  for (const Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
    for (const Value* operand : instruction.operand_values()) {
      const auto* source = dyn_cast<Instruction>(operand);
      if (source && source->getType()->isVectorTy() &&
          (source->getParent() != &block || isa<PHINode>(source)) && inputs.insert(source).second)
        bytes += block.getDataLayout().getTypeStoreSize(source->getType());
    }
  }
  return bytes >= uint64_t{3} * 16 * 32;
}

std::string emit(Module& module, TargetMachine& machine, passes::Output output) {
  const Isa isa = isaOf(machine);
  machine.Options.EmitStackSizeSection = output == passes::Output::Object;
  return passes::emitMachineCode(module, machine, output,
                                 isa.hasAvx2 && !isa.hasMaskRegisters &&
                                     any_of(*module.getFunction(entryName), isCrowded));
}

} // namespace

MachineCode compile(const PortableKernel& kernel, const Variant& variant, const CompileOptions& options,
                    const Target& target) {
  TargetMachine& machine = machineFor(target);
  return passes::guarded([&](LLVMContext& context) {
    auto [module, code] = vectorize(context, kernel, variant, options, machine);
    code.image = emit(*module, machine, passes::Output::Object);
    return std::move(code);
  });
}

std::string list(const PortableKernel& kernel, const Variant& variant, const CompileOptions& options,
                 const Target& target, Listing listing) {
  TargetMachine& machine = machineFor(target);
  return passes::guarded([&](LLVMContext& context) {
    const auto [module, code] = vectorize(context, kernel, variant, options, machine);
    if (listing == Listing::Assembly)
      return emit(*module, machine, passes::Output::Assembly);
    std::string text;
    raw_string_ostream(text) << *module;
    return text;
  });
}

} // namespace ingot::cpu
