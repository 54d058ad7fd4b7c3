#include "compiler/random_kernels/reference.h"

#include <ucontext.h>

#include <algorithm>
#include <span>
#include <utility>

namespace ingot::test::host {
namespace {

constexpr size_t stackSize = 32 * 1024;

struct Fiber {
  enum class State { Ready, AtExchange, AtBarrier, Finished };

  Thread thread;
  ucontext_t context;
  State state = State::Ready;
  std::vector<uint32_t> place;
  uint32_t offered = 0;
  Exchange received;
};

using State = Fiber::State;

ucontext_t scheduler;
Fiber* current = nullptr;
const std::function<void(const Thread&)>* currentBody = nullptr;

void suspend(State state) {
  current->state = state;
  swapcontext(&current->context, &scheduler);
}

void runCurrent() {
  (*currentBody)(current->thread);
  suspend(State::Finished);
}

/// Serves the earliest exchange that lanes wait at. Returns false if there is none.
bool serveExchange(std::span<Fiber> lanes) {
  const Fiber* earliest = nullptr;
  for (const Fiber& lane : lanes)
    if (lane.state == State::AtExchange && (!earliest || lane.place < earliest->place))
      earliest = &lane;
  if (!earliest)
    return false;

  Exchange result{};
  for (const Fiber& lane : lanes)
    if (lane.state == State::AtExchange && lane.place == earliest->place) {
      result.activeLanes |= 1U << lane.thread.lane;
      result.values[lane.thread.lane] = lane.offered;
    }
  for (Fiber& lane : lanes)
    if (result.activeLanes >> lane.thread.lane & 1) {
      lane.received = result;
      lane.received.ownLane = lane.thread.lane;
      lane.state = State::Ready;
    }
  return true;
}

void runUntilBarrier(std::span<Fiber> lanes) {
  do {
    for (Fiber& lane : lanes)
      if (lane.state == State::Ready) {
        current = &lane;
        swapcontext(&scheduler, &lane.context);
      }
  } while (serveExchange(lanes));
}

void runThreadgroup(std::span<Fiber> fibers) {
  static std::vector<std::byte> stacks(maxThreadsPerThreadgroup * stackSize);
  for (Fiber& fiber : fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = &stacks[fiber.thread.index * stackSize], .ss_size = stackSize};
    makecontext(&fiber.context, runCurrent, 0);
  }
  for (bool anyWaits = true; std::exchange(anyWaits, false);) {
    for (size_t first = 0; first < fibers.size(); first += simdWidth)
      runUntilBarrier(fibers.subspan(first, std::min<size_t>(simdWidth, fibers.size() - first)));
    for (Fiber& fiber : fibers)
      if (fiber.state == State::AtBarrier) {
        fiber.state = State::Ready;
        anyWaits = true;
      }
  }
}

Triple narrow(Size size) {
  return {static_cast<uint32_t>(size.x), static_cast<uint32_t>(size.y), static_cast<uint32_t>(size.z)};
}

Size coordinates(uint64_t index, Size extent) {
  return {index % extent.x, index / extent.x % extent.y, index / extent.x / extent.y};
}

} // namespace

void dispatch(Size threads, Size threadgroup, const std::function<void(const Thread&)>& body) {
  currentBody = &body;
  Size groups;
  for (size_t axis = 0; axis < 3; ++axis)
    groups[axis] = (threads[axis] + threadgroup[axis] - 1) / threadgroup[axis];

  for (uint64_t number = 0; number < groups.count(); ++number) {
    const Size group = coordinates(number, groups);
    Size size;
    for (size_t axis = 0; axis < 3; ++axis)
      size[axis] = std::min(threadgroup[axis], threads[axis] - group[axis] * threadgroup[axis]);

    std::vector<Fiber> fibers(size.count());
    for (uint32_t index = 0; index < fibers.size(); ++index) {
      const Size local = coordinates(index, size);
      Size position;
      for (size_t axis = 0; axis < 3; ++axis)
        position[axis] = group[axis] * threadgroup[axis] + local[axis];
      fibers[index].thread = {narrow(threads), narrow(position), narrow(group), narrow(local), narrow(size),
                              index,           index % simdWidth};
    }
    runThreadgroup(fibers);
  }
}

void waitForThreadgroup() {
  suspend(State::AtBarrier);
}

void arriveAt(std::vector<uint32_t> place) {
  current->place = std::move(place);
}

Exchange exchange(uint32_t value) {
  current->offered = value;
  suspend(State::AtExchange);
  return current->received;
}

} // namespace ingot::test::host
