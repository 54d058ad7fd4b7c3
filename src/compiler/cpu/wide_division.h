#pragma once

#include "compiler/cpu/lane_builder.h"

namespace ingot::cpu {

/// Integer division or remainder, for which no CPU has a vector instruction. `divisor` is a scalar or a
/// vector. It never traps, whatever inactive lanes hold.
llvm::Value* emitWideDivision(LaneBuilder& builder, llvm::Instruction::BinaryOps opcode,
                              llvm::Value* dividend, llvm::Value* divisor);

/// `1 / sqrt(x)` to at least 11 bits, for a scalar or a vector, without the divider where there is a way.
llvm::Value* estimateRsqrt(LaneBuilder& builder, llvm::Value* x);

} // namespace ingot::cpu
