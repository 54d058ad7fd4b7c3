// All that a device must implement beyond plain LLVM IR. The rest of the library is written over these and
// over Clang's built-ins.
#pragma once

extern "C" {

// Where a thread is. `axis` is a constant from 0 to 2. Every other position attribute derives from these.
[[gnu::const]] unsigned __ingot_thread_index(); // in its threadgroup; lanes are consecutive indices
[[gnu::const]] unsigned __ingot_thread_position(unsigned axis); // in its threadgroup
[[gnu::const]] unsigned __ingot_threadgroup_position(unsigned axis);
[[gnu::const]] unsigned __ingot_threadgroup_size(unsigned axis); // smaller at the grid's edge
[[gnu::const]] unsigned __ingot_grid_position(unsigned axis);

// The launch.
[[gnu::const]] unsigned __ingot_dispatch_threadgroup_size(unsigned axis);
[[gnu::const]] unsigned __ingot_grid_threads(unsigned axis);
[[gnu::const]] unsigned __ingot_grid_threadgroups(unsigned axis);

// `flags` holds the bits of metal::mem_flags.
void __ingot_threadgroup_barrier(unsigned flags);
void __ingot_simdgroup_barrier(unsigned flags);

// SIMD-group operations. The lanes that control flow brings to the call take part.
unsigned __ingot_simd_ballot(bool predicate);
// `lane` is below 32. The value of an inactive lane is unspecified.
unsigned __ingot_simd_shuffle(unsigned value, unsigned lane);
// `operation` is a constant __ingot_reduction; `cluster` is 32, or 4 to work within quads.
unsigned __ingot_simd_reduce(unsigned value, unsigned operation, unsigned cluster);
// The same over the active lanes below this one, giving the identity where there are none.
unsigned __ingot_simd_scan(unsigned value, unsigned operation, unsigned cluster);

// One lane's two elements of `a * b + c` on 8x8 matrices, as the bits of two floats, the first in the low
// half. Narrower elements are widened to float by the caller, which a device may undo.
unsigned long __ingot_simd_matrix_multiply(float a0, float a1, float b0, float b1, float c0, float c1);

// Where os_log writes. It becomes the kernel's last argument.
[[gnu::const]] device unsigned long* __ingot_log_buffer();

// Tells the sanitizer whether fast::tanh would give NaN on an Apple GPU. Otherwise it does nothing.
void __ingot_note_tanh_overflow(bool overflows);

// Whether the approximations below exist; a constant for each device. They have the accuracy of NVIDIA's
// `.approx.ftz` instructions. Only the one for rsqrt is on every device, with at least 11 bits.
[[gnu::const]] bool __ingot_has_approximations();
[[gnu::const]] float __ingot_approximate_exp2(float x);
[[gnu::const]] float __ingot_approximate_log2(float x);
[[gnu::const]] float __ingot_approximate_sin(float x);
[[gnu::const]] float __ingot_approximate_cos(float x);
[[gnu::const]] float __ingot_approximate_rsqrt(float x);
[[gnu::const]] float __ingot_approximate_reciprocal(float x);
}

// The float operations take and give the bits of a float; their min and max ignore NaN.
enum __ingot_reduction : unsigned {
  __ingot_add,
  __ingot_multiply,
  __ingot_signed_min,
  __ingot_signed_max,
  __ingot_unsigned_min,
  __ingot_unsigned_max,
  __ingot_and,
  __ingot_or,
  __ingot_xor,
  __ingot_float_add,
  __ingot_float_multiply,
  __ingot_float_min,
  __ingot_float_max,
};
