#include "compiler/frontend/compile.h"

namespace ingot::frontend::test {
namespace {

struct Refusal {
  const char* source;
  const char* message;
};

void expectRefused(std::initializer_list<Refusal> refusals, const std::string& before = "",
                   const std::string& after = "") {
  for (const Refusal& refusal : refusals)
    EXPECT_THAT(errorOf(before + refusal.source + after), HasSubstr(refusal.message)) << refusal.source;
}

TEST(Restrictions, RefuseWhatMetalLacksOfCpp) {
  expectRefused(
      {
          {"double x;", "'double' is not supported"},
          {"long long x;", "'long long' is not supported"},
          {"float x = 1.0L;", "'long double' is not supported"},
          {"end: goto end;", "'goto' is not supported"},
          {"auto x = new int;", "'new' is not supported"},
          {"struct S { virtual void f(); };", "'virtual' is not supported"},
          {"throw 1;", "'throw' is not supported"},
          {"asm(\"\");", "'asm' is not supported"},
          {"static int count;", "'count' cannot be static"},
          {"int sized[*p];", "variable length array"},
          {"int kernel = 1;", "'kernel' is a keyword"},
          {"bfloat b = float(*p);", "only by an explicit cast"},
          {"float4 v = float4(1, 2, 3);", "float4 needs 4 components, but 3 are given"},
          {"float4 v = int4(1);", "no viable conversion"},
          {"constant int c = *p;", "must be initialised by a constant"},
      },
      "kernel void k(device int* p) {", "}");
}

TEST(Restrictions, RefuseConversionsBetweenAddressSpaces) {
  expectRefused(
      {
          {"thread int* q = p;", "pointer from the device to the thread address space"},
          {"take(p);", "pointer from the device to the thread address space"},
          {"change(*p);", "reference from the device to the thread address space"},
          {"thread int& r = *p;", "reference from the device to the thread address space"},
          {"int x; auto q = (device int*)&x;", "pointer from the thread to the device address space"},
          {"int x; auto y = reinterpret_cast<device float&>(x);", "'device float &' is not allowed"},
          {"auto q = (threadgroup int*)p;", "address space"},
      },
      "void take(thread int*) {} void change(thread int&) {} kernel void k(device int* p) {", "}");
}

TEST(Restrictions, AllowObjectsInMemoryToBeCopiedAndCalled) {
  EXPECT_EQ(errorOf(R"(
    struct S { int a[2]; int sum() const { return a[0] + a[1]; } void operator+=(int n) { a[0] += n; } };
    kernel void k(device S* p, constant S& c) { S s = c; p[0] = s; p[1] = p[2]; p[3] += p->sum() + c.sum(); })"),
            "");
}

TEST(Restrictions, RefuseRecursion) {
  expectRefused({
      {"int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }", "'f' calls itself"},
      {"float f(float x) { return x <= 0 ? -f(-x) : x; } kernel void k(device float* p) { *p = f(*p); }",
       "'f(float)' calls itself"},
      {"float f(float x) { return x > 1 ? x * f(x - 1) : 1; } kernel void k(device float* p) { *p = f(*p); }",
       "'f(float)' calls itself"},
      {"void g(); void f() { g(); } void g() { f(); }", "recursion is not supported"},
      {"constexpr int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } kernel void k(device int* p) { *p "
       "= f(*p); }",
       "'f(int)' calls itself"},
  });
  EXPECT_EQ(errorOf("constexpr int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } kernel void k(device "
                    "int* p) { constexpr int n = f(9); *p = n; }"),
            "");
}

TEST(Restrictions, RefuseBadSignatures) {
  expectRefused({
      {"kernel int k() { return 0; }", "must return void"},
      {"kernel void k(int n) {}", "kernel argument 'n' has type 'int'"},
      {"kernel void k(float* p) {}", "must refer to device, constant or threadgroup memory"},
      {"kernel void k(device int* a [[buffer(1)]], device int* b [[buffer(1)]]) {}",
       "'a' and 'b' are both [[buffer(1)]]"},
      {"int f(); kernel void k(device int* a [[buffer(f())]]) {}", "'buffer' attribute requires"},
      {"kernel void k(device int* a [[buffer(31)]]) {}", "from 0 to 30, not 31"},
      {"kernel void k(device int* a [[threadgroup(0)]]) {}", "needs [[buffer]], not [[threadgroup]]"},
      {"kernel void k(float i [[thread_position_in_grid]]) {}", "needs uint or ushort"},
      {"kernel void k(uint2 i [[thread_index_in_simdgroup]]) {}", "needs uint or ushort"},
      {"kernel void k(uint2 i [[thread_position_in_grid]], uint n [[threads_per_grid]]) {}",
       "same number of components"},
  });
}

TEST(Restrictions, RefuseBadDeclarations) {
  expectRefused({
      {"int counter;", "must be in the constant address space"},
      {"kernel void k() {} kernel void k(device int*) {}", "already a kernel named 'k'"},
      {"constant int a [[function_constant(0)]]; constant int b [[function_constant(0)]];",
       "both [[function_constant(0)]]"},
      {"void f(); kernel void k() { f(); }", "'f' is used but never defined"},
      {"extern constant int n; kernel void k(device int* p) { *p = n; }", "'n' is used but never defined"},
      {R"(template <int> kernel void f() {} template [[host_name("a")]] kernel void f<1>(); template [[host_name("b")]] kernel void f<1>();)",
       "instantiated already"},
  });
}

TEST(Restrictions, ApplyToTemplatesOnceInstantiated) {
  EXPECT_THAT(errorOf(R"(
    template <typename T> kernel void f(device T* p) { thread T* q = p; }
    template [[host_name("k")]] kernel void f<int>(device int*);)"),
              HasSubstr("address space"));
}

TEST(Restrictions, FollowTheLanguageVersion) {
  const std::string lambda = "kernel void k() { [] {}(); }";
  EXPECT_EQ(errorOf(lambda), "");
  EXPECT_THAT(errorOf(lambda, {.languageVersion = 310}), HasSubstr("need Metal 3.2"));
  EXPECT_EQ(errorOf("#if __METAL_VERSION__ != 300 || defined(__HAVE_BFLOAT__) || !__METAL__ || "
                    "defined(__CUDA_ARCH__)\n#error\n#endif",
                    {.languageVersion = 300}),
            "");
  EXPECT_THAT(errorOf("", {.languageVersion = 32}), HasSubstr("no Metal language version 32"));
}

TEST(Restrictions, WhatIsLeftOutGetsOneMessage) {
  const Refusal refusals[] = {
      {"#include <metal_raytracing>\nraytracing::ray r;",
       "ray tracing is not supported ('metal_raytracing')\n"},
      {"using namespace metal::raytracing; kernel void k() { ray r; }",
       "ray tracing is not supported ('raytracing')\n"},
      {"kernel void k(raytracing::instance_acceleration_structure s) { s.f(); }",
       "ray tracing is not supported ('raytracing')\n"},
      {"[[mesh]] void m(object_data int& p [[payload]]) {} [[object]] void o() {}",
       "mesh shaders are not supported ('mesh')\n"},
      {"#include <metal_tensor>\n", "Metal 4 tensors are not supported ('metal_tensor')\n"},
      {"kernel void k(tensor<device half, dextents<int, 2>> t) { t.f(); }",
       "Metal 4 tensors are not supported ('dextents')\n"},
  };
  for (const Refusal& refusal : refusals)
    EXPECT_EQ(errorOf(refusal.source), refusal.message);
  EXPECT_EQ(errorOf("namespace raytracing { struct mesh {}; } using namespace raytracing; mesh f(mesh "
                    "object) { return object; }"),
            "");
}

} // namespace
} // namespace ingot::frontend::test
