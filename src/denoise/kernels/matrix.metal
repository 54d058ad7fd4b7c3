// A 3 x 3 convolution of halves on SIMD-group matrices. A SIMD-group makes BLOCK outputs for ROWS rows of 8 pixels.
//
// The order of the channels in a product does not matter, so a lane reads its elements of several matrices with
// one wide load, and the host lays the weights out to match. A row that is loaded serves three rows of results.
//
// Results whose coordinates have the same parities see an upsampled source through the same 2 x 2 sums of
// weights. So there the four SIMD-groups of a threadgroup take one parity each, and need 4 products instead of 9.
//
// Defined by the host: CHANNELS, SECOND_CHANNELS, OUTPUTS (all padded), BLOCK, ROWS, UPSAMPLES, POOLS, HAS_RELU,
// and the type RESULT.
#include <metal_stdlib>
using namespace metal;

#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

// The channels of one pixel that four lanes move together, as a word for each matrix.
template <int channels> using Run = vec<uint, channels % 32 == 0 ? 4 : 2>;

using Pair = vec<RESULT, 2>;
struct alignas(Run<OUTPUTS>) Results {
  Pair at[sizeof(Run<OUTPUTS>) / 4];
};

using Sums = simdgroup_float8x8[ROWS][BLOCK / 8];

inline simdgroup_half8x8 matrixOf(uint word) {
  simdgroup_half8x8 matrix;
  matrix.thread_elements() = as_type<half2>(word);
  return matrix;
}

// `corner` is this lane's first pixel in the source, and `step` leads from one row of results to the next.
template <int channels, int taps, int step>
void accumulate(thread Sums& sums, const device uint4* weights, const device Run<channels>* source, int2 extent,
                int2 corner, uint quarter) {
  constexpr int depth = sizeof(Run<channels>) / 4;
  constexpr int runs = channels / (8 * depth);
  constexpr int height = step * (ROWS - 1) + taps;
  ROLLED for (int run = 0; run < runs; ++run) {
    ROLLED for (int dx = 0; dx < taps; ++dx) {
      Run<channels> pixels[height];
      UNROLLED for (int row = 0; row < height; ++row) {
        const int2 wanted = corner + int2(dx, row);
        const int2 nearest = clamp(wanted, int2(0), extent - 1);
        const Run<channels> loaded = source[(uint(nearest.y * extent.x + nearest.x) * runs + run) * 4 + quarter];
        pixels[row] = loaded & (all(wanted == nearest) ? ~0u : 0u);
      }
      UNROLLED for (int dy = 0; dy < taps; ++dy) {
        UNROLLED for (int k = 0; k < depth; k += 2) {
          UNROLLED for (int column = 0; column < BLOCK / 8; column += 2, weights += 32) {
            const uint4 words = *weights;
            UNROLLED for (int side = 0; side < 2; ++side) {
              UNROLLED for (int row = 0; row < ROWS; ++row) {
                thread simdgroup_float8x8& sum = sums[row][column + side];
                UNROLLED for (int i = 0; i < 2; ++i)
                  simdgroup_multiply_accumulate(sum, matrixOf(pixels[row * step + dy][k + i]),
                                                matrixOf(words[side * 2 + i]), sum);
              }
            }
          }
        }
      }
    }
  }
}

// `extent` is the size before pooling. `weights` is [block][parity][source][run][dx][dy][k][column][32 lanes].
kernel void convolve_matrices(device Results* result, const device Run<CHANNELS>* source,
                              const device Run<SECOND_CHANNELS>* second, const device uint4* weights,
                              const device float2* bias, constant int2& extent,
                              uint3 group [[threadgroup_position_in_grid]],
                              uint simdgroup [[simdgroup_index_in_threadgroup]],
                              uint lane [[thread_index_in_simdgroup]]) {
  // Where this lane's two elements lie in a matrix.
  const int pixel = (lane / 4 & 4) + lane / 2 % 4;
  const uint quarter = (lane / 4 & 2) + lane % 2;

  constexpr int width = sizeof(Run<OUTPUTS>) / 4;
  constexpr int step = UPSAMPLES ? 2 : 1;
  constexpr int firstWeights = CHANNELS * (UPSAMPLES ? 4 : 9) * BLOCK / 8;
  constexpr int allWeights = firstWeights + SECOND_CHANNELS * 9 * BLOCK / 8;
  const uint block = group.x;
  const int2 cell((UPSAMPLES ? group.y : group.y * 4 + simdgroup) * 8 + pixel, group.z * ROWS);
  const int2 parity = UPSAMPLES ? int2(simdgroup % 2, simdgroup / 2) : int2(0);
  const int2 position = cell * step + parity;
  weights += (UPSAMPLES ? block * 4 + simdgroup : block) * allWeights + pixel * 4 + quarter;

  Sums sums;
  UNROLLED for (int column = 0; column < BLOCK / 8; ++column) {
    const float2 start = bias[block * BLOCK / 2 + (column / width * 4 + quarter) * width + column % width];
    UNROLLED for (int row = 0; row < ROWS; ++row)
      sums[row][column].thread_elements() = start;
  }
  accumulate<CHANNELS, UPSAMPLES ? 2 : 3, 1>(sums, weights, source, extent / step, cell + parity - 1, quarter);
  if (SECOND_CHANNELS)
    accumulate<SECOND_CHANNELS, 3, step>(sums, weights + firstWeights, second, extent, position - 1, quarter);

  constexpr int shrink = POOLS ? 2 : 1;
  const int2 resultExtent = extent / shrink;
  UNROLLED for (int row = 0; row < ROWS; row += shrink) {
    const int2 target = (position + int2(0, row * step)) >> POOLS;
    UNROLLED for (int run = 0; run < BLOCK / 8 / width; ++run) {
      Results results;
      UNROLLED for (int i = 0; i < width; ++i) {
        float2 value = sums[row][run * width + i].thread_elements();
        if (POOLS) {
          value = max(value, sums[row + shrink - 1][run * width + i].thread_elements());
          value = max(value, simd_shuffle_xor(value, 2));
        }
        results.at[i] = HAS_RELU ? max(Pair(value), Pair(0)) : Pair(value);
      }
      const uint first = (uint(target.y * resultExtent.x + target.x) * (OUTPUTS / BLOCK) + block) * (BLOCK / 8 / width);
      if (all(target < resultExtent) && pixel % shrink == 0)
        result[(first + run) * 4 + quarter] = results;
    }
  }
}
