// A 3 x 3 convolution by Winograd's F(4x4, 3x3) (Lavin and Gray, 2015): a tile of 4 x 4 results takes 36 products
// for each pair of channels instead of 144. In an upsampled source, 11 of the 36 transformed values are zero.
//
// A threadgroup is one SIMD-group with a channel in each lane. It takes TILES tiles at a time, transforms
// them into its part of the workspace, and then makes 32 outputs at a time with the sums in registers.
//
// Defined by the host: TILES, UPSAMPLES and POOLS.
#include <metal_stdlib>
using namespace metal;

#define UNROLLED _Pragma("clang loop unroll(full)")
#define ROLLED _Pragma("clang loop unroll(disable)")

struct Sizes {
  // Before pooling.
  int height, width;
  int channels, secondChannels, outputs;
  int hasRelu;
  // In floats, for each threadgroup.
  long workspace;
};

constant constexpr long lanes = 32;
// The workspace is made of blocks of [36 points][TILES][32 channels].
constant constexpr long pointStride = TILES * lanes;
constant constexpr long blockSize = 36 * pointStride;

inline int padded(int channels) { return (channels + 15) & ~15; }
inline int blocksOf(int channels) { return (channels + 31) / 32; }
inline bool vanishesWhenUpsampled(int point) { return point / 6 == 2 || point % 6 == 2; }

struct Six {
  float at[6];
};

inline Six transformInput(Six d) {
  const float even4 = fma(-4.0f, d.at[2], d.at[4]), odd4 = fma(-4.0f, d.at[1], d.at[3]);
  const float even1 = d.at[4] - d.at[2], odd1 = d.at[3] - d.at[1];
  return {{fma(4.0f, d.at[0], fma(-5.0f, d.at[2], d.at[4])), even4 + odd4, even4 - odd4, fma(2.0f, odd1, even1),
           fma(-2.0f, odd1, even1), fma(4.0f, d.at[1], fma(-5.0f, d.at[3], d.at[5]))}};
}

inline float4 transformOutput(Six m) {
  const float sum1 = m.at[1] + m.at[2], difference1 = m.at[1] - m.at[2];
  const float sum2 = m.at[3] + m.at[4], difference2 = m.at[3] - m.at[4];
  return float4(m.at[0] + sum1 + sum2, fma(2.0f, difference2, difference1), fma(4.0f, sum2, sum1),
                fma(8.0f, difference2, difference1) + m.at[5]);
}

// Transforms the pixels around one tile, for all channels of a source.
template <bool upsamples>
void transformTile(device float* blocks, device float* patch, const device float* source, int channels,
                   int2 extent, int2 tile, long lane) {
  constexpr int side = upsamples ? 4 : 6;
  const int2 corner = tile * (side - 2) - 1;
  const bool isInside = all(corner >= 0) && all(corner + side <= extent);
  const long pitch = padded(channels);
  ROLLED for (long first = 0; first < channels; first += lanes, blocks += blockSize) {
    const device float* pixels = source + (long(corner.y) * extent.x + corner.x) * pitch + first;
    long2 step(pitch, pitch * extent.x);
    // With half a block left, the upper lanes read on into the next pixel, and nothing uses what they make. The
    // last pixel has no next, so its tile is copied into a patch with zeros around it, as those at the border are.
    const bool isLast = first + lanes > pitch && all(corner + side == extent);
    if (!isInside || isLast) {
      ROLLED for (int pixel = 0; pixel < side * side; ++pixel) {
        const int2 offset(pixel % side, pixel / side);
        float value = 0;
        if (all(corner + offset >= 0) && all(corner + offset < extent) && first + lane < pitch)
          value = pixels[offset.y * step.y + offset.x * step.x + lane];
        patch[pixel * lanes + lane] = value;
      }
      pixels = patch;
      step = long2(lanes, side * lanes);
    }

    Six columns[6];
    UNROLLED for (int x = 0; x < 6; ++x) {
      Six column;
      UNROLLED for (int y = 0; y < 6; ++y)
        column.at[y] = pixels[(upsamples ? (y + 1) / 2 : y) * step.y + (upsamples ? (x + 1) / 2 : x) * step.x + lane];
      columns[x] = transformInput(column);
    }
    UNROLLED for (int y = 0; y < 6; ++y) {
      Six row;
      UNROLLED for (int x = 0; x < 6; ++x)
        row.at[x] = columns[x].at[y];
      row = transformInput(row);
      UNROLLED for (int x = 0; x < 6; ++x)
        if (!upsamples || !vanishesWhenUpsampled(y * 6 + x))
          blocks[(y * 6 + x) * pointStride + lane] = row.at[x];
    }
  }
}

