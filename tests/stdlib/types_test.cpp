// Vectors, matrices and the functions that are particular to them.
#include "stdlib/evaluate.h"
#include "support/device_test.h"

#include <gmock/gmock.h>

namespace ingot::test {
namespace {

INGOT_DEVICE_SUITE(Types);

TEST_P(Types, HaveApplesSizesAndAlignments) {
  expectValues(device, "",
               {{"layout<bool3>()", {4, 4}},
                {"layout<half3>()", {8, 8}},
                {"layout<float3>()", {16, 16}},
                {"layout<long4>()", {32, 32}},
                {"layout<packed_char3>()", {3, 1}},
                {"layout<packed_float3>()", {12, 4}},
                {"layout<half3x2>()", {12, 4}},
                {"layout<float2x3>()", {32, 16}},
                {"layout<atomic_bool>()", {1, 1}},
                {"layout<array<float3, 2>>()", {32, 16}}},
               "template <typename T> int2 layout() { return int2(sizeof(T), alignof(T)); }");
}

TEST_P(Types, VectorsAreMadeOfScalarsAndShorterVectors) {
  expectValues(device, "uint4 shortList = {1, 2, 3}; float3 splat = v.y; float2 zeros = {};",
               {{"float4(v.zw, v.xy)", {3, 4, 1, 2}},
                {"float4(9, v.xy, 8)", {9, 1, 2, 8}},
                {"float4(9, v.xyz)", {9, 1, 2, 3}},
                {"float3(v.wx, 7)", {4, 1, 7}},
                {"shortList", {1, 2, 3, 0}},
                {"splat", {2, 2, 2}},
                {"zeros", {0, 0}}});
}

TEST_P(Types, SwizzlesReadAndWriteInEveryAddressSpace) {
  expectValues(device, R"(
      float4 local = v;
      local.wx = v.xy * 10;
      local.g += 5;
      memory[1].bgr = v.xyz;
      memory[1].zw -= 1;
      threadgroup packed_float3 shared[2];
      shared[1] = v.xyz;
      shared[1].yz = shared[1].zy;
      shared[1][int(v.x) - 1] *= 6;)",
               {{"v.wzyx", {4, 3, 2, 1}},
                {"v.aagr.xzw", {4, 2, 1}},
                {"v.zw[int(v.x)]", {4}},
                {"local", {20, 7, 3, 10}},
                {"memory[1]", {3, 2, 0, -1}},
                {"float3(shared[1])", {6, 3, 2}}});
}

TEST_P(Types, VectorOperatorsWorkOnEachComponentInItsOwnType) {
  expectValues(device, "int4 i = int4(v), counter = i; counter++; counter <<= uint4(1);",
               {{"1 - v * v / 2", {0.5, -1, -3.5, -7}},
                {"i * 2.9f", {2, 4, 6, 8}},
                {"uchar4(v) * 100", {100, 200, 44, 144}},
                {"(~i ^ 1) % 3", {-1, -1, 0, 0}},
                {"counter", {4, 6, 8, 10}},
                {"v >= 2 && !(v == 3)", {0, 1, 0, 1}},
                {"~(v > 2)", {1, 1, 0, 0}},
                {"packed_float3(v.xyz) + v.yzw", {3, 5, 7}},
                {"bfloat2(v.xy) + bfloat(256)", {256, 258}}});
}

TEST_P(Types, ConversionsRoundAsSpecified) {
  expectValues(device, "",
               {{"int4(v * -0.75f)", {0, -1, -2, -3}},
                {"int2(v.xy * NAN)", {0, 0}},
                {"half4(v + 2048)", {2048, 2050, 2052, 2052}},
                {"half2(v.xy * 0x1p-24f)", {0x1p-24, 0x1p-23}},
                {"bfloat4(half4(v + 256))", {256, 258, 260, 260}},
                {"half2(bfloat(v.z))", {3, 3}},
                {"bool4(v - 2)", {1, 0, 1, 1}},
                {"as_type<uchar4>(v.x)", {0, 0, 0x80, 0x3f}},
                {"as_type<half2>(uint(v.x) * 0xc0003c00)", {1, -2}},
                {"as_type<float3>(v)", {1, 2, 3}}});
}

TEST_P(Types, OverloadsResolveAsOnAMac) {
  expectValues(device, "",
               {{"max(Wrapped{v.y}, 1.0f)", {2}},
                {"max(v.x > 0, -3)", {1}},
                {"sizeof(sqrt(half(v.w)))", {2}},
                {"sizeof(abs(bfloat(v.w)))", {4}},
                {"sizeof(clz(uchar(v.w)))", {1}},
                {"floor(bfloat(v.w))", {-1}},
                {"own::sign(v)", {-1}},
                {"max(packed_float2(v.xw), 2)", {2, 4}}},
               R"(
      struct Wrapped { float value; operator float() const { return value; } };
      namespace metal { bfloat floor(bfloat) { return bfloat(-1); } }
      namespace own {
        template <typename T> float abs(T) { return -1; }
        float sign(float4 x) { return abs(x); }
      })");
}

TEST_P(Types, RefuseWhatAppleRefuses) {
  for (const std::string statement :
       {"float4 f = int4(1);", "float2 f; f.xyz;", "float4 f; f.xx = 1;", "float4 f = float4(1) + half4(1);",
        "as_type<float4>(half4(1));", "float2x2 m = 1.0f;", "max(1, 2u);", "simd_sum(1l);",
        "atomic_load_explicit(counter, memory_order_seq_cst);"}) {
    const std::string source =
        "#include <metal_stdlib>\nusing namespace metal;\nkernel void k(device atomic_int* counter) {" +
        statement + "}";
    EXPECT_THROW(Library(device, source), CompileError) << statement;
  }
}

TEST_P(Types, MatricesAreColumnMajor) {
  expectValues(device, R"(
      float2x3 m(v.xyz, v.wzy);
      float2x2 square = {v.xy, v.zw};
      float4x4 big(v, v.wxzy, v * v, float4(2, 0, 1, 7));
      float2x2 updated = square;
      updated *= square;
      updated[1].x = 0;)",
               {{"float3x2(v.y)", {2, 0, 0, 2, 0, 0}},
                {"half2x2(v.w, 5, 6, 7)", {4, 5, 6, 7}},
                {"m * v.xy", {9, 8, 7}},
                {"v.xyz * m", {14, 16}},
                {"m * square", {9, 8, 7, 19, 18, 17}},
                {"2 * half2x3(m) - half2x3(1)", {1, 4, 6, 8, 5, 4}},
                {"updated", {7, 10, 0, 22}},
                {"transpose(m)", {1, 4, 2, 3, 3, 2}},
                {"determinant(square)", {-2}},
                {"determinant(float3x3(v.xyz, v.wxz, v.yyw))", {-4}},
                {"determinant(big)", {-160}}});
}

