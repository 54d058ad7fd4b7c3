// What the vectoriser makes of a kernel, for each instruction set and whatever this machine has.
#include "compiler/cpu/compile.h"
#include "compiler/frontend/frontend.h"
#include "compiler/passes/portable.h"
#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const cpu::Target avx512{"x86_64-linux-gnu", "x86-64-v4"};
const cpu::Target avx2{"x86_64-linux-gnu", "x86-64-v3"};
const cpu::Target neon{"aarch64-linux-gnu", "generic"};

/// The entry point alone, without the slow paths that it calls.
std::string entryOf(const Source& source, std::array<uint32_t, 3> threadgroup,
                    const cpu::Target& target = avx512, cpu::Listing listing = cpu::Listing::VectorIR) {
  frontend::TranslationUnit unit(source, {});
  const PortableKernel kernel = passes::makePortable(unit.emit(unit.info().kernelNames.at(0), {}), {});
  const Variant variant{.threadgroup = threadgroup,
                        .inlineSizes = std::vector<uint32_t>(kernel.info.arguments.size())};
  const std::string text = cpu::list(kernel, variant, {}, target, listing);
  const size_t start = text.find(listing == cpu::Listing::VectorIR ? "@ingot_kernel(" : "ingot_kernel:");
  return text.substr(start,
                     text.find(listing == cpu::Listing::VectorIR ? "\n}\n" : ".Lfunc_end", start) - start);
}

std::string entryOf(const std::string& body, std::array<uint32_t, 3> threadgroup = {64, 1, 1}) {
  return entryOf(
      {"test.metal", withPrelude("kernel void k(device float* out, device const float* in, constant uint& n,"
                                 "uint2 at [[thread_position_in_grid]]) { uint i = at.x; " +
                                 body + "}")},
      threadgroup);
}

Source benchmark(const std::string& name) {
  const std::string path = INGOT_BENCHMARK_KERNELS "/" + name + ".metal";
  return {path, contentsOf(path)};
}

const auto movesLaneByLane = ContainsRegex("masked\\.(gather|scatter)");

TEST(GeneratedCode, ConsecutiveIndicesAreOneVectorEvenIfTheyMightWrap) {
  EXPECT_THAT(entryOf("out[i] = in[i * 1 + n];"),
              testing::AllOf(HasSubstr("load <32 x"), Not(movesLaneByLane)));
}

TEST(GeneratedCode, RowsOfAThreadgroupAreAVectorEach) {
  EXPECT_THAT(entryOf("out[at.y * n + i] = in[at.y * n + i];", {16, 4, 1}),
              testing::AllOf(HasSubstr("load <16 x"), Not(movesLaneByLane)));
}

TEST(GeneratedCode, NeighbouringFieldsAreLoadedTogetherAndTransposed) {
  EXPECT_THAT(entryOf("float4 v = ((device const float4*)in)[i]; out[i] = v.x * v.y + v.z * v.w;"),
              Not(movesLaneByLane));
  EXPECT_THAT(entryOf("out[i] = in[i * n] + in[i * n + 1] + in[i * n + 2] + in[i * n + 3];"),
              Not(movesLaneByLane));
}

TEST(GeneratedCode, ClampedAndDividedIndicesBetOnBeingConsecutive) {
  EXPECT_THAT(entryOf("out[i] = in[min(i + 1, n)] + in[i % n] + in[i / n];"), Not(movesLaneByLane));
  EXPECT_THAT(entryOf("out[i] = in[int(i) % int(n)] + in[int(i) / int(n)];"), Not(movesLaneByLane));
}

TEST(GeneratedCode, ARowForEachThreadIsReadAhead) {
  EXPECT_THAT(entryOf("float sum = 0; for (uint k = 0; k < n; ++k) sum += in[i * n + k]; out[i] = sum;"),
              Not(movesLaneByLane));
}

TEST(GeneratedCode, RowsOfUnevenLengthAreWalkedAsScalars) {
  EXPECT_THAT(entryOf("float sum = 0; for (uint k = in[i]; k < uint(in[i + 1]); ++k) sum += in[k] * out[k];"
                      "out[i] = sum;"),
              Not(HasSubstr("<32 x")));
}

