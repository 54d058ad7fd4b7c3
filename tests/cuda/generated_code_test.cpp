// That the PTX keeps its cheap forms. These need no GPU.
#include "support/device_test.h"

namespace ingot::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string ptxOf(std::string_view source, Size threadgroup = 256) {
  const Library library(Device::compileOnly("cuda"), withPrelude(source));
  return library.kernel(library.kernelNames().front()).list(Listing::Assembly, threadgroup);
}

size_t countOf(const std::string& text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST(Ptx, ChecksAVectorOnceIn32BitsAndMovesItWhole) {
  const std::string ptx = ptxOf(R"(kernel void scale(device float4* out, device const float4* in,
                                                     uint i [[thread_position_in_grid]]) { out[i] = 2 * in[i]; })");
  EXPECT_EQ(countOf(ptx, "ld.global"), 1);
  EXPECT_THAT(ptx, HasSubstr("ld.global.v4"));
  EXPECT_THAT(ptx, testing::ContainsRegex(R"(st\.global\.v(4\..32|2\..64))"));
  EXPECT_THAT(ptx, Not(testing::ContainsRegex(R"(setp\.[a-z]*\..64)")));
}

TEST(Ptx, LimitsRegistersOnlyForThreadgroupsThatCouldRunOutOfThem) {
  const char* source = "kernel void clear(device int* out) { *out = 0; }";
  EXPECT_THAT(ptxOf(source, 256), Not(HasSubstr(".maxntid")));
  EXPECT_THAT(ptxOf(source, 288), HasSubstr(".maxntid 288"));
}

TEST(Ptx, NeedsNoMasksWhereWholeSimdGroupsBranchOrLanesReturn) {
  const std::string ptx = ptxOf(R"(kernel void total(device uint* out, uint i [[thread_position_in_grid]],
                                                     uint simdgroup [[simdgroup_index_in_threadgroup]]) {
    if (out[i] == 0) return;
    threadgroup_barrier(mem_flags::mem_device);
    if (simdgroup == 1) out[i] = simd_sum(i);
    out[i + 1] = simd_shuffle_xor(i, 1);
  })");
  EXPECT_THAT(ptx, HasSubstr("redux.sync.add"));
  EXPECT_THAT(ptx, HasSubstr("bar.sync"));
  EXPECT_THAT(ptx, Not(HasSubstr("vote")));
}

TEST(Ptx, HasAWarpBarrierOnlyWhereLanesRelyOnLockStep) {
  const auto warpBarriers = [](const std::string& between) {
    return countOf(ptxOf(R"(kernel void pass(device uint* out, uint t [[thread_index_in_threadgroup]]) {
                              threadgroup uint values[256];
                              values[t] = t;)" +
                         between + "out[t] = values[t ^ 1]; }"),
                   "bar.warp.sync");
  };
  EXPECT_EQ(warpBarriers(""), 1);
  EXPECT_EQ(warpBarriers("threadgroup_barrier(mem_flags::mem_threadgroup);"), 0);
}

TEST(Ptx, FusesFourProductsOfWidenedHalvesAndLeavesFloatsExact) {
  const auto ptxFor = [](const std::string& type) {
    return ptxOf("kernel void multiply(device float* out, device const " + type +
                 R"(2* in, constant uint& count,
                                       uint lane [[thread_index_in_simdgroup]]) {
      simdgroup_float8x8 x[6], upper(0), lower(0);
      for (uint step = 0; step < count; ++step) {
        for (uint i = 0; i < 6; ++i)
          if (step == 0 || i != 1) x[i].thread_elements() = float2(in[(6 * step + i) * 32 + lane]);
        for (uint k = 0; k < 2; ++k) {
          simdgroup_multiply_accumulate(upper, x[k], x[4 + k], upper);
          simdgroup_multiply_accumulate(lower, x[2 + k], x[4 + k], lower);
        }
      }
      simdgroup_store(upper, out);
      simdgroup_store(lower, out + 64);
    })");
  };
  const std::string narrow = ptxFor("half");
  EXPECT_THAT(narrow, HasSubstr("mma.sync.aligned.m16n8k16"));
  EXPECT_EQ(countOf(narrow, "movmatrix"), 2 * countOf(narrow, "mma.sync"));
  EXPECT_THAT(narrow, Not(HasSubstr("shfl")));
  EXPECT_THAT(ptxFor("float"), Not(HasSubstr("mma.sync")));
}

