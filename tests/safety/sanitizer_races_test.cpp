#include "safety/sanitized.h"

#include <fmt/format.h>

#include <numeric>
#include <random>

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

TEST(Races, EachComponentOfAVectorCounts) {
  const auto storing = [](const std::string& last) {
    return findings("((device int4*)out)[lane] = int4(lane, 7, in[lane], " + last + ");");
  };
  EXPECT_EQ(storing("9"), "");
  EXPECT_THAT(storing("i"), says("data race on argument 'out' at byte offset 12"));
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

TEST(Races, AtomicsInThreadgroupMemoryConflictOnlyWithPlainAccesses) {
  const std::string count =
      "scratch[i] = 0; threadgroup_barrier(mem_flags::mem_threadgroup);"
      "atomic_fetch_add_explicit((threadgroup atomic_int*)scratch, 1, memory_order_relaxed);";
  EXPECT_EQ(findings(count), "");
  EXPECT_THAT(findings(count + "out[i] = scratch[0];"), says("data race", "atomic write at", "load at"));
}

TEST(Races, AnAtomicConflictsWithALoadThroughAnotherArgument) {
  const std::string add = "atomic_fetch_add_explicit((device atomic_int*)out, in[0], memory_order_relaxed);";
  EXPECT_EQ(findings(add), "");
  EXPECT_THAT(findings(add, Grid::threads(64, 64), true), says("data race"));
}

/// The first `threads` of two threadgroups of 64 touch element `start + step * id` of `size` bytes.
struct Sweep {
  unsigned phase, size, start, step, threads;
  bool writes;

  bool meets(unsigned id, const Sweep& other, unsigned otherId) const {
    const unsigned at = (start + step * id) * size,
                   otherAt = (other.start + other.step * otherId) * other.size;
    return (writes || other.writes) && at < otherAt + other.size && otherAt < at + size;
  }
};

bool race(const std::vector<Sweep>& sweeps, bool inDevice) {
  for (const Sweep& a : sweeps)
    for (const Sweep& b : sweeps)
      for (unsigned i = 0; i < a.threads; ++i)
        for (unsigned j = 0; j < b.threads; ++j)
          if (i != j && (i / 64 == j / 64 ? a.phase == b.phase : inDevice) && a.meets(i, b, j))
            return true;
  return false;
}

TEST(Races, StridedAccessesRaceExactlyIfSomePairOfThreadsDoes) {
  std::mt19937 random(1);
  const auto pick = [&](std::vector<unsigned> choices) { return choices[random() % choices.size()]; };
  for (int round = 0; round < 120; ++round) {
    // With the index in the threadgroup, the compiler proves what it can.
    const bool inDevice = round % 3 == 1, isLocal = round % 3 == 2;
    std::string body = inDevice ? "device int* p = out;" : "threadgroup int p[256];";
    body += isLocal ? "const uint t = i;" : "const uint t = id;";
    std::vector<Sweep> sweeps;
    const unsigned usualStep = pick({1, 2});
    for (unsigned phase = 0; sweeps.size() < 3;) {
      const Sweep sweep{phase,
                        pick({4, 4, 4, 2}),
                        pick({0, 0, 1, 32, 64}),
                        pick({usualStep, usualStep, usualStep, 0, 3}),
                        pick({1, 20, 32, 64, isLocal ? 33U : 96U}),
                        random() % 2 == 0};
      if (sweep.start + sweep.step * (sweep.threads - 1) >= 256 || (sweep.writes && !sweep.step))
        continue;
      sweeps.push_back(sweep);
      const std::string element = fmt::format("(({} {}*)p)[{} + {} * t]", inDevice ? "device" : "threadgroup",
                                              sweep.size == 2 ? "short" : "int", sweep.start, sweep.step);
      body += fmt::format("\nif (t < {}) {{ {}; }}", sweep.threads,
                          sweep.writes ? fmt::format("{} = {}000 + id", element, sweeps.size())
                                       : "int x = " + element);
      if (random() % 3 == 0) {
        body += "threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);";
        ++phase;
      }
    }
    const std::string found = findings(body, twoThreadgroups);
    if (race(sweeps, inDevice))
      EXPECT_THAT(found, says("data race")) << body;
    else
      EXPECT_EQ(found, "") << body;
  }
}

TEST(Races, OneThreadThatStraysFromItsOwnElementsIsFound) {
  const auto with = [](const std::string& access) {
    return findings("threadgroup int tile[8][9]; tile[i / 8][i % 8] = 1;" + access);
  };
  EXPECT_EQ(with("tile[i / 8][i % 8] += 1; if (i % 8 == 7) tile[i / 8][8] = i;"), "");
  EXPECT_THAT(with("if (i % 8 >= 6) tile[i / 8][8] = i;"), says("data race"));
  EXPECT_THAT(with("if (i != 9) return; out[0] = tile[1][2];"), says("data race"));
  EXPECT_THAT(with("out[i] = tile[i / 8][i == 63 ? 0 : i % 8];"), says("data race"));
  EXPECT_THAT(with("for (int k = 0; k < in[1]; ++k) out[i] += tile[i / 8][min(i % 8 + k, 7u)];"),
              says("data race"));
  EXPECT_THAT(with("if (in[i] == 5) out[i] = tile[i / 8][(i % 8) ^ 1];"), says("data race"));
}

/// Long enough for other cores to join in.
class ManyThreadgroups : public testing::Test {
protected:
  static constexpr int count = 1 << 19;

  /// Adds 1 to each of `values`, and then runs `ending`.
  std::string run(const std::string& ending, std::vector<int>& values) const {
    const Library library(device_,
                          withPrelude("kernel void k(device int* out, uint id [[thread_position_in_grid]],"
                                      "uint count [[threads_per_grid]]) { out[id] += 1;\n" +
                                      ending + "}"),
                          {.sanitize = true});
    values.resize(count + 4);
    std::iota(values.begin(), values.end(), 0);
    const Stream stream(device_);
    stream.launch(library.kernel("k"), Grid::threads(count, 256),
                  Argument::memory(values.data(), values.size() * sizeof(int)));
    try {
      stream.wait();
    } catch (const KernelError& error) {
      return error.what();
    }
    return "";
  }

  static void expectEachAddedOnce(const std::vector<int>& values) {
    for (int index = 0; index < count; ++index)
      ASSERT_EQ(values[index], index + 1);
  }

private:
  const Device device_{"cpu"};
};

TEST_F(ManyThreadgroups, ARaceBetweenTheFirstAndTheLastIsFoundAsIfTheyRanInOrder) {
  std::vector<int> values;
  for (int round = 0; round < 5; ++round) {
    EXPECT_EQ(run("if (id == 3) out[count] += 7; if (id == count - 1) out[count + 1] = out[count];", values),
              "kernel 'k': the sanitizer found 1 fault\n"
              "  data race between threadgroups on argument 'out' at byte offset 2097152\n"
              "    store at source.metal:2 by thread 3 of threadgroup 0\n"
              "    load at source.metal:2 by thread 255 of threadgroup 2047");
    expectEachAddedOnce(values);
    EXPECT_EQ(values[count + 1], count + 7);
  }
}

TEST_F(ManyThreadgroups, StoresOfOneValueFromAllAreNoFault) {
  std::vector<int> values;
  EXPECT_EQ(run("if (id % 1000 == 0) out[count] = 5;", values), "");
  expectEachAddedOnce(values);
  EXPECT_EQ(values[count], 5);
}

TEST_F(ManyThreadgroups, AMisalignedStoreHappensOnce) {
  std::vector<int> values;
  EXPECT_THAT(run("if (id == count - 1) *(device int*)((device char*)(out + count) + 1) += 1;", values),
              says("misaligned", "thread 255 of threadgroup 2047"));
  expectEachAddedOnce(values);
  EXPECT_EQ(values[count], count + 256);
}

TEST(Races, AWaitForAnotherThreadgroupEndsEvenIfTheRecordsOutgrowTheirBudget) {
  const Device device("cpu");
  const Library library(device, withPrelude(R"(
    kernel void k(device uint* flags, device uchar* out, constant uint& n, uint g [[threadgroup_position_in_grid]]) {
      while (g > 0 && flags[g - 1] == 0)
        atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_device);
      for (uint j = 0; g == 0 && j < n; j += 256)
        out[j] += 1;
      flags[g] = 1;
    })"),
                        {.sanitize = true});
  constexpr uint32_t size = 64'000'000;
  const Stream stream(device);
  stream.launch(library.kernel("k"), Grid::threads(4, 1), Buffer(device, 16), Buffer(device, size), size);
  EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("data race", "'flags'"));
}

TEST(Races, ThreadsOfAPlaneAreNamedByPosition) {
  EXPECT_THAT(findings("out[id] = ids.y;", Grid::threads({4, 4}, {4, 2})),
              says("thread (0, 0, 0) of threadgroup (0, 0, 0)", "thread (0, 1, 0) of threadgroup (0, 0, 0)"));
}

} // namespace
} // namespace ingot::test
