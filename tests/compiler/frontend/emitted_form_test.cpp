#include "compiler/frontend/compile.h"

#include <future>

namespace ingot::frontend::test {
namespace {

TEST(EmittedForm, EntryPointTakesAPointerForEachArgument) {
  const std::string text = emittedText("kernel void k(device int* a, uint i [[thread_index_in_threadgroup]], "
                                       "constant int& b, threadgroup int* c) { a[i] = b; }");
  EXPECT_THAT(
      text,
      HasSubstr("define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(4) %b, ptr addrspace(3) %c)"));
  EXPECT_THAT(text, Not(HasSubstr("annotation")));
}

TEST(EmittedForm, PositionsComeFromPrimitives) {
  const auto value = [](const std::string& parameter, const std::string& expression = "x") {
    return optimizedText("kernel void k(device uint* out, " + parameter + ") { *out = " + expression + "; }");
  };
  EXPECT_THAT(value("uint3 x [[thread_position_in_grid]]", "x.z"),
              HasSubstr("@__ingot_grid_position(i32 2)"));
  EXPECT_THAT(value("ushort2 x [[threads_per_threadgroup]]", "x.y"),
              AllOf(HasSubstr("@__ingot_threadgroup_size(i32 1)"), HasSubstr("65535")));
  EXPECT_THAT(value("uint x [[thread_index_in_simdgroup]]"), testing::ContainsRegex("and i32 %.*, 31"));
  EXPECT_THAT(value("uint x [[quadgroup_index_in_threadgroup]]"), testing::ContainsRegex("lshr i32 %.*, 2"));
  EXPECT_THAT(value("ushort x [[threads_per_simdgroup]]"), HasSubstr("store i32 32,"));
  EXPECT_THAT(value("uint x [[dispatch_simdgroups_per_threadgroup]]"),
              AllOf(HasSubstr("@__ingot_dispatch_threadgroup_size(i32 2)"), HasSubstr(", 31")));
}

TEST(EmittedForm, BuiltinsAndBindingsMayBeAtProgramScope) {
  const std::string text = R"(
    uint2 position [[thread_position_in_grid]];
    const ushort width [[threads_per_simdgroup]];
    device uint* constant results [[buffer(6)]];
    void record() { results[position.y] = width; }
    kernel void k() { record(); })";
  EXPECT_EQ(reflect(text).arguments.at(0).index, 6);
  EXPECT_THAT(optimizedText(text), AllOf(HasSubstr("@__ingot_grid_position(i32 1)"),
                                         HasSubstr("store i32 32,"), Not(HasSubstr("@position"))));
}

TEST(EmittedForm, ThreadgroupVariablesHaveNoInitialValueOrGuard) {
  const std::string text = emittedText(R"(
    struct Cell { int value; Cell() : value(77) {} };
    kernel void k(device int* out) { threadgroup Cell cells[4]; *out = cells[1].value; })");
  EXPECT_THAT(text, HasSubstr("@cells = internal addrspace(3) global [4 x %struct.Cell] undef"));
  EXPECT_THAT(text, AllOf(Not(HasSubstr("_ZGV")), Not(HasSubstr("i32 77"))));
}

TEST(EmittedForm, AThreadgroupVariablesInitialiserIsAnAssignment) {
  TranslationUnit unit(source("kernel void k(device int* out) { threadgroup int sum = 5; threadgroup int2 "
                              "v[1] = {6}; *out = sum + v[0].y; }"),
                       {});
  EXPECT_EQ(unit.emit("k", {}).bitcode, unit.emit("k", {}).bitcode);
  EXPECT_THAT(emittedText("kernel void k(device int* out) { threadgroup int sum = 5; *out = sum; }"),
              testing::ContainsRegex("store i32 5, .*@sum"));
}

TEST(EmittedForm, SignedOverflowWrapsAndLoopsNeedNotEnd) {
  const std::string text = emittedText("kernel void k(device int* p) { while (p[0] + 1 > p[0]) {} }");
  EXPECT_THAT(text, AllOf(Not(HasSubstr("add nsw")), Not(HasSubstr("mustprogress"))));
}

TEST(EmittedForm, TailRecursionBecomesALoop) {
  const std::string text = optimizedText(R"(
    int divisor(int a, int b) { return b == 0 ? a : divisor(b, a % b); }
    struct Counter { int n; void add(int k) { if (k > 0) { ++n; add(k - 1); } } };
    kernel void k(device int* out) { Counter c = {0}; c.add(divisor(12, 18)); *out = c.n; })");
  EXPECT_THAT(text, AllOf(HasSubstr("norecurse"), HasSubstr("rem i32"), Not(HasSubstr("define internal"))));
}

TEST(EmittedForm, RecursionThatOnlyChangesRangeIsUnrolled) {
  EXPECT_THAT(optimizedText(R"(
    float large(float x);
    float small(float x) { return x >= 12 ? large(x) + 1 : x; }
    float large(float x) { float size = abs(x); return size < 12 ? small(size) + 2 : size * 2; }
    float odd(float x) { return x < 0 ? -odd(-x) : x + 1; }
    kernel void k(device int* out) { *out = small(20) * 100 + large(-3) * 10 + odd(-2); })"),
              HasSubstr("store i32 4147,"));
}

TEST(EmittedForm, DefinitionsOutsideTheirClassAreFound) {
  EXPECT_THAT(optimizedText(R"(
    struct Scope { device int* out; static constant int step; Scope(device int* p); ~Scope(); };
    constant int Scope::step = 9;
    Scope::Scope(device int* p) : out(p) {}
    Scope::~Scope() { *out = [](int x) { return x + step; }(1); }
    kernel void k(device int* out) { Scope scope(out); })"),
              HasSubstr("store i32 10,"));
}

TEST(EmittedForm, LinesNameTheUsersFilesOnly) {
  const std::string text = "#include \"helper.h\"\nkernel void k(device float4* p) { *p = twice(*p); }";
  CompileOptions options = {.headers = {{"helper.h", "float4 twice(float4 x) { return abs(x) * 2; }"}}};
  EXPECT_THAT(emittedText(text, options), Not(HasSubstr("!dbg")));
  options.sanitize = true;
  EXPECT_THAT(emittedText(text, options), AllOf(HasSubstr("filename: \"test.metal\""),
                                                HasSubstr("helper.h\""), Not(HasSubstr("<ingot>"))));
}

TEST(EmittedForm, KernelsAreEmittedFromSeveralThreads) {
  TranslationUnit unit(source(R"(
    template <typename T> kernel void f(device T* p) { *p = sqrt(*p); }
    template [[host_name("a")]] kernel void f<half>(device half*);
    template [[host_name("b")]] kernel void f<float4>(device float4*);)"),
                       {});
  auto other = std::async(std::launch::async, [&] { return unit.emit("a", {}); });
  EXPECT_EQ(unit.emit("b", {}).info.arguments.at(0).type.name, "float4");
  EXPECT_EQ(other.get().info.arguments.at(0).type.name, "half");
}

std::string arithmetic(const std::string& type, const std::string& pragma = "", bool fastMath = false) {
  return optimizedText(pragma + "\nkernel void k(device " + type + "* p) { p[0] = p[1] * p[2] + p[3]; }", {},
                       {.fastMath = fastMath});
}

TEST(MathMode, ContractsButDoesNotReorderByDefault) {
  EXPECT_THAT(arithmetic("float"), HasSubstr("call float @llvm.fmuladd"));
  EXPECT_THAT(arithmetic("float2"), HasSubstr("fadd contract float"));
}

TEST(MathMode, FollowsPragmas) {
  for (const std::string type : {"float", "float2"}) {
    EXPECT_THAT(arithmetic(type, "#pragma METAL fp contract(off)"),
                AllOf(HasSubstr("fmul float"), HasSubstr("fadd float")));
    EXPECT_THAT(arithmetic(type, "#pragma METAL fp math_mode(fast)"), HasSubstr("fadd reassoc"));
    EXPECT_THAT(arithmetic(type, "#pragma METAL fp math_mode(safe)", true), Not(HasSubstr("reassoc")));
  }
  EXPECT_THAT(errorOf("#pragma METAL fp math_mode(quick)"), HasSubstr("not 'math_mode(quick)'"));
}

TEST(MathMode, FastMathReordersButKeepsInfinity) {
  for (const std::string type : {"float", "float2"})
    EXPECT_THAT(arithmetic(type, "", true), HasSubstr("fadd reassoc nsz arcp contract afn float"));
}

} // namespace
} // namespace ingot::frontend::test
