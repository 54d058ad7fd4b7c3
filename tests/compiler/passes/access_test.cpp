#include "compiler/passes/ir.h"

#include <fmt/format.h>

namespace ingot::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// Each thread below the stride copies the element `stride` above its own, for halving strides.
PortableKernel treeReduction(unsigned length) {
  return portable(fmt::format(R"(
    @s = addrspace(3) global [{} x float] undef
    define void @ingot_kernel() {{
      %i = call i32 @__ingot_thread_index()
      br label %step
    step:
      %stride = phi i32 [128, %0], [%half, %meet]
      %works = icmp ult i32 %i, %stride
      br i1 %works, label %add, label %meet
    add:
      %j = add i32 %i, %stride
      %wide = zext i32 %j to i64
      %other = getelementptr float, ptr addrspace(3) @s, i64 %wide
      %mine = getelementptr float, ptr addrspace(3) @s, i32 %i
      %x = load float, ptr addrspace(3) %other
      store float %x, ptr addrspace(3) %mine
      br label %meet
    meet:
      call void @__ingot_threadgroup_barrier(i32 2)
      %half = lshr i32 %stride, 1
      %more = icmp ne i32 %half, 0
      br i1 %more, label %step, label %end, !llvm.loop !0
    end:
      ret void
    }}
    !0 = distinct !{{!0, !{{!"llvm.loop.unroll.disable"}}}})",
                              length));
}

TEST(Ranges, ProveAnIndexFromItsLoopAndItsBranch) {
  const Lowered kernel = specialized(treeReduction(256));
  EXPECT_EQ(kernel.accesses, 2);
  EXPECT_EQ(kernel.checkedAccesses, 0) << kernel.text;
}

TEST(Ranges, KeepTheCheckOfAnArrayOneTooShort) {
  const Lowered kernel = specialized(treeReduction(255));
  EXPECT_EQ(kernel.checkedAccesses, 1) << kernel.text;
  EXPECT_THAT(kernel.objectNames, Contains("threadgroup variable 's'"));
}

TEST(Accesses, AreUncheckedOnRequest) {
  EXPECT_EQ(
      specialized(treeReduction(16), {.threadgroup = {256, 1, 1}}, {.boundsChecks = false}).checkedAccesses,
      0);
}

TEST(Accesses, AStoreThatAlwaysMissesItsArrayIsKept) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel() {
      %array = alloca [4 x i32]
      %p = getelementptr i32, ptr %array, i32 4
      store i32 1, ptr %p
      ret void
    })"));
  EXPECT_THAT(kernel.text, HasSubstr("null, i64 16, i64 16,"));
  EXPECT_THAT(kernel.objectNames, Contains("private variable 'array'"));
}

TEST(Offsets, APointerThatAdvancesCountsFromZero) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(4) %b) {
      %i = call i32 @__ingot_grid_position(i32 0)
      %start = getelementptr float, ptr addrspace(1) %a, i32 %i
      %count = load i64, ptr addrspace(4) %b
      %stop = getelementptr float, ptr addrspace(1) %start, i64 %count
      br label %loop
    loop:
      %p = phi ptr addrspace(1) [%start, %0], [%q, %loop]
      store float 1.0, ptr addrspace(1) %p
      %q = getelementptr float, ptr addrspace(1) %p, i32 32
      %more = icmp ult ptr addrspace(1) %q, %stop
      br i1 %more, label %loop, label %end
    end:
      ret void
    })"));
  EXPECT_THAT(kernel.text, ContainsRegex(R"(phi i64 \[ 0, )"));
  EXPECT_THAT(kernel.text, Not(HasSubstr("phi ptr")));
}

constexpr const char* tableOrArgument = R"(
  @table = addrspace(4) constant [2 x i32] [i32 5, i32 6]
  define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(4) %b) {
    %i = call i32 @__ingot_grid_position(i32 0)
    %odd = trunc i32 %i to i1
    %source = select i1 %odd, ptr addrspace(4) @table, ptr addrspace(4) %b
    %p = getelementptr i32, ptr addrspace(4) %source, i32 %i
    %x = load i32, ptr addrspace(4) %p
    store i32 %x, ptr addrspace(1) %a
    ret void
  })";

TEST(Accesses, APointerIntoEitherOfTwoSpacesIsReadInBoth) {
  EXPECT_EQ(specialized(portable(tableOrArgument)).checkedAccesses, 3);
  EXPECT_EQ(specialized(portable(tableOrArgument), {.inlineSizes = {0, 8}}).checkedAccesses, 2);
}

TEST(Accesses, AnArgumentPassedByValueIsReadFromTheBlock) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(4) %b) {
      %x = load i32, ptr addrspace(4) %b
      %threads = call i32 @__ingot_grid_threads(i32 1)
      %sum = add i32 %x, %threads
      store i32 %sum, ptr addrspace(1) %a
      ret void
    })"),
                                     {.inlineSizes = {0, 4}});
  EXPECT_EQ(kernel.accesses, 1);
  EXPECT_EQ(occurrences(kernel.text, "load i32, ptr addrspace(4)"), 2) << kernel.text;
}

TEST(Provenance, SurvivesArithmeticOnTheAddress) {
  const PortableKernel kernel = portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %address = ptrtoint ptr addrspace(1) %a to i64
      %above = add i64 %address, 15
      %aligned = and i64 %above, -16
      %p = inttoptr i64 %aligned to ptr addrspace(1)
      store i32 1, ptr addrspace(1) %p
      ret void
    })");
  EXPECT_FALSE(kernel.info.followsAddresses);
  EXPECT_TRUE(kernel.info.arguments[0].isWritten);
  EXPECT_EQ(specialized(kernel).accesses, 1);
}

TEST(Provenance, AnAddressInMemoryIsSearchedForOnlyIfBoundsAreChecked) {
  const PortableKernel kernel = portable(R"(
    define void @ingot_kernel(ptr addrspace(4) %a) {
      %p = load ptr addrspace(1), ptr addrspace(4) %a
      store i32 1, ptr addrspace(1) %p
      ret void
    })");
  EXPECT_TRUE(kernel.info.followsAddresses);
  EXPECT_THAT(specialized(kernel).text, HasSubstr("search:"));
  EXPECT_THAT(specialized(kernel, {}, {.boundsChecks = false}).text, Not(HasSubstr("search:")));
}

TEST(Provenance, ATableOfPointersHoldsInventedAddresses) {
  const Lowered kernel = specialized(portable(R"(
    @first = addrspace(4) constant [2 x i32] [i32 1, i32 2]
    @second = addrspace(4) constant [2 x i32] [i32 3, i32 4]
    @both = addrspace(4) constant [2 x ptr addrspace(4)] [ptr addrspace(4) @first, ptr addrspace(4) @second]
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %i = call i32 @__ingot_grid_position(i32 0)
      %slot = getelementptr i64, ptr addrspace(4) @both, i32 %i
      %p = load ptr addrspace(4), ptr addrspace(4) %slot
      %x = load i32, ptr addrspace(4) %p
      store i32 %x, ptr addrspace(1) %a
      ret void
    })"));
  EXPECT_THAT(kernel.text, ContainsRegex("@both = .*inttoptr.*inttoptr"));
  EXPECT_THAT(kernel.objectNames, Contains("constant variable 'second'"));
}

} // namespace
} // namespace ingot::test
