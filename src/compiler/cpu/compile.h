#pragma once

#include "core/program.h"

#include <ingot/options.h>

namespace ingot::cpu {

/// An instruction set, in LLVM's words.
struct Target {
  std::string triple;
  std::string processor;
  std::string features;

  bool operator==(const Target&) const = default;
};

/// This machine, or the lesser instruction set that INGOT_CPU names (an LLVM processor such as x86-64-v3).
const Target& hostTarget();

/// The entry point follows core/cpu_entry.h.
MachineCode compile(const PortableKernel& kernel, const Variant& variant, const CompileOptions& options,
                    const Target& target);

enum class Listing { VectorIR, Assembly };

/// What compile() generates, as text.
std::string list(const PortableKernel& kernel, const Variant& variant, const CompileOptions& options,
                 const Target& target, Listing listing);

} // namespace ingot::cpu
