// Runs a kernel as plain scalar C++, one thread at a time.
#pragma once

#include <ingot/size.h>

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace ingot::test::host {

struct Triple {
  uint32_t x, y, z;
};

struct Thread {
  Triple grid, position, group, local, size;
  uint32_t index, lane;
};

/// Calls `body` for each thread, as dispatchThreads does. Each has a stack of its own, so that it can wait.
void dispatch(Size threads, Size threadgroup, const std::function<void(const Thread&)>& body);

void waitForThreadgroup();

/// Says where the calling thread is: the number and the iteration of each enclosing loop, then the number of
/// the statement. Lanes go on in the order of these lists, and those with equal lists go together.
void arriveAt(std::vector<uint32_t> place);

struct Exchange {
  uint32_t activeLanes;
  uint32_t ownLane;
  std::array<uint32_t, simdWidth> values;
};

/// Shares a value with the lanes that come to the same place.
Exchange exchange(uint32_t value);

} // namespace ingot::test::host
