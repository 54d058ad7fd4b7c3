#include "devices/cpu/sanitizer/barriers.h"

#include <fmt/format.h>

#include <bit>

namespace ingot::cpu {

void BarrierChecker::beginThreadgroup() {
  open_.reset();
  thinned_.clear();
  visits_.clear();
}

void BarrierChecker::arrive(uint32_t site, uint32_t mask, const LaneValues* operands) {
  const unsigned lane = std::countr_zero(mask);
  const uint32_t thread = operands[0][lane], simdgroup = thread / simdWidth;
  if (!open_)
    open_ = Barrier{.site = site, .firstThread = thread, .flags = ~0U, .present = {}};
  if (site != open_->site)
    report(open_->site, open_->firstThread, thread);
  open_->flags &= operands[1][lane];
  open_->present[simdgroup] |= mask;

  // A thread that was absent before has evidently not returned.
  for (Barrier& earlier : thinned_)
    if (const uint32_t skipped = mask & ~earlier.present[simdgroup]) {
      report(earlier.site, earlier.firstThread, simdgroup * simdWidth + std::countr_zero(skipped));
      thinned_.clear();
      break;
    }
}

void BarrierChecker::depart(uint32_t simdgroup) {
  if (!open_ || !open_->present[simdgroup])
    return;
  ordering_.passThreadgroupBarrier(open_->flags);
  if (thinned_.empty() || thinned_.back().present != open_->present)
    thinned_.push_back(*open_);
  open_.reset();
}

void BarrierChecker::join(uint32_t site, uint32_t mask, const LaneValues* operands) {
  uint64_t key = 0;
  const Visit* first = nullptr;
  if (operands[2].isUniform() && operands[3].isUniform())
    mask &= -mask;
  for (; mask; mask &= mask - 1) {
    const unsigned lane = std::countr_zero(mask);
    const Visit visit{static_cast<uint32_t>(operands[0][lane]), operands[3][lane]};
    if (const uint64_t itsKey = operands[1][lane] << 32 | operands[2][lane]; !first || itsKey != key) {
      key = itsKey;
      first = &visits_.try_emplace(key, visit).first->second;
    }
    if (visit.passes > first->passes)
      report(site, visit.thread, first->thread);
    else if (visit.passes < first->passes)
      report(site, first->thread, visit.thread);
  }
}

void BarrierChecker::report(uint32_t site, uint32_t presentThread, uint32_t absentThread) {
  findings_.add(Findings::Kind::DivergentBarrier, site, site, [&] {
    return fmt::format("divergent barrier at {}\n    reached by {}\n    skipped by {}",
                       tables_.sites[site].location,
                       findings_.nameOf({ordering_.threadgroup(), presentThread}),
                       findings_.nameOf({ordering_.threadgroup(), absentThread}));
  });
}

} // namespace ingot::cpu
