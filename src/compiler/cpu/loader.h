#pragma once

#include "core/cpu_entry.h"
#include "core/program.h"

#include <memory>

namespace ingot::cpu {

/// Machine code mapped into this process, for as long as this object lives.
class LoadedCode {
public:
  explicit LoadedCode(const MachineCode& code);
  ~LoadedCode();

  /// What Worker::scratch must hold.
  uint64_t scratchSize() const { return variablesSize_ + ownStackSize_; }

  /// See Entry.
  void run(const std::byte* launchBlock, Worker* worker, uint64_t first, uint64_t last) const {
    ownStackSize_ ? runOnOwnStack(launchBlock, worker, first, last)
                  : entry_(launchBlock, worker, first, last);
  }

private:
  void runOnOwnStack(const std::byte* launchBlock, Worker* worker, uint64_t first, uint64_t last) const;

  struct State;
  std::unique_ptr<State> state_;
  Entry entry_ = nullptr;
  uint64_t variablesSize_;
  /// Follows the variables in scratch memory, if the code might overflow its caller's stack.
  uint64_t ownStackSize_ = 0;
};

} // namespace ingot::cpu
