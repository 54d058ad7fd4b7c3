#include "compiler/frontend/compile.h"

namespace ingot::frontend::test {
namespace {

// The code that is left of `statements`, which should put a constant into `*out`.
std::string result(const std::string& statements, const std::string& declarations = "") {
  return optimizedText(
      declarations +
      "\nkernel void k(device int* out, device float4* d, constant float4* c, threadgroup float4* t) {\n" +
      statements + "\n}");
}

auto stores(int value) {
  return HasSubstr("store i32 " + std::to_string(value) + ", ptr addrspace(1) %out");
}

TEST(Literals, HaveMetalsTypes) {
  EXPECT_EQ(errorOf(R"(
    static_assert(is_same_v<decltype(1.0), float> && is_same_v<decltype(1e3), float>);
    static_assert(is_same_v<decltype(1.), float> && is_same_v<decltype(0x1p-3), float>);
    static_assert(is_same_v<decltype(1.5h), half> && is_same_v<decltype(1.5BF), bfloat>);
    static_assert(is_same_v<decltype(1ull), ulong> && is_same_v<decltype(0xbf), int> && 0x1e == 30);
    template <typename T> constexpr auto scaled(T x) { return x * 0.5; }
    static_assert(is_same_v<decltype(scaled(1)), float>);)"),
            "");
}

TEST(Literals, StringsAreInTheConstantSpace) {
  EXPECT_THAT(
      result(
          R"(constant char* s = "xy"; char copy[] = "abc"; *out = second("a" "b") + s[0] + sizeof(copy) + sizeof("12");)",
          "int second(constant char* text) { return text[1]; }"),
      stores('b' + 'x' + 4 + 3));
  EXPECT_THAT(result("*out = isnan(NAN);"), stores(1));
}

TEST(AddressSpaces, SelectOverloads) {
  EXPECT_THAT(result("float4 v; *out = which(&v) * 1000 + which(d) * 100 + which(c) * 10 + which(t);", R"(
    int which(thread float4*) { return 1; }
    int which(device float4*) { return 2; }
    int which(constant float4*) { return 3; }
    int which(threadgroup float4*) { return 4; })"),
              stores(1234));
}

TEST(AddressSpaces, SelectMemberFunctions) {
  const std::string statements = R"(
    S s;
    *out = S().f() * 10000 + s.f() * 1000 + ((device S*)d)->f() * 100 + ((constant S*)c)->f() * 10 + ((threadgroup S*)t)->f();)";
  EXPECT_THAT(result(statements, R"(
    struct S {
      int f() const device { return 2; }
      int f() const thread;
      auto f() const constant -> int { return 3; }
      int f() threadgroup const noexcept { return 4; }
    };
    int S::f() const thread { return 1; })"),
              stores(11234));
  EXPECT_THAT(result(statements, R"(
    template <typename T> struct Of {
      T f() const { return 1; }
      T f() const device { return 2; }
      T f() const constant { return 3; }
      T f() const threadgroup { return 4; }
    };
    using S = Of<int>;)"),
              stores(11234));
}

TEST(AddressSpaces, ArrayParametersArePointers) {
  EXPECT_THAT(result("*out = last(sizes) + corner(table);", R"(
    constant int sizes[3] = {1, 2, 3};
    constant vec<int, 2> table[2][2] = {{1, 2}, {3, 40}};
    int last(constant int shape[3]) { return shape[2]; }
    int corner(constant const vec<int, 2> rows[][2]) { return rows[1][1].y; })"),
              stores(43));
}

TEST(AddressSpaces, LocalConstantsAndCoherenceAreAccepted) {
  EXPECT_THAT(result("constant int table[] = {5, 6}; coherent(device) device int* p = out; *p = table[1];"),
              stores(6));
}

TEST(Conditionals, JoinObjectsFromDifferentSpaces) {
  EXPECT_THAT(
      result(
          "float4 v = 7; bool no = false; float4 r = no ? d[0] : no ? *(c + 1) : no ? t[2] : v; *out = r.w;"),
      stores(7));
  EXPECT_THAT(result("int local = 8; bool no = false; *out = no ? out[1] : local;"), stores(8));
  EXPECT_THAT(result("float4 v = 9; bool no = false; *out = (no ? d->xy : v.zw).y;"), stores(9));
}

TEST(Conditionals, StayAssignableWithinOneSpace) {
  EXPECT_THAT(
      result(
          "device int4* p = (device int4*)out; bool no = false; device int4& r = no ? p[1] : p[0]; r.x = 3;"),
      stores(3));
  EXPECT_THAT(result("device int4* p = (device int4*)out; bool no = false; (no ? p[1] : p[0]).x = 4;"),
              stores(4));
}

TEST(Casts, ConvertBetweenHalfAndBfloat) {
  EXPECT_THAT(result("half h = 3; bfloat b = bfloat(h); *out = (half)b + static_cast<half>(b) + "
                     "float(to<bfloat>(h + h)) + to<int>(16777217) % 2;",
                     "template <typename To, typename From> To to(From x) { return To(x); }"),
              stores(13));
}

TEST(Casts, ConvertBetweenHalfAndBfloatInADeferredKernel) {
  EXPECT_THAT(optimizedText(R"(
    template <typename T> kernel void f(device int* out) { *out = int(static_cast<T>(5.0h)); }
    template [[host_name("k")]] kernel void f<bfloat>(device int*);)"),
              stores(5));
}

TEST(Swizzles, OfSwizzlesCanBeAssigned) {
  EXPECT_THAT(result("int4 v = 0; v.wzy.x = 1; v.bgr.yz = int2(2, 3); v.zw.x += 4; *out = v.x * 1000 + v.y * "
                     "100 + v.z * 10 + v.w;"),
              stores(3241));
}

TEST(Swizzles, CanBeAssignedThroughASubscript) {
  EXPECT_THAT(result("int4 v = 0; for (int i = 0; i < 3; ++i) v.wxz[i] += i + 1; v.xy[true ? 1 : 0] = 7; "
                     "*out = v.x * 1000 + v.y * 100 + v.z * 10 + v.w;"),
              stores(2731));
}

TEST(Strings, AreConstantInTheArmsOfAConditional) {
  EXPECT_EQ(errorOf(R"(kernel void k(device int* p) { constant char* s = *p ? "yes" : "no"; *p = s[1]; })"),
            "");
}

TEST(ProgramScopeConstants, MayBeComputedByTheLibrary) {
  const auto thousandths = [](const std::string& value) {
    return result("*out = value * 1000;", "constant float value = " + value + ";");
  };
  EXPECT_THAT(thousandths("cos(1.0)"), stores(540));
  EXPECT_THAT(thousandths("sin(1e10)"), stores(-487));
  EXPECT_THAT(thousandths("exp(1.0)"), stores(2718));
  EXPECT_THAT(thousandths("fast::tanh(1.0)"), stores(761));
  EXPECT_THAT(thousandths("fmod(1e10, 7.0)"), stores(4000));
  EXPECT_THAT(thousandths("normalize(float3(1, 2, 3)).z"), stores(801));
  EXPECT_THAT(errorOf("constant float c = simd_sum(1.0); kernel void k(device float* p) { *p = c; }"),
              HasSubstr("'c' is at program scope"));
}

TEST(ArrayReferences, TakeArraysOfAnySize) {
  EXPECT_THAT(
      result("array<int, 2> a = {1, 2}; int b[] = {3, 4, 5}; *out = last(a) * 10 + last(make_array_ref(b));",
             "int last(array_ref<int> all) { return all[all.size() - 1]; }"),
      stores(25));
}

TEST(Vectors, OfFourMayBeMadeOfAPairAndAScalar) {
  EXPECT_THAT(result("int4 v = int4(int2(1, 2), 3); *out = v.y * 100 + v.z * 10 + v.w;"), stores(230));
}

TEST(Platform, IsAMac) {
  EXPECT_THAT(result("*out = TARGET_OS_OSX * __METAL_MACOS__ * 10 + TARGET_OS_SIMULATOR;",
                     "#include <TargetConditionals.h>"),
              stores(10));
}

TEST(Attributes, OfOtherKindsMayFollowMetals) {
  EXPECT_EQ(reflect("kernel void k(device int* a [[buffer(3), access(read)]], device int* b [[buffer(4)]] "
                    "[[maybe_unused]], device int* c [[buffer(5), gnu::unused]]) {}")
                .arguments[2]
                .index,
            5);
}

TEST(Assertions, AreAccepted) {
  EXPECT_THAT(result("assert(*out > 0); *out = 1;"), stores(1));
}

TEST(GraphicsHelpers, AreRefusedOnlyWhereAKernelReachesThem) {
  const std::string helpers = R"(
    float edge(float2 uv) { if (uv.x < 0) discard_fragment(); return fwidth(uv).x + dfdx(uv.y); }
    struct Patch { patch_control_point<float3> points; };)";
  EXPECT_EQ(errorOf(helpers + "kernel void k(device MTLQuadTessellationFactorsHalf* f) { "
                              "f->insideTessellationFactor[1] = 2; }"),
            "");
  EXPECT_THAT(errorOf(helpers + "kernel void k(device float* p) { *p = edge(*p); }"),
              HasSubstr("'fwidth' works only in a fragment function"));
}

