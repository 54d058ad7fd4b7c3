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

  Entry entry() const { return entry_; }

private:
  struct State;
  std::unique_ptr<State> state_;
  Entry entry_ = nullptr;
};

} // namespace ingot::cpu