TEST(Ptx, LoadsFactorsFromThreadgroupMemoryAlreadyTransposed) {
  const std::string ptx = ptxOf(R"(kernel void square(device float* out, device const half* in,
                                                      uint t [[thread_index_in_threadgroup]]) {
    threadgroup half tile[256];
    tile[t] = in[t];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_half8x8 factor;
    simdgroup_float8x8 product;
    simdgroup_load(factor, tile, 32);
    simdgroup_multiply(product, factor, factor);
    simdgroup_store(product, out);
  })");
  EXPECT_THAT(ptx, HasSubstr("ldmatrix.sync.aligned.m8n8.x1.trans"));
  EXPECT_THAT(ptx, Not(HasSubstr("movmatrix")));
}

TEST(Ptx, AsksForAnAtomicsOldValueOnlyIfItIsUsed) {
  const std::string ptx = ptxOf(R"(kernel void count(device atomic_int* n, device int* old) {
    atomic_fetch_max_explicit(n, 3, memory_order_relaxed);
    *old = atomic_fetch_or_explicit(n, 4, memory_order_relaxed);
  })");
  EXPECT_THAT(ptx, HasSubstr("red.relaxed.gpu.global.max.s32"));
  EXPECT_THAT(ptx, testing::ContainsRegex(R"(atom[a-z.]*\.or\.)"));
}

TEST(Ptx, ConvertsAFloatToAnIntegerInOneInstruction) {
  const std::string ptx =
      ptxOf("kernel void convert(device int* out, device float* in) { *out = int(*in); }");
  EXPECT_THAT(ptx, HasSubstr("cvt.rzi.s32.f32"));
  EXPECT_THAT(ptx, Not(testing::ContainsRegex(R"(setp\.[a-z]*\.f32)")));
}

TEST(Ptx, FillsATileWithoutABranchBetweenItsLoads) {
  const std::string ptx =
      ptxOf(R"(kernel void stage(device float* out, device const float* in, constant uint& n,
                                                     uint t [[thread_index_in_threadgroup]]) {
    threadgroup float tile[1024];
    for (uint i = t; i < 1024; i += 256)
      if (t < n && i * i < n) tile[i] = in[i * n];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[t] = tile[3 * t];
  })");
  const size_t first = ptx.find("st.shared"), last = ptx.rfind("st.shared");
  EXPECT_EQ(countOf(ptx, "st.shared"), 4);
  EXPECT_THAT(ptx.substr(first, last - first), Not(HasSubstr("bra")));
}

TEST(Ptx, LoadsAnOldValueBeforeAPredicatedStoreOverwritesIt) {
  const std::string ptx =
      ptxOf(R"(kernel void replace(device float* out, device const float* in, constant uint2& n,
                                                       uint t [[thread_index_in_threadgroup]]) {
    threadgroup float tile[256];
    tile[t ^ 1] = t;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const float old = tile[t];
    if (t < n.x) tile[t] = in[t];
    if (t < n.y) out[t] = old;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[256 + t] = tile[t ^ 3];
  })");
  EXPECT_LT(ptx.find("ld.shared"), ptx.rfind("st.shared"));
}

TEST(Ptx, ALoadThatMovesUpDoesNotCrossAStoreThatMovesDown) {
  const std::string ptx = ptxOf(R"(kernel void order(device short* a, device const int* b, device int* c,
                                                     uint i [[thread_position_in_grid]]) {
    a[i] = 7;
    c[i] = b[i];
    c[i + 4096] = a[i & 1023];
  })");
  EXPECT_LT(ptx.find("st.global.b16"), ptx.find("ld.global.u16"));
  EXPECT_THAT(ptx, HasSubstr("ld.global.u16"));
}

TEST(Ptx, CopiesToThreadgroupMemoryDirectlyUnlessTheValueIsAlsoUsed) {
  const auto ptxWith = [](const std::string& term) {
    return ptxOf(R"(kernel void stage(device short* out, device const short* in, constant uint& width,
                                      uint t [[thread_index_in_threadgroup]]) {
      struct Row { short values[16]; };
      threadgroup Row tile[256];
      const Row row = *(device const Row*)(in + t * width);
      tile[t] = row;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[t] = tile[255 - t].values[t % 16] + )" +
                 term + "; }");
  };
  EXPECT_EQ(countOf(ptxWith("0"), "cp.async.cg"), 2);
  EXPECT_THAT(ptxWith("row.values[3]"), Not(HasSubstr("cp.async")));
}

} // namespace
} // namespace ingot::test
