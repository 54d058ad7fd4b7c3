#include "safety/sanitized.h"

namespace ingot::test {
namespace {

TEST(SanitizedBounds, ALoadPastTheEndIsReportedEvenIfDiscarded) {
  EXPECT_THAT(findings(R"(
    int x = in[i + 200];
    out[i] = i + 200 < 256 ? x : 0;)"),
              says("out of bounds load from argument 'in' at byte offset 1024; it has 1024 bytes",
                   "at source.metal:1 by thread 56 of threadgroup 0"));
  EXPECT_THAT(findings("int unused = in[-1];"), says("out of bounds load", "offset -4"));
}

TEST(SanitizedBounds, EachFaultyLineIsReportedOnce) {
  EXPECT_THAT(findings(R"(
    int values[4] = {};
    for (int k = 0; k < 8; ++k) out[i] += values[k];
    out[i + 1000] = 1;)"),
              says("found 2 faults", "load from private variable 'values'", "source.metal:2",
                   "store to argument 'out'", "source.metal:3"));
}

TEST(SanitizedBounds, AnArrayPassedByValueEndsAtItsLastElement) {
  const Device device("cpu");
  const Library library(device,
                        withPrelude("kernel void k(device int* out, constant int* values,"
                                    "uint i [[thread_position_in_grid]]) { out[i] = values[i]; }"),
                        {.sanitize = true});
  const Buffer out = Buffer::copyOf(device, std::vector<int>(4));
  const Stream stream(device);
  const auto reading = [&](unsigned count) {
    stream.launch(library.kernel("k"), Grid::threads(count, count), out, std::array{1, 2, 3});
    stream.wait();
  };
  EXPECT_NO_THROW(reading(3));
  EXPECT_THAT([&] { reading(4); },
              testing::ThrowsMessage<KernelError>(says("load from argument 'values'", "it has 12 bytes")));
}

TEST(SanitizedBounds, VariablesThatShareANameBothKeepIt) {
  EXPECT_THAT(findings("{ threadgroup int t[64]; t[i] = 1; } { threadgroup int t[64]; t[i + 1] = 1; }"),
              says("threadgroup variable 't'"));
}

TEST(SanitizedValues, NestedStructsOfHalvesPassThroughFunctions) {
  EXPECT_EQ(findings(R"(
    struct Inner { half a, b; };
    struct Outer { Inner inner; };
    const auto make = [](int x) { return Outer{{half(x), half(x + 1)}}; };
    *(device Outer*)(out + 2 * i) = make(in[i]);
    out[2 * i + 1] = float4(half4(((device const half4*)in)[i]) * 2.0h).y;)"),
            "");
}

TEST(SanitizedBounds, APointerIntoATableOrABufferIsCheckedAgainstTheRightOne) {
  const auto reading = [](const std::string& index) {
    return findings(
        "constant int table[2] = {1, 2}; constant int* p = i % 2 ? table : (constant int*)ulong(in);"
        "out[i] = p[" +
        index + "];");
  };
  EXPECT_EQ(reading("i % 2 ? 1 : 200"), "");
  EXPECT_THAT(reading("200"), says("found 1 fault", "constant variable 'table'"));
}

TEST(SanitizedBounds, AVectorAtAnOddOffsetIsMisaligned) {
  EXPECT_THAT(findings("if (i == 0) *(device uchar4*)((device uchar*)out + 1) = uchar4(1, 2, 3, 4);"),
              says("misaligned store to argument 'out' at byte offset 1", "multiple of 4", "source.metal:1"));
  EXPECT_EQ(findings("if (i == 0) *(device packed_uchar4*)((device uchar*)out + 1) = uchar4(1, 2, 3, 4);"),
            "");
}

TEST(Uninitialised, ThreadgroupMemoryThatNoThreadWrote) {
  EXPECT_THAT(findings(R"(
    threadgroup float tile[64];
    if (i < 60) tile[i] = 1;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    float x = tile[i];
    out[i] = x * 2;)"),
              says("uninitialised value of threadgroup variable 'tile', read at source.metal:4",
                   "stored at source.metal:5 by thread 60 of threadgroup 0"));
}

TEST(Uninitialised, EachThreadgroupStartsWithNothing) {
  EXPECT_THAT(findings("if (group == 0) scratch[i] = 1; out[id] = scratch[i];", Grid::threads(128, 64)),
              says("uninitialised value of argument 'scratch'", "threadgroup 1"));
}

TEST(Uninitialised, AThreadgroupCounterThatWasNeverCleared) {
  EXPECT_THAT(
      findings(
          "out[atomic_fetch_add_explicit((threadgroup atomic_int*)scratch, 1, memory_order_relaxed)] = 1;"),
      says("uninitialised", "used in an address"));
}

TEST(Uninitialised, PrivateScalarsAndArrays) {
  EXPECT_THAT(findings(R"(
    float sum;
    for (int k = 0; k < in[2]; ++k) sum += in[k];
    if (sum > 0) out[i] = 1;)"),
              says("uninitialised value of private variable 'sum'", "used in a branch at source.metal:3"));
  EXPECT_THAT(findings("int values[8]; values[i % 7] = 1; out[i] = values[i % 8];"),
              says("private variable 'values'", "thread 7 of"));
  EXPECT_THAT(findings("int4 v; v.x = v.y = v.z = 1; ((device int4*)out)[i] = v;"),
              says("private variable 'v'"));
}

TEST(Uninitialised, ValuesThatAreOnlyCopiedOrDiscardedAreNoFault) {
  EXPECT_EQ(findings(R"(
    struct Padded { char tag; int value; };
    Padded padded; padded.tag = 1; padded.value = 2;
    int3 vector; vector.x = vector.y = vector.z = 3;
    uchar4 bytes; bytes.y = 4;
    int maybe;
    if (i < 8) scratch[i] = maybe = 5;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    int copy = scratch[i] + maybe;
    out[i] = (i < 8 ? copy : 0) + (as_type<uint>(bytes) >> 8 & 0xff) + (copy > 0 && i < 8);
    if (i == 0) { *(device Padded*)(out + 100) = padded; *(device int3*)(out + 104) = vector; })"),
            "");
}

TEST(Uninitialised, BitFieldsAreWrittenOneAtATime) {
  const auto after = [](const std::string& stores) {
    return findings("struct Fields { int a : 3; uint b : 7; int c : 22; } pair[2], one;"
                    "thread Fields& f = pair[i & 1]; one.a = 0; one.b = i; one.c = -1;" +
                    stores + "out[i] = f.a + f.b + f.c + one.a + one.b + one.c;");
  };
  EXPECT_EQ(after("f.a = in[i]; f.b = i; f.c = 0;"), "");
  EXPECT_THAT(after("f.a = in[i]; f.b = i;"), says("uninitialised value of private variable 'pair'"));
}

TEST(Uninitialised, ARowOfAMatrixSpoilsOnlyThatRowOfTheProduct) {
  const auto storing = [](const std::string& count) {
    return findings(R"(
      threadgroup float a[64], product[64];
      for (uint k = i; k < 56; k += 32) a[k] = 1;
      simdgroup_barrier(mem_flags::mem_threadgroup);
      simdgroup_float8x8 left, result;
      simdgroup_load(left, a, 8);
      simdgroup_multiply(result, left, simdgroup_float8x8(1));
      simdgroup_store(result, product, 8);
      simdgroup_barrier(mem_flags::mem_threadgroup);
      for (uint k = i; k < )" +
                        count + "; k += 32) out[k] = product[k];",
                    Grid::threads(32, 32));
  };
  EXPECT_EQ(storing("56"), "");
  EXPECT_THAT(storing("57"), says("uninitialised value of threadgroup variable 'a'"));
}

TEST(Uninitialised, NestedStructsThatAreReturnedByValueAreFollowed) {
  const auto storing = [](const std::string& row) {
    return findings(
        "struct Rows { float4 rows[2]; static Rows make(float x) { Rows r; r.rows[0] = x; return r; } };"
        "out[i] = Rows::make(in[i]).rows[" +
        row + "].y;");
  };
  EXPECT_EQ(storing("0"), "");
  EXPECT_THAT(storing("1"), says("uninitialised"));
}

TEST(InactiveLanes, AreReportedOnlyWhereTheirValuesAreUsed) {
  const auto storingIf = [](const std::string& condition) {
    return findings(R"(
      int sum = in[i];
      for (ushort distance = 16; distance > 0; distance /= 2) sum += simd_shuffle_down(sum, distance);
      if ()" + condition +
                        ") out[i] = sum;",
                    Grid::threads(33, 33));
  };
  EXPECT_THAT(storingIf("lane == 0"), says("value from an inactive lane, taken at source.metal:2",
                                           "stored at source.metal:3 by thread 32"));
  EXPECT_EQ(storingIf("i == 0"), "");
}

TEST(DivergentBarriers, OneThreadEntersAndTheOthersGoRound) {
  EXPECT_THAT(findings(R"(
    if (i == 3)
      threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = 1;)"),
              says("divergent barrier at source.metal:2", "reached by thread 3 of", "skipped by thread"));
}

TEST(DivergentBarriers, SimdgroupsMeetDifferentOnes) {
  EXPECT_THAT(findings(R"(
    if (i < 32) { out[i] = 1; threadgroup_barrier(mem_flags::mem_none); }
    else threadgroup_barrier(mem_flags::mem_none);)"),
              says("divergent barrier at source.metal:1"));
}

TEST(DivergentBarriers, ALoopWhoseCountDiffers) {
  EXPECT_THAT(findings(R"(
    for (int k = i; k < in[99]; k += 64) threadgroup_barrier(mem_flags::mem_none);
    threadgroup_barrier(mem_flags::mem_none);)"),
              says("divergent barrier at source.metal:1"));
}

TEST(DivergentBarriers, AConditionThatABranchOrMemoryMadeDiffer) {
  const std::string guarded = "if (flag) threadgroup_barrier(mem_flags::mem_none); out[i + 64] = 1;";
  EXPECT_THAT(findings("int flag = 0; if (i == 3) { out[0] = 1; flag = 1; }" + guarded), says("divergent"));
  EXPECT_THAT(findings("int flag = 0; while (flag * flag < i) ++flag;" + guarded), says("divergent"));
  EXPECT_THAT(
      findings("int flag = atomic_exchange_explicit((device atomic_int*)out, 0, memory_order_relaxed);" +
               guarded),
      says("divergent"));
}

TEST(DivergentBarriers, AnEarlyReturnAndAUniformBranchAreNoFault) {
  EXPECT_EQ(findings(R"(
    for (int round = 0; round < in[2]; ++round) {
      if (i > 50 - 20 * round) { out[id] = round; return; }
      if (group == 1) threadgroup_barrier(mem_flags::mem_none);
      threadgroup_barrier(mem_flags::mem_none);
    }
    out[id] = 9;)",
                     Grid::threads(128, 64)),
            "");
}

TEST(Portability, FastTanhOverflowsOnAMac) {
  EXPECT_THAT(findings("out[i] = fast::tanh(float(in[49]));"),
              says("not portable", "fast::tanh", "source.metal:1"));
  EXPECT_EQ(findings("out[i] = fast::tanh(float(in[9])) + precise::tanh(float(in[49]));"), "");
}

} // namespace
} // namespace ingot::test
