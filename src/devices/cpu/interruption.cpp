// A signal handler may take no lock, so the flags form a list that only grows, and are reused.
#include "devices/cpu/interruption.h"

#include <ingot/stream.h>

namespace ingot {
namespace cpu {

/// On a cache line of its own, since running kernels poll it.
struct alignas(64) InterruptFlag::Node {
  std::atomic<uint32_t> flag = 0;
  std::atomic<bool> isTaken = true;
  Node* older = nullptr;
};

namespace {

std::atomic<InterruptFlag::Node*> newest = nullptr;

InterruptFlag::Node& takeNode() {
  for (InterruptFlag::Node* node = newest; node; node = node->older)
    if (!node->isTaken && !node->isTaken.exchange(true))
      return *node;
  auto* node = new InterruptFlag::Node{.older = newest};
  while (!newest.compare_exchange_weak(node->older, node)) {
  }
  return *node;
}

} // namespace

InterruptFlag::InterruptFlag() : node_(takeNode()), flag_(node_.flag) {}

InterruptFlag::~InterruptFlag() {
  node_.isTaken = false;
}

} // namespace cpu

void interrupt() noexcept {
  for (cpu::InterruptFlag::Node* node = cpu::newest; node; node = node->older)
    node->flag = 1;
}

} // namespace ingot