TEST_P(Types, GeometricFunctionsFollowTheirDefinitions) {
  expectValues(device, "float2 down = float2(0.6f, -0.8f) * v.x, up = float2(0, v.x);",
               {{"dot(v, v.wzyx)", {20}},
                {"cross(v.xyz, packed_float3(v.wxy))", {1, 10, -7}},
                {"length(v.zw)", {5}},
                {"length(half2(v.zw) * 100)", {500}},
                {"float2(length_squared(v), distance_squared(v, v.x))", {30, 14}},
                {"fast::distance(v.zw, -v.zw)", {10}, 1e-5},
                {"normalize(v.zw)", {0.6, 0.8}, 1e-6},
                {"faceforward(up, -down, up)", {0, -1}},
                {"reflect(down, 2 * up)", {0.6, 0.8}, 1e-6},
                {"refract(down, up, 4.0f / 3)", {0.8, -0.6}, 1e-6},
                {"refract(down, up, 2)", {0, 0}}});
}

TEST_P(Types, PackingRoundsAndSaturates) {
  expectValues(device, "float4 color = float4(-2, 0.25f, 0.5f, 2) * v.x; uint one = v.x;",
               {{"as_type<uchar4>(pack_float_to_unorm4x8(color))", {0, 64, 128, 255}},
                {"as_type<char4>(pack_half_to_snorm4x8(half4(color)))", {-127, 32, 64, 127}},
                {"as_type<short2>(pack_float_to_snorm2x16(float2(NAN, -v.x)))", {0, -32767}},
                {"as_type<ushort2>(pack_float_to_unorm2x16(color.yw))", {16384, 65535}},
                {"pack_float_to_unorm10a2(color) >> uint4(0, 10, 20, 30) & 1023", {0, 256, 512, 3}},
                {"pack_float_to_unorm565(color.wyx)", {31 + (16 << 5)}},
                {"as_type<uchar4>(pack_float_to_srgb_unorm4x8(color.xywz))", {0, 137, 255, 128}},
                {"unpack_unorm4x8_to_float(one * 0xff00ff00)", {0, 1, 0, 1}},
                {"unpack_snorm4x8_to_float(one * 0x7f008180)", {-1, -1, 0, 1}},
                {"unpack_unorm2x16_to_float(one * 0xffff0000)", {0, 1}},
                {"unpack_snorm2x16_to_half(one * 0x40008000)", {-1, 0.5}},
                {"unpack_unorm10a2_to_float(one * 0xfff003ff)", {1, 0, 1, 1}},
                {"unpack_unorm565_to_float(one * 0xffff)", {1, 1, 1}},
                {"unpack_unorm4x8_srgb_to_float(one * 0x33ff8001)", {0.000303527, 0.2158605, 1, 0.2}, 1e-6}});
}

