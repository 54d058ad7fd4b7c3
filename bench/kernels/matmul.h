// A product of SIMD-group matrices, staged through threadgroup memory and summed in float. A threadgroup
// makes TILE x TILE results, of which n is a multiple, and each of its SIMD-groups 32 x TILE/2.
#include "common.h"

kernel void matmul(device float* c [[buffer(0)]], device const ELEMENT* a [[buffer(1)]],
                   device const ELEMENT* b [[buffer(2)]], constant INDEX& n [[buffer(3)]],
                   uint2 group [[threadgroup_position_in_grid]],
                   uint threadIndex [[thread_index_in_threadgroup]],
                   uint simdgroup [[simdgroup_index_in_threadgroup]]) {
  using Four = vec<ELEMENT, 4>;
  constexpr INDEX depth = 32, threads = 2 * TILE, rows = 4, columns = TILE / 16;
  constexpr INDEX padding = 16 / sizeof(ELEMENT), aStride = depth + padding, bStride = TILE + padding;
  threadgroup Four aStorage[TILE * aStride / 4];
  threadgroup Four bStorage[depth * bStride / 4];
  threadgroup const ELEMENT* aTile = (threadgroup const ELEMENT*)aStorage;
  threadgroup const ELEMENT* bTile = (threadgroup const ELEMENT*)bStorage;

  INDEX top = group.y * TILE, left = group.x * TILE;
  INDEX row = simdgroup / 2 * 32, column = simdgroup % 2 * (TILE / 2);
  simdgroup_float8x8 sums[rows][columns];
  for (INDEX i = 0; i < rows; ++i)
    for (INDEX j = 0; j < columns; ++j)
      sums[i][j] = make_filled_simdgroup_matrix<float, 8, 8>(0.0f);

  // With FETCH_AHEAD a round fetches the next round's tiles before it multiplies, which hides their latency.
  constexpr INDEX passes = TILE * depth / (4 * threads);
  Four aNext[passes], bNext[passes];
  auto fetch = [&](INDEX start) {
    for (INDEX pass = 0; pass < passes; ++pass) {
      INDEX i = 4 * (pass * threads + INDEX(threadIndex));
      aNext[pass] = *(device const Four*)(a + ((top + i / depth) * n + start + i % depth));
      bNext[pass] = *(device const Four*)(b + ((start + i / TILE) * n + left + i % TILE));
    }
  };
  if (FETCH_AHEAD)
    fetch(0);
  for (INDEX start = 0; start < n; start += depth) {
    if (!FETCH_AHEAD)
      fetch(start);
    for (INDEX pass = 0; pass < passes; ++pass) {
      INDEX i = 4 * (pass * threads + INDEX(threadIndex));
      aStorage[(i / depth * aStride + i % depth) / 4] = aNext[pass];
      bStorage[(i / TILE * bStride + i % TILE) / 4] = bNext[pass];
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (FETCH_AHEAD && start + depth < n)
      fetch(start + depth);
    for (INDEX k = 0; k < depth; k += 8) {
      simdgroup_matrix<ELEMENT, 8, 8> aParts[rows], bParts[columns];
      for (INDEX i = 0; i < rows; ++i)
        simdgroup_load(aParts[i], aTile + (row + 8 * i) * aStride + k, aStride);
      for (INDEX j = 0; j < columns; ++j)
        simdgroup_load(bParts[j], bTile + k * bStride + column + 8 * j, bStride);
      for (INDEX i = 0; i < rows; ++i)
        for (INDEX j = 0; j < columns; ++j)
          simdgroup_multiply_accumulate(sums[i][j], aParts[i], bParts[j], sums[i][j]);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
  }

  for (INDEX i = 0; i < rows; ++i)
    for (INDEX j = 0; j < columns; ++j)
      simdgroup_store(sums[i][j], c + (top + row + 8 * i) * n + left + column + 8 * j, n);
}
