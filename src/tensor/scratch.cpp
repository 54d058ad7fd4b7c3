#include "tensor/scratch.h"

#include "core/arithmetic.h"
#include "runtime/access.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace ingot::tensor {

Placement placeByLifetime(std::span<const Lifetime> lifetimes) {
  // The largest first, each in the lowest gap that fits.
  std::vector<size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t index) { return lifetimes[index].size; });

  Placement placement{std::vector<uint64_t>(lifetimes.size())};
  std::multimap<uint64_t, const Lifetime*> placed;
  for (const size_t index : order) {
    const Lifetime& lifetime = lifetimes[index];
    if (lifetime.first > lifetime.last)
      continue;
    uint64_t offset = 0;
    for (const auto& [start, other] : placed) {
      if (start >= offset + lifetime.size)
        break;
      if (other->first <= lifetime.last && lifetime.first <= other->last)
        offset = std::max(offset, roundUp(start + other->size, Heap::alignment));
    }
    placed.emplace(offset, &lifetime);
    placement.offsets[index] = offset;
    placement.size = std::max(placement.size, offset + lifetime.size);
  }
  return placement;
}

void Scratch::lend(const Stream& stream, uint64_t size,
                   const std::function<void(const Buffer&)>& queue) const {
  using runtime::Access;
  std::unique_lock lock(mutex_);
  const Loan loan = std::exchange(last_, {});
  lock.unlock();

  auto memory = loan.memory.lock();
  const Buffer heap = memory && memory->size >= size && loan.stream.lock() == Access::of(stream)
                          ? Access::handle(std::move(memory), size)
                          : Buffer::uninitialized(stream.device(), size, Storage::Private);
  queue(heap);
  lock.lock();
  last_ = {Access::of(stream), Access::of(heap)};
}

} // namespace ingot::tensor
