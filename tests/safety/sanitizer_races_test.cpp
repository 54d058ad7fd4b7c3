#include "safety/sanitized.h"

namespace ingot::test {
namespace {

const Grid twoThreadgroups = Grid::threads(128, 64);

TEST(Races, AWriteAfterReadsWithNoBarrierBetween) {
  EXPECT_EQ(findings(R"(
    threadgroup int tile[64];
    tile[i] = in[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = tile[63 - i];
    if (i == 40) tile[40] = 0;)"),
            "kernel 'k': the sanitizer found 1 fault\n"
            "  data race on threadgroup variable 'tile' at byte offset 160\n"
            "    load at source.metal:4 by thread 23 of threadgroup 0\n"
            "    store at source.metal:5 by thread 40 of threadgroup 0");
}

TEST(Races, AWriteRacesWithOtherReadersEvenIfItsOwnThreadReadLast) {
  EXPECT_THAT(findings(R"(
    scratch[i] = 1;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = scratch[0];
    if (i == 63) scratch[0] = 2;)"),
              says("data race on argument 'scratch'", "source.metal:3", "source.metal:4"));
}

TEST(Races, ATreeReductionWithBarriersHasNone) {
  EXPECT_EQ(findings(R"(
    scratch[i] = in[id];
    for (uint stride = 32; stride > 0; stride /= 2) {
      threadgroup_barrier(mem_flags::mem_threadgroup);
      if (i < stride) scratch[i] += scratch[i + stride];
    }
    if (i == 0) out[group] = scratch[0];)",
                     twoThreadgroups),
            "");
}

TEST(Races, TheNextRoundOfALoopOverwritesWhatIsBeingRead) {
  EXPECT_THAT(findings(R"(
    for (int round = 0; round < in[1]; ++round) {
      scratch[i] = in[i] + round;
      threadgroup_barrier(mem_flags::mem_threadgroup);
      out[i] += scratch[63 - i];
    })"),
              says("found 1 fault", "source.metal:2", "source.metal:4"));
}

TEST(Races, ABarrierDoesNotOrderThreadgroups) {
  EXPECT_THAT(findings(R"(
    if (id == 0) out[200] = 5;
    threadgroup_barrier(mem_flags::mem_device);
    out[id] = out[200];)",
                       twoThreadgroups),
              says("data race between threadgroups on argument 'out' at byte offset 800",
                   "store at source.metal:1 by thread 0 of threadgroup 0",
                   "load at source.metal:3 by thread 0 of threadgroup 1"));
}

TEST(Races, WholeRowsThatOverlapAreFound) {
  EXPECT_THAT(findings("out[i] = group;", twoThreadgroups), says("between threadgroups"));
  EXPECT_THAT(findings("out[lane] = i;"), says("thread 0 of", "thread 32 of"));
  EXPECT_THAT(findings("int x = out[lane]; if (i >= 32) out[lane] = x + 1;"), says("load at", "store at"));
}

TEST(Races, ABarrierOrdersOnlyTheMemoryThatItNames) {
  const auto with = [](const std::string& flags) {
    return findings("out[i] = 0; threadgroup_barrier(mem_flags::" + flags + "); out[64 + i] = out[63 - i];");
  };
  EXPECT_THAT(with("mem_threadgroup"), says("data race", "lacks mem_flags::mem_device"));
  EXPECT_EQ(with("mem_device"), "");
}

TEST(Races, ASimdgroupBarrierOrdersOnlyItsOwnLanes) {
  const auto reading = [](const std::string& index) {
    return findings("scratch[i] = 0; simdgroup_barrier(mem_flags::mem_threadgroup); out[i] = scratch[" +
                    index + "];");
  };
  EXPECT_EQ(reading("i ^ 1"), "");
  EXPECT_THAT(reading("i ^ 32"), says("data race"));
  EXPECT_THAT(findings("scratch[i] = 0; out[i] = scratch[i ^ 1];"), says("data race"));
}

TEST(Races, StoresOfOneValueAgreeAndOthersDoNot) {
  EXPECT_EQ(findings("out[i / 32] = simd_sum(in[i]); out[5] = 0;"), "");
  EXPECT_THAT(findings("out[0] = in[i];"), says("data race", "thread 0 of", "thread 1 of"));
  EXPECT_THAT(findings("if (i < 32) scratch[0] = 1; else out[i] = scratch[0];"), says("data race"));
}

TEST(Races, NeighbouringBytesAreApart) {
  EXPECT_EQ(findings("((device uchar*)out)[id] += 1;", twoThreadgroups), "");
  EXPECT_THAT(findings("if (i == 0) ((device uchar*)out)[7] = 9; if (i == 1) out[100] = out[1];"),
              says("data race"));
}

TEST(Races, OneBufferBoundTwiceIsOneMemory) {
  const std::string shift = "out[i] = in[i + 1];";
  EXPECT_EQ(findings(shift), "");
  EXPECT_THAT(findings(shift, Grid::threads(64, 64), true), says("data race"));
}

TEST(Races, AtomicsConflictOnlyWithPlainAccesses) {
  const std::string add = "atomic_fetch_add_explicit((device atomic_int*)out, 1, memory_order_relaxed);\n";
  EXPECT_EQ(findings(add, twoThreadgroups), "");
  EXPECT_THAT(findings("if (id == 0) out[0] = 0;\n" + add),
              says("store at source.metal:1", "atomic write at source.metal:2"));
  EXPECT_THAT(findings(add + "if (id == 63) out[1] = out[0];"), says("data race"));
}

TEST(Races, AFenceAndAnAtomicHandDataToTheLastThreadgroup) {
  const auto with = [](const std::string& fence) {
    return findings(
        "if (i == 0) { out[10 + group] = 0;" + fence +
            "if (atomic_fetch_add_explicit((device atomic_int*)out, 1, memory_order_relaxed) == 2) {" +
            fence + "out[20] = out[10] + out[11]; } }",
        twoThreadgroups);
  };
  EXPECT_EQ(with("atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst);"), "");
  EXPECT_THAT(with(""), says("data race between threadgroups"));
}

TEST(Races, ThreadsOfAPlaneAreNamedByPosition) {
  EXPECT_THAT(findings("out[id] = ids.y;", Grid::threads({4, 4}, {4, 2})),
              says("thread (0, 0, 0) of threadgroup (0, 0, 0)", "thread (0, 1, 0) of threadgroup (0, 0, 0)"));
}

} // namespace
} // namespace ingot::test