TEST_P(Types, PixelsAreStoredInTheirFormats) {
  expectValues(
      device,
      R"(float4 color = float4(-2, 0.25f, 0.5f, 2) * v.x;
                  auto pixels = (device rgba8unorm<float4>*)memory;
                  pixels[1] = color;
                  float4 loaded = pixels[1];
                  rgb9e5<float3> shared = float3(1, 0.5f, 511.9f) * v.x;
                  rg11b10f<half3> small = half3(v.xyz);
                  rgba16snorm<float4> wide = color;
                  r8unorm<half> grey = half(v.x);)",
      {{"((device uchar4*)memory)[1]", {0, 64, 128, 255}},
       {"loaded", {0, 64 / 255.0, 128 / 255.0, 1}, 1e-6},
       {"pixels[1] == float4(0, 0, 0, 1)", {1, 0, 0, 1}},
       {"uint4(bitsOf<uint>(shared)) >> uint4(0, 9, 18, 27) & 511", {1, 0, 256, 25}},
       {"valueOf<float3>(shared)", {2, 0, 512}},
       {"valueOf<half3>(small)", {1, 2, 3}},
       {"short4(bitsOf<packed_short4>(wide))", {-32767, 8192, 16384, 32767}},
       {"uchar4(bitsOf<packed_uchar4>(srgba8unorm<float4>(color.xywz)))", {0, 137, 255, 128}},
       {"uint4(bitsOf<uint>(rgb10a2<float4>(color))) >> uint4(0, 10, 20, 30) & 1023", {0, 256, 512, 3}},
       {"valueOf<half>(grey)", {1}},
       {"uint4(sizeof(wide), alignof(decltype(wide)), sizeof(*pixels), sizeof(grey))", {8, 2, 4, 1}}},
      R"(template <class T, class Pixel> T bitsOf(Pixel pixel) { return *(thread T*)&pixel; }
                  template <class T> T valueOf(T value) { return value; })");
}

TEST_P(Types, TraitsAndLimitsDescribeThem) {
  expectValues(device, "array<int, 3> numbers = {4, 5, 6}; int sum = 0; for (int n : numbers) sum += n;",
               {{"bool3(is_floating_point_v<bfloat2>, is_scalar_v<float2>, is_signed_v<half>)", {1, 0, 1}},
                {"is_same_v<make_unsigned_t<char3>, uchar3>", {1}},
                {"is_same_v<remove_addrspace_t<device float>, float>", {1}},
                {"bool2(is_convertible_v<bfloat, float>, is_convertible_v<float, bfloat>)", {1, 0}},
                {"int2(numeric_limits<short>::min(), numeric_limits<uchar>::max())", {-32768, 255}},
                {"numeric_limits<half>::lowest()", {-65504}},
                {"numeric_limits<half>::denorm_min()", {0x1p-24}},
                {"numeric_limits<bfloat>::epsilon()", {0x1p-7}},
                {"numeric_limits<float>::min()", {0x1p-126}},
                {"int3(numbers[int(v.x)], numbers.size(), sum)", {5, 3, 15}}});
}

} // namespace
} // namespace ingot::test