TEST(GeneratedCode, ARowFoundByDivisionIsWalkedAsVectorsInTurns) {
  EXPECT_THAT(
      entryOf(
          "float sum = 0; for (uint k = in[i / n]; k < uint(in[i / n + 1]); ++k) sum += in[k * n + i % n];"
          "out[i] = sum;"),
      testing::AllOf(HasSubstr("turn"), HasSubstr("load <32 x float>")));
}

TEST(GeneratedCode, ATestOfTheIndexComparesNoVectors) {
  EXPECT_THAT(entryOf("if (i < n && at.y < n) out[i] = 1;"), Not(ContainsRegex("icmp [a-z ]+ <32 x i32>")));
}

TEST(GeneratedCode, ASmallTableIsAPermutation) {
  EXPECT_THAT(entryOf("out[i] = in[as_type<uint>(out[i]) & 15];"), HasSubstr("permvar"));
}

TEST(GeneratedCode, AUniformLoopNeedsNoMask) {
  EXPECT_THAT(entryOf("float sum = 0; for (uint k = 0; k < n; ++k) sum += in[k] * i; out[i] = sum;"),
              Not(HasSubstr("x i1>")));
}

TEST(GeneratedCode, AStridedLoopHasACopyWithNoBranchBetweenItsLoads) {
  const std::string entry =
      entryOf("float sum = 0; for (uint k = i; k < n; k += 64) sum += in[k] * in[n + k]; out[i] = sum;");
  const std::string later = "[^\n]*\n(  [^\n]*\n)*  [^\n]*";
  EXPECT_THAT(entry,
              ContainsRegex("\\.steady:" + later + "load <32" + later + "load <32" + later + "fmuladd"));
}

TEST(GeneratedCode, IndicesFromMemoryAreGathered) {
  EXPECT_THAT(entryOf("out[i] = in[as_type<uint>(out[i])];"), movesLaneByLane);
}

TEST(GeneratedCode, UnlikelyArithmeticGoesLaneByLane) {
  EXPECT_THAT(entryOf("out[i] = sin(in[i]);"),
              testing::AllOf(HasSubstr("mul i64"), Not(HasSubstr("mul <32 x i64>"))));
}

TEST(GeneratedCode, SlowPathsTakeWholeRegisters) {
  EXPECT_THAT(
      entryOf("out[i] = in[i + n];"),
      testing::AllOf(HasSubstr("call void @checked_"), Not(ContainsRegex("call void @checked_[^\n]* i32 "))));
}

struct Benchmark {
  const char* name;
  std::array<uint32_t, 3> threadgroup{256, 1, 1};
};

constexpr Benchmark regularBenchmarks[] = {{"saxpy"},
                                           {"gelu"},
                                           {"softmax"},
                                           {"reduction"},
                                           {"sgemm", {16, 16, 1}},
                                           {"mandelbrot", {32, 8, 1}},
                                           {"stencil", {32, 8, 1}},
                                           {"histogram"},
                                           {"nbody"},
                                           {"scan"},
                                           {"attention", {128, 1, 1}},
                                           {"matmul_float", {128, 1, 1}}};

TEST(GeneratedCode, BenchmarksWithRegularAccessesAreVectorsAndGatherNothing) {
  for (const auto& [name, threadgroup] : regularBenchmarks)
    EXPECT_THAT(entryOf(benchmark(name), threadgroup),
                testing::AllOf(ContainsRegex("<(16|32) x (float|i32)>"), Not(movesLaneByLane)))
        << name;
}

TEST(GeneratedCode, EveryInstructionSetGetsItsOwnVectors) {
  const auto assembly = [](const cpu::Target& target) {
    return entryOf(benchmark("softmax"), {256, 1, 1}, target, cpu::Listing::Assembly);
  };
  EXPECT_THAT(assembly(avx512), ContainsRegex("vfmadd[0-9]+ps[^\n]*zmm"));
  EXPECT_THAT(assembly(avx2),
              testing::AllOf(ContainsRegex("vfmadd[0-9]+ps[^\n]*ymm"), Not(HasSubstr("zmm"))));
  EXPECT_THAT(assembly(neon), ContainsRegex("fmla\tv[0-9]+\\.4s"));
}

} // namespace
} // namespace ingot::test
