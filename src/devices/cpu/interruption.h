#pragma once

#include <atomic>
#include <cstdint>

namespace ingot::cpu {

/// A flag that ingot::interrupt() raises, for as long as this object lives.
class InterruptFlag {
public:
  struct Node;

  InterruptFlag();
  InterruptFlag(const InterruptFlag&) = delete;
  ~InterruptFlag();

  std::atomic<uint32_t>& operator*() const { return flag_; }
  void lower() const { flag_.store(0, std::memory_order_relaxed); }

private:
  Node& node_;
  std::atomic<uint32_t>& flag_;
};

} // namespace ingot::cpu
