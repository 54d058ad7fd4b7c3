#include "compiler/passes/sanitizer/hooks.h"

#include "compiler/passes/primitives.h"
#include "compiler/passes/refusal.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace ingot::passes {

std::string locationOf(const Instruction& instruction) {
  // What the compiler made up has no line, and belongs to the code before it.
  for (const Instruction* nearest = &instruction; nearest; nearest = nearest->getPrevNode())
    for (const DILocation* location = nearest->getDebugLoc(); location; location = location->getInlinedAt())
      if (location->getLine() != 0)
        return fmt::format("{}:{}", location->getFilename().str(), location->getLine());
  return "an unknown line";
}

void Hooks::callBefore(Instruction& place, const SanitizerSite& site, ArrayRef<Value*> operands,
                       Value* condition) {
  if (condition && PatternMatch::match(condition, PatternMatch::m_Zero()))
    return;
  const auto [entry, isNew] = ids_.try_emplace(site, tables_.sites.size());
  if (isNew)
    tables_.sites.push_back(site);
  if (constexpr size_t limit = size_t{1} << sanitizerSiteBits; tables_.sites.size() > limit)
    throw Refusal(fmt::format("it has more than {} places for the sanitizer to watch", limit));

  IRBuilder<> builder(&place);
  if (condition && !isa<Constant>(condition))
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, &place, false));
  SmallVector<Value*, 8> arguments{builder.getInt32(entry->second),
                                   emitPrimitive(builder, Primitive::ThreadIndex)};
  append_range(arguments, operands);
  emitPrimitive(builder, Primitive::Hook, arguments);
}

void Hooks::callOnceBefore(Instruction& place, const SanitizerSite& site, ArrayRef<Value*> operands) {
  IRBuilder<> builder(&place);
  callBefore(place, site, operands, builder.CreateIsNull(emitPrimitive(builder, Primitive::ThreadIndex)));
}

uint8_t Hooks::shadowFor(const std::string& description) {
  std::vector<std::string>& known = tables_.undefinedValues;
  if (const auto found = find(known, description); found != known.end())
    return found - known.begin() + 1;
  // The last value of the byte stands for all that did not get one of their own.
  constexpr size_t limit = neverWritten - 1;
  if (known.size() < limit)
    known.push_back(known.size() + 1 < limit ? description
                                             : "uninitialised memory, or a value from an inactive lane");
  return known.size();
}

} // namespace ingot::passes
