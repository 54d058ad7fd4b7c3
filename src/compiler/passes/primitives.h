// The functions of stdlib/ingot/primitives.h, and the few that the passes add, as the compiler sees them.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace llvm {
class CallInst;
class IRBuilderBase;
class Module;
class Value;
} // namespace llvm

namespace ingot::passes {

enum AddressSpace : unsigned { threadSpace = 0, deviceSpace = 1, threadgroupSpace = 3, constantSpace = 4 };

enum class Primitive {
  ThreadIndex,
  /// In the specialised form, only if the variant is ragged or takes any size.
  ThreadPosition,
  ThreadgroupPosition,
  /// In the specialised form, only for a ragged axis or a variant that takes any size.
  ThreadgroupSize,
  GridPosition,
  ThreadgroupBarrier,
  SimdgroupBarrier,
  SimdBallot,
  SimdShuffle,
  SimdReduce,
  SimdScan,
  SimdMatrixMultiply,
  ApproximateExp2,
  ApproximateLog2,
  ApproximateSin,
  ApproximateCos,
  ApproximateRsqrt,
  ApproximateReciprocal,

  // Specialisation removes these.
  DispatchThreadgroupSize,
  GridThreads,
  GridThreadgroups,
  HasApproximations,
  TanhOverflow,
  /// `i8 ()`: for the sanitizer, a byte of a private variable before it is written.
  Unwritten,

  // Specialisation adds these.
  /// `ptr (ptr base, i64 offset, i64 extent, i32 object)`; see access.h.
  Access,
  /// `ptr addrspace(3) ()`: the start of the memory of the ThreadgroupMemory arguments, aligned to 16.
  ThreadgroupMemory,
  /// `void (i32 id, ...)`: calls cpu::Worker::hook with up to 8 integers or pointers.
  Hook,
};

/// The operation of SimdReduce and SimdScan: `__ingot_reduction`.
enum class Reduction : unsigned {
  Add,
  Multiply,
  SignedMin,
  SignedMax,
  UnsignedMin,
  UnsignedMax,
  And,
  Or,
  Xor,
  FloatAdd,
  FloatMultiply,
  FloatMin,
  FloatMax,
};

/// The primitive that `value` calls or declares.
std::optional<Primitive> primitiveOf(const llvm::Value& value);

/// Whether it matters which threads reach a call together: barriers, SIMD-group operations and hooks.
bool isCollective(Primitive primitive);

bool takesAxis(Primitive primitive);

/// The value of an argument that is a constant: an axis, a Reduction, a cluster size or a hook's id.
unsigned constantArgument(const llvm::CallInst& call, unsigned index);

llvm::CallInst* emitPrimitive(llvm::IRBuilderBase& builder, Primitive primitive,
                              llvm::ArrayRef<llvm::Value*> arguments = {});

llvm::CallInst* emitUnwritten(llvm::IRBuilderBase& builder, llvm::StringRef variable);

/// Gives the module's declarations of primitives the attributes that tell LLVM what it may do with calls.
void describePrimitives(llvm::Module& module);

} // namespace ingot::passes
