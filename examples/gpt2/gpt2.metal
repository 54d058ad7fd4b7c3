// GPT-2's kernels. The matrix products between them are metalSgemmBatched.
#include <metal_stdlib>
using namespace metal;

// A thread for each channel of each token.
kernel void embed(device float* x, device const int* tokens, device const float* tokenTable,
                  device const float* positionTable, uint2 at [[thread_position_in_grid]],
                  uint2 size [[threads_per_grid]]) {
  x[at.y * size.x + at.x] = tokenTable[tokens[at.y] * size.x + at.x] + positionTable[at.y * size.x + at.x];
}

kernel void add_bias(device float* x, device const float* bias, uint2 at [[thread_position_in_grid]],
                     uint2 size [[threads_per_grid]]) {
  x[at.y * size.x + at.x] += bias[at.x];
}

kernel void add_bias_gelu(device float* x, device const float* bias, uint2 at [[thread_position_in_grid]],
                          uint2 size [[threads_per_grid]]) {
  const float value = x[at.y * size.x + at.x] + bias[at.x];
  const float inner = sqrt(2 / M_PI_F) * (value + 0.044715f * value * value * value);
  x[at.y * size.x + at.x] = 0.5f * value * (1 + precise::tanh(inner));
}

// A SIMD-group for each token.
kernel void layer_norm(device float* out, device const float* x, device const float* weight,
                       device const float* bias, constant int& channels,
                       uint token [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]]) {
  x += token * channels;
  out += token * channels;
  float sum = 0, squares = 0;
  for (int i = lane; i < channels; i += 32)
    sum += x[i];
  const float mean = simd_sum(sum) / channels;
  for (int i = lane; i < channels; i += 32)
    squares += (x[i] - mean) * (x[i] - mean);
  const float scale = rsqrt(simd_sum(squares) / channels + 1e-5f);
  for (int i = lane; i < channels; i += 32)
    out[i] = (x[i] - mean) * scale * weight[i] + bias[i];
}

struct AttentionShape {
  int channels;
  int firstPosition;
};

// A SIMD-group for each head of each new token; a lane has two of the head's 64 channels. `history` holds the
// query, key and value of every position so far. The softmax is kept up to date in a single pass.
kernel void attention(device float* out, device const float* history, constant AttentionShape& shape,
                      uint2 group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]]) {
  const int channel = group.x * 64 + lane, position = shape.firstPosition + group.y;
  const auto part = [&](int at, int which) {
    device const float* first = history + (3 * at + which) * shape.channels + channel;
    return float2(first[0], first[32]);
  };
  const float2 query = part(position, 0) / sqrt(64.0f);
  float largest = -INFINITY, total = 0;
  float2 sum = 0;
  for (int earlier = 0; earlier <= position; ++earlier) {
    const float score = simd_sum(dot(query, part(earlier, 1)));
    const float newLargest = max(largest, score);
    const float kept = exp(largest - newLargest), weight = exp(score - newLargest);
    sum = sum * kept + weight * part(earlier, 2);
    total = total * kept + weight;
    largest = newLargest;
  }
  out[group.y * shape.channels + channel] = sum.x / total;
  out[group.y * shape.channels + channel + 32] = sum.y / total;
}
