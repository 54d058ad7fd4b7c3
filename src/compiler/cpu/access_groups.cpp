#include "compiler/cpu/access_groups.h"

#include "compiler/cpu/sum.h"
#include "compiler/passes/access.h"
#include "compiler/passes/primitives.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

namespace ingot::cpu {
namespace {

using namespace llvm;
using passes::Access;

constexpr size_t maxMembers = 32;
/// A group is loaded all at once, so members that are whole vectors already must not fill the registers.
constexpr size_t maxDistantMembers = 4;
constexpr size_t maxOpenGroups = 16;
constexpr int64_t maxDistance = 1 << 20;

/// By how much the operand of the extension `to` exceeds that of `from`, if by a constant.
std::optional<int64_t> indexStep(Value* from, Value* to) {
  if (!isa<ZExtInst, SExtInst>(from) || !isa<CastInst>(to) ||
      !cast<CastInst>(from)->isSameOperationAs(cast<CastInst>(to)))
    return std::nullopt;
  const Sum first(cast<CastInst>(from)->getOperand(0));
  const Sum second(cast<CastInst>(to)->getOperand(0));
  const unsigned bits = cast<CastInst>(from)->getSrcTy()->getIntegerBitWidth();
  const int64_t step = SignExtend64(second.constant - first.constant, bits);
  if (bits < 16 || std::abs(step) >> (bits - 3) || first.terms.size() != second.terms.size() ||
      !all_of(first.terms, [&](const auto& term) { return second.hasTerm(term); }))
    return std::nullopt;
  return step;
}

bool cannotWrap(const CastInst& index, int64_t step) {
  const KnownBits known = computeKnownBits(index.getOperand(0), index.getDataLayout());
  return step >= 0 && (known.countMinLeadingZeros() >= 2 ||
                       known.countMinTrailingZeros() >= unsigned(llvm::bit_width<uint64_t>(step)));
}

class Grouper {
public:
  explicit Grouper(const Divergence& divergence) : divergence_(divergence) {}

  void visit(Instruction& instruction) {
    const auto access = passes::accessOf(instruction);
    if (!access || instruction.isAtomic()) {
      const auto primitive = passes::primitiveOf(instruction);
      if (instruction.isAtomic() || (primitive && isBarrier(*primitive)))
        open_.clear();
      return;
    }

    Sum offset(access->offset);
    const bool isAlone = instruction.isVolatile() || !divergence_.isUniform(access->base) ||
                         !divergence_.isUniform(access->extent) || !divergence_.isUniform(access->object);
    const auto joined =
        isAlone ? open_.end()
                : find_if(open_, [&](const Open& open) { return join(open, instruction, *access, offset); });
    const size_t group = joined == open_.end() ? groups.size() : joined->group;

    // No access moves past another to the same address space, unless both are loads.
    erase_if(open_, [&](const Open& open) {
      return open.group != group && open.access.base->getType() == access->base->getType() &&
             (isa<StoreInst>(instruction) || isa<StoreInst>(groups[open.group].members[0].instruction));
    });
    if (group < groups.size())
      return;
    groups.push_back({.members = {{&instruction}}});
    if (open_.size() == maxOpenGroups)
      open_.erase(open_.begin());
    if (!isAlone)
      open_.push_back({group, *access, std::move(offset)});
  }

  std::vector<AccessGroup> groups;

private:
  struct Open {
    size_t group;
    Access access;
    Sum offset;
  };

  static bool isBarrier(passes::Primitive primitive) {
    using passes::Primitive;
    return is_contained({Primitive::ThreadgroupBarrier, Primitive::SimdgroupBarrier, Primitive::Hook},
                        primitive);
  }

  static int64_t sizeOf(const Instruction& instruction) {
    return instruction.getDataLayout().getTypeStoreSize(passes::accessedType(instruction));
  }

  bool join(const Open& open, Instruction& instruction, const Access& access, const Sum& offset) {
    AccessGroup& group = groups[open.group];
    const Instruction& first = *group.members[0].instruction;
    if (group.members.size() == maxMembers || first.getOpcode() != instruction.getOpcode() ||
        sizeOf(first) != sizeOf(instruction) || open.access.base != access.base ||
        open.access.extent != access.extent || open.access.object != access.object ||
        open.offset.terms.size() != offset.terms.size() ||
        divergence_.isUniform(open.access.offset) != divergence_.isUniform(access.offset))
      return false;

    AccessGroup::Member member{&instruction, static_cast<int64_t>(offset.constant - open.offset.constant)};
    const auto unmatched = [](const Sum& sum, const Sum& other) {
      return to_vector(make_filter_range(sum.terms, [&](const auto& term) { return !other.hasTerm(term); }));
    };
    const auto from = unmatched(open.offset, offset);
    const auto to = unmatched(offset, open.offset);
    CastInst* index = group.index;
    if (!from.empty() || !to.empty()) {
      if (from.size() != 1 || to.size() != 1 || from[0].second != to[0].second)
        return false;
      const auto step = indexStep(from[0].first, to[0].first);
      if (!step)
        return false;
      member.distance += static_cast<int64_t>(*step * from[0].second);
      if (!cannotWrap(*cast<CastInst>(from[0].first), *step)) {
        member.indexStep = *step;
        index = cast<CastInst>(from[0].first);
      }
    }
    if ((group.index && group.index != index) || member.distance > maxDistance ||
        member.distance < -maxDistance || !isWorthJoining(group, member, access))
      return false;

    if (index != group.index)
      group.indexScale = static_cast<int64_t>(from[0].second);
    group.index = index;
    group.members.push_back(member);
    return true;
  }

  bool isWorthJoining(const AccessGroup& group, const AccessGroup::Member& member,
                      const Access& access) const {
    if (divergence_.isUniform(access.offset))
      return access.isChecked() && isa<LoadInst>(member.instruction) && group.members.size() < maxMembers / 2;
    const Shape shape = divergence_.shapeOf(access.offset);
    const int64_t size = sizeOf(*member.instruction);
    const bool isDense = !shape.isVarying() && shape.leaderOf(3) == 0 && shape.relative(3) == 3 * size;
    const bool isSplat = !shape.isVarying() && shape.distinctBits() % 8 == 0;
    if (isDense || isSplat)
      return (access.isChecked() || shape.isGuarded()) && group.members.size() < maxDistantMembers;
    return any_of(group.members,
                  [&](const auto& other) { return std::abs(other.distance - member.distance) <= 8 * size; });
  }

  const Divergence& divergence_;
  SmallVector<Open, 4> open_;
};

} // namespace

std::vector<AccessGroup> groupAccesses(BasicBlock& block, const Divergence& divergence) {
  Grouper grouper(divergence);
  for (Instruction& instruction : block)
    grouper.visit(instruction);
  return std::move(grouper.groups);
}

} // namespace ingot::cpu
