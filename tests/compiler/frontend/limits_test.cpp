#include "compiler/frontend/compile.h"

#include <random>
#include <sstream>

namespace ingot::frontend::test {
namespace {

std::string repeat(const std::string& text, size_t count) {
  std::string result;
  while (count--)
    result += text;
  return result;
}

std::string errorOfBody(const std::string& statements) {
  return errorOf("kernel void k(device int* p) { int x = *p; " + statements + " *p = x; }");
}

TEST(Limits, RefuseAHugeConstant) {
  EXPECT_THAT(errorOf("constant int table[1 << 28] = {1}; kernel void k(device int* p) { *p = table[*p]; }"),
              HasSubstr("'table' has 1073741824 bytes; the limit is 67108864"));
}

TEST(Limits, DeepNestingIsRefused) {
  EXPECT_THAT(errorOfBody(repeat("(", 100'000)), HasSubstr("nested more than 256 deep"));
  for (const char* link :
       {"!", "x + ", "x, ", "x ? x : ", "if (x) ", "if (x) x = 1; else ", "if (x) {} else ", "vec<"})
    EXPECT_THAT(errorOfBody(repeat(link, 40'000) + "x;"), HasSubstr("longer than 32768 tokens")) << link;
}

TEST(Limits, NestingBelowThemCompiles) {
  EXPECT_EQ(errorOfBody("x = " + repeat("(", 250) + "x" + repeat(")", 250) + ";"), "");
  EXPECT_EQ(errorOfBody("x = " + repeat("x + ", 4000) + "x;"), "");
  EXPECT_EQ(errorOfBody(repeat("if (x == 1) x = 2; else ", 2000) + "x = 3;"), "");
  EXPECT_EQ(errorOf("constant int table[] = {" + repeat("1, ", 100'000) + "};"), "");
}

TEST(Limits, RunawayTemplatesAreRefused) {
  EXPECT_THAT(errorOf("template <int N> int f() { return f<N + 1>() + 1; } kernel void k() { f<0>(); }"),
              HasSubstr("maximum depth of 1024"));
  EXPECT_THAT(
      errorOf(
          "template <long N, int D> struct S { enum { v = S<2 * N, D - 1>::v | S<2 * N + 1, D - 1>::v }; };"
          "template <long N> struct S<N, 0> { enum { v }; }; constant int v = S<1, 40>::v;"),
      HasSubstr("more than 200000 times"));
}

TEST(Limits, RunawayMacrosAreRefused) {
  EXPECT_THAT(errorOf("#define TWICE(x) x x\n" + repeat("TWICE(", 40) + ";" + repeat(")", 40)),
              HasSubstr("longer than 16000000 tokens"));
}

TEST(Limits, DeepConditionsAreRefused) {
  EXPECT_THAT(errorOf("#if " + repeat("(", 4'000'000)), HasSubstr("nested too deeply"));
}

TEST(Limits, IncludeCyclesAreRefused) {
  EXPECT_THAT(errorOf("#include \"a.h\"", {.headers = {{"a.h", "#include \"b.h\"\n#include \"b.h\""},
                                                       {"b.h", "#include \"a.h\""}}}),
              HasSubstr("nested too deeply"));
}

TEST(Limits, OversizedSourceIsRefused) {
  EXPECT_THAT(errorOf(std::string(size_t{64} << 20, ' ')), HasSubstr("the limit is 67108864"));
}

// Each rewrite has something to do here. Tokens are apart, so that they can be shuffled.
constexpr const char* sample = R"(
  constant bool on [ [ function_constant ( 0 ) ] ] ; constant bool off = ! on ;
  struct S { float4 v [ [ position ] ] ; int f ( ) const device { return 1 ; } int f ( ) const thread { return 2 ; } } ;
  vertex S corner ( uint i [ [ vertex_id ] ] ) { return { } ; }
  int g ( constant int a [ 3 ] , constant char * s ) { return a [ 0 ] + 1ull ; }
  template < typename T > [ [ kernel , max_total_threads_per_threadgroup ( 64 ) ] ] void h (
      coherent ( device ) device T * p [ [ buffer ( 0 ) , function_constant ( off ) ] ] , constant int * c ,
      uint2 i [ [ thread_position_in_grid ] ] ) {
    threadgroup S t [ 2 ] ; T v = i . x ? p [ 1 ] : t [ 0 ] . v ; v . zyx . x = 1.0 + half ( 2.0bf ) ;
    * p = v * g ( c , "s" ) + S ( ) . f ( ) ; }
  template [ [ host_name ( "k" ) ] ] kernel decltype ( h < float4 > ) h < float4 > ; )";

TEST(Mutations, CompileOrGetAnErrorOfTheUsers) {
  const FunctionConstants constants = {{0U, {false}}};
  ASSERT_EQ(errorOf(sample, {}, constants), "");
  std::istringstream stream(sample);
  const std::vector<std::string> original(std::istream_iterator<std::string>(stream), {});
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::vector<std::string> tokens = original;
    for (int edits = 1 + random() % 2; edits > 0; --edits) {
      const auto place = tokens.begin() + random() % tokens.size();
      const std::string& other = original[random() % original.size()];
      switch (random() % 8) {
      case 0:
        tokens.erase(place + 1, tokens.end());
        break;
      case 1:
      case 2:
        tokens.insert(place, other);
        break;
      default:
        *place = random() % 2 ? other : "";
      }
    }
    std::string text;
    for (const std::string& token : tokens)
      text += token + " ";
    const std::string error = errorOf(text, {}, constants);
    EXPECT_THAT(error, Not(HasSubstr("invalid code"))) << text;
    refused += !error.empty();
  }
  EXPECT_GT(refused, 100);
}

} // namespace
} // namespace ingot::frontend::test
