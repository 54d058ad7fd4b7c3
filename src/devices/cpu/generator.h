#pragma once

#include "compiler/cpu/loader.h"
#include "devices/portable/generator.h"

namespace ingot::cpu {

struct Executable final : portable::Executable {
  explicit Executable(const MachineCode& machineCode)
      : code(machineCode), sums(machineCode.sums), sanitizerTables(machineCode.sanitizerTables) {}

  const LoadedCode code;
  const std::vector<SummedArgument> sums;
  const SanitizerTables sanitizerTables;
  /// What a thread of the grid cost one core in the last launch; negative before the first.
  std::atomic<float> secondsPerThread = -1;
  /// Of the launches so far that had too few threadgroups for all cores.
  std::atomic<float> secondsUnbalanced = 0;
};

/// Loads cpu::Executables.
const portable::CodeGenerator& codeGenerator();

} // namespace ingot::cpu