// Turns one tile's sums into pixels.
inline void finishTile(device float* result, const device float* sums, float bias, constant Sizes& sizes,
                       int2 tile, long lane) {
  float4 columns[6];
  UNROLLED for (int x = 0; x < 6; ++x) {
    Six column;
    UNROLLED for (int y = 0; y < 6; ++y)
      column.at[y] = sums[(y * 6 + x) * pointStride + lane];
    columns[x] = transformOutput(column);
  }
  float4 rows[4];
  UNROLLED for (int y = 0; y < 4; ++y)
    rows[y] = transformOutput({{columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]}});

  constexpr int side = POOLS ? 2 : 4;
  const auto larger = [](float a, float b) { return a < b ? b : a; };
  const int2 extent = int2(sizes.width, sizes.height) / (4 / side);
  const int2 corner = tile * side;
  const long pitch = padded(sizes.outputs);
  const float least = sizes.hasRelu ? 0 : -INFINITY;
  result += (long(corner.y) * extent.x + corner.x) * pitch;
  UNROLLED for (int y = 0; y < side; ++y) {
    UNROLLED for (int x = 0; x < side; ++x) {
#if POOLS
      const float value = larger(larger(rows[2 * y][2 * x], rows[2 * y][2 * x + 1]),
                                 larger(rows[2 * y + 1][2 * x], rows[2 * y + 1][2 * x + 1]));
#else
      const float value = rows[y][x];
#endif
      if (corner.y + y < extent.y && corner.x + x < extent.x)
        result[(long(y) * extent.x + x) * pitch + lane] = larger(value + bias, least);
    }
  }
}

// `weights` is [output block][point][channel][32 outputs], without the channels that vanish at a point.
kernel void convolve_winograd(device float* result, const device float* source, const device float* second,
                              const device float* weights, const device float* bias, device float* workspace,
                              constant Sizes& sizes, uint lane [[thread_index_in_simdgroup]],
                              uint group [[threadgroup_position_in_grid]], uint groups [[threadgroups_per_grid]]) {
  device float* const sums = workspace + group * sizes.workspace;
  device float* const inputs = sums + blockSize;
  const int firstBlocks = blocksOf(sizes.channels);
  const int allBlocks = firstBlocks + blocksOf(sizes.secondChannels);
  const int2 extent(sizes.width, sizes.height);
  const int across = (sizes.width + 3) / 4;
  const int tileCount = across * ((sizes.height + 3) / 4);
  const long batches = (tileCount + TILES - 1) / TILES;

  ROLLED for (int batch = batches * group / groups; batch < batches * (group + 1) / groups; ++batch) {
    // The last batch repeats the last tile.
    const auto tileAt = [&](int index) {
      const int tile = min(batch * TILES + index, tileCount - 1);
      return int2(tile % across, tile / across);
    };
    ROLLED for (int index = 0; index < TILES; ++index) {
      device float* const blocks = inputs + index * lanes;
      if (UPSAMPLES)
        transformTile<true>(blocks, sums, source, sizes.channels, extent / 2, tileAt(index), lane);
      ROLLED for (int which = UPSAMPLES; which < 2; ++which)
        transformTile<false>(blocks + which * firstBlocks * blockSize, sums, which ? second : source,
                             which ? sizes.secondChannels : sizes.channels, extent, tileAt(index), lane);
    }
    simdgroup_barrier(mem_flags::mem_device);

    const device float* weight = weights;
    ROLLED for (long output = 0; output < sizes.outputs; output += lanes) {
      ROLLED for (int point = 0; point < 36; ++point) {
        float totals[TILES] = {};
        ROLLED for (int block = UPSAMPLES && vanishesWhenUpsampled(point) ? firstBlocks : 0; block < allBlocks; ++block) {
          const device float* input = inputs + block * blockSize + point * pointStride;
          const long count = min(32, block < firstBlocks ? sizes.channels - block * 32
                                                         : sizes.secondChannels - (block - firstBlocks) * 32);
          ROLLED for (long channel = 0; channel < count; ++channel, weight += lanes) {
            UNROLLED for (int index = 0; index < TILES; ++index)
              totals[index] = fma(weight[lane], input[index * lanes + channel], totals[index]);
          }
        }
        UNROLLED for (int index = 0; index < TILES; ++index)
          sums[point * pointStride + index * lanes + lane] = totals[index];
      }
      if (output + lane < padded(sizes.outputs))
        ROLLED for (int index = 0; index < TILES; ++index)
          finishTile(result + output, sums + index * lanes, bias[output + lane], sizes, tileAt(index), lane);
    }
    simdgroup_barrier(mem_flags::mem_device);
  }
}
