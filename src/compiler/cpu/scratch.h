// Threadgroup and private memory live in the worker's scratch memory.
//
// Private memory is interleaved, word by word, across the lanes of a SIMD-group, so that an array element
// with the same index in every lane is one vector:
//
//     %p = access(%array, %offset)           %word = (frame offset of %array + %offset) & ~3
//     load float, ptr %p              ──▶    load float, access(%frame, %word * width + %lane * 4)
#pragma once

#include "compiler/cpu/simdgroup.h"

namespace ingot::cpu {

/// Scratch memory begins and ends with this many unused bytes, so that the inactive lanes of a vector may
/// reach a little past any object in it.
inline constexpr uint64_t scratchMargin = 4096;

/// Turns every threadgroup variable and alloca into a place in scratch memory, and returns the bytes used.
/// `interleavesSimdgroups` says that one SIMD-group may run before another has finished.
uint64_t placeInScratch(llvm::Function& thread, const Geometry& geometry, bool interleavesSimdgroups);

} // namespace ingot::cpu