TEST(Swizzles, FieldsWithSuchNamesAreLeftAlone) {
  EXPECT_THAT(result("Pixel p = {0, 0}; p.rgb.g = 2; *out = p.rgb.y;", "struct Pixel { int3 rgb; int g; };"),
              stores(2));
}

TEST(Swizzles, WorkInTemplatesBesideUsersOperators) {
  EXPECT_THAT(result("*out = f(int4(1, 2, 3, 4));", R"(
    struct C {};
    C operator*(C, C);
    C operator-(C);
    void operator+=(C, C);
    template <typename V> auto f(V v) { v.xy += 1; return (-v.xy * 2).y + v.a * 100; })"),
              stores(394));
}

TEST(Vectors, AreCopiedFromVolatileMemory) {
  EXPECT_EQ(errorOf("kernel void k(volatile device float4* p) { float4 v = p[0]; p[1] = v; }"), "");
}

TEST(Attributes, StandWhereverMetalAllows) {
  const KernelInfo kernel = reflect(R"(
    [[kernel, max_total_threads_per_threadgroup(64)]] void k(
        [[buffer(3)]] device float* a, device float* [[ buffer(4) ]] b, device float* c [[maybe_unused, buffer(2 + 3)]]) {})");
  EXPECT_EQ(kernel.maxThreadsPerThreadgroup, 64);
  EXPECT_THAT(kernel.arguments,
              ElementsAre(testing::Field(&ArgumentInfo::index, 3), testing::Field(&ArgumentInfo::index, 4),
                          testing::Field(&ArgumentInfo::index, 5)));
}

TEST(Graphics, FunctionsDoNotStopKernels) {
  const TranslationUnit unit(source(R"(
    struct Varyings { float4 position [[position]]; float2 uv [[user(uv), flat]]; float clip [[clip_distance]] [2]; };
    vertex Varyings corner(uint id [[vertex_id]]) { return {}; }
    template <typename T> [[fragment]] T shade(Varyings in [[stage_in]], texturecube<float> sky) { discard_fragment(); }
    template [[host_name("shade")]] fragment half4 shade<half4>(Varyings, texturecube<float>);
    kernel void k(device Varyings* out) { out->uv = 1; })"),
                             {});
  EXPECT_THAT(unit.info().kernelNames, ElementsAre("k"));
  EXPECT_THAT(unit.info().warnings, IsEmpty());
}

TEST(Pragmas, OfLoopsSurviveTheTokenPass) {
  EXPECT_THAT(emittedText(R"(kernel void k(device int* p) {
    #pragma unroll(2 * 2)
    for (int i = 0; i < p[0]; ++i) p[i + 1] = i; })"),
              HasSubstr(R"("llvm.loop.unroll.count", i32 4)"));
}

} // namespace
} // namespace ingot::frontend::test
