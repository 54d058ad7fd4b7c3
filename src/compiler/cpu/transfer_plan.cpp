#include "compiler/cpu/transfer_plan.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <map>

namespace ingot::cpu {
namespace {

using Kind = TransferPlan::Kind;

/// The longest runs in which lanes step through memory by `stride`.
unsigned runLength(const Shape& shape, int64_t stride) {
  unsigned length = shape.width();
  const auto followsFirst = [&](unsigned lane) {
    const unsigned first = lane - lane % length;
    return shape.leaderOf(lane) == shape.leaderOf(first) &&
           shape.relative(lane) == shape.relative(first) + lane % length * stride;
  };
  while (!llvm::all_of(llvm::seq(shape.width()), followsFirst))
    length /= 2;
  return length;
}

TransferPlan planRuns(const TransferRequest& request, Kind kind, unsigned length) {
  TransferPlan plan{kind, length};
  for (const int64_t row : request.rows) {
    for (unsigned lane = 0; lane < request.shape.width(); lane += length)
      plan.windows.push_back({request.shape.leaderOf(lane), request.shape.relative(lane) + row});
  }
  return plan;
}

/// For each leader, the offsets that its class touches, each with its position in the windows.
using Places = std::map<unsigned, std::map<int64_t, int>>;

/// Covers the places greedily from below, and moves a class's last window back so that it ends with them.
std::optional<TransferPlan> planWindows(const TransferRequest& request, Places places, unsigned length) {
  const int64_t size = request.elementSize;
  TransferPlan plan{Kind::Shuffled, length};
  for (auto& [leader, positions] : places) {
    const int64_t lowest = positions.begin()->first;
    const int64_t highest = positions.rbegin()->first;
    for (const auto& [offset, position] : positions) {
      if (position >= 0)
        continue;
      const int64_t start = offset - std::max<int64_t>(0, length - 1 - (highest - offset) / size) * size;
      if (start < lowest)
        return std::nullopt;
      for (const unsigned element : llvm::seq(length)) {
        const auto covered = positions.find(start + element * size);
        const bool isHole = covered == positions.end() || covered->second >= 0;
        if (isHole && !request.allowsHoles)
          return std::nullopt;
        if (!isHole)
          covered->second = static_cast<int>(plan.windows.size() * length + element);
      }
      plan.windows.push_back({leader, start});
    }
  }
  const Shape& shape = request.shape;
  for (const int64_t row : request.rows) {
    for (const unsigned lane : llvm::seq(shape.width()))
      plan.picks.push_back(places[shape.leaderOf(lane)][shape.relative(lane) + row]);
  }
  return plan;
}

} // namespace

std::optional<TransferPlan> planTransfer(const TransferRequest& request) {
  const Shape& shape = request.shape;
  const unsigned width = shape.width();
  if (shape.spread().span() >> 40)
    return std::nullopt;

  const unsigned contiguous = runLength(shape, request.elementSize);
  if (contiguous >= 8)
    return planRuns(request, Kind::Contiguous, contiguous);
  if (const unsigned repeated = runLength(shape, 0); repeated >= 8 && !request.isStore)
    return planRuns(request, Kind::Repeated, repeated);

  Places places;
  for (const int64_t row : request.rows) {
    for (const unsigned lane : llvm::seq(width))
      places[shape.leaderOf(lane)][shape.relative(lane) + row] = -1;
  }
  // A window costs a transfer, and a register full of them some shuffles.
  const unsigned registerLength = std::min(width, request.registerBytes / request.elementSize);
  const auto cost = [&](const TransferPlan& plan) {
    return plan.windows.size() * (registerLength + 2 * plan.length);
  };
  std::optional<TransferPlan> best;
  for (unsigned length = registerLength; length; length /= 2) {
    auto plan = planWindows(request, places, length);
    if (plan && (!best || cost(*plan) < cost(*best)))
      best = std::move(plan);
  }
  return best->windows.size() * 2 <= request.rows.size() * width ? best : std::nullopt;
}

} // namespace ingot::cpu
