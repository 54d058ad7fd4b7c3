#include "compiler/passes/ir.h"

namespace ingot::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* positions = R"(
  define void @ingot_kernel(ptr addrspace(1) %a) {
    %x = call i32 @__ingot_thread_position(i32 0)
    %y = call i32 @__ingot_thread_position(i32 1)
    %width = call i32 @__ingot_threadgroup_size(i32 0)
    %row = mul i32 %y, %width
    %index = add i32 %row, %x
    store i32 %index, ptr addrspace(1) %a
    ret void
  })";

TEST(Variant, PositionsInFullThreadgroupsFollowFromTheIndex) {
  for (const bool isLastAxisRagged : {false, true})
    EXPECT_THAT(
        specialized(portable(positions), {.threadgroup = {16, 4, 1}, .ragged = {false, isLastAxisRagged}})
            .text,
        AllOf(HasSubstr("range(i32 0, 64) i32 @__ingot_thread_index"), Not(HasSubstr("thread_position")),
              Not(HasSubstr("threadgroup_size"))));
}

TEST(Variant, PositionsStayWhereRowsMayBeShort) {
  EXPECT_THAT(specialized(portable(positions), {.threadgroup = {16, 4, 1}, .ragged = {true}}).text,
              AllOf(HasSubstr("range(i32 0, 4) i32 @__ingot_thread_position(i32 1)"),
                    HasSubstr("range(i32 1, 17) i32 @__ingot_threadgroup_size(i32 0)")));
}

TEST(Unrolling, TurnsAnArrayIntoRegisters) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %sums = alloca [100 x float]
      br label %fill
    fill:
      %i = phi i32 [0, %0], [%i.next, %fill]
      %from = getelementptr float, ptr addrspace(1) %a, i32 %i
      %to = getelementptr float, ptr %sums, i32 %i
      %x = load float, ptr addrspace(1) %from
      %y = fmul float %x, %x
      store float %y, ptr %to
      %i.next = add i32 %i, 1
      %more = icmp slt i32 %i.next, 100
      br i1 %more, label %fill, label %end
    end:
      %last = getelementptr float, ptr %sums, i32 99
      %r = load float, ptr %last
      store float %r, ptr addrspace(1) %a
      ret void
    })"));
  EXPECT_THAT(kernel.text, AllOf(Not(HasSubstr("alloca")), Not(HasSubstr("phi"))));
  EXPECT_EQ(kernel.accesses, 2);
}

TEST(LockStep, ThreadgroupMemoryIsReadAgainAfterAnyStoreToIt) {
  const Lowered kernel = specialized(portable(R"(
    @s = addrspace(3) global [257 x i32] undef
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %i = call i32 @__ingot_thread_index()
      %mine = getelementptr i32, ptr addrspace(3) @s, i32 %i
      %next = getelementptr i32, ptr addrspace(3) %mine, i32 1
      %before = load i32, ptr addrspace(3) %next
      store i32 %i, ptr addrspace(3) %mine
      %after = load i32, ptr addrspace(3) %next
      %again = load i32, ptr addrspace(3) %next
      store i32 %before, ptr addrspace(3) %mine
      %product = mul i32 %after, %again
      store i32 %product, ptr addrspace(1) %a
      ret void
    })"));
  EXPECT_EQ(occurrences(kernel.text, "load i32, ptr addrspace(3)"), 2) << kernel.text;
  EXPECT_EQ(occurrences(kernel.text, "store i32"), 3) << kernel.text;
}

TEST(LockStep, EqualSimdOperationsInTwoBranchesStayApart) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %i = call i32 @__ingot_thread_index()
      %unused = call i32 @__ingot_simd_reduce(i32 %i, i32 0, i32 32)
      %low = icmp ult i32 %i, 7
      br i1 %low, label %yes, label %no
    yes:
      %x = call i32 @__ingot_simd_reduce(i32 %i, i32 0, i32 32)
      br label %end
    no:
      %y = call i32 @__ingot_simd_reduce(i32 %i, i32 0, i32 32)
      br label %end
    end:
      %r = phi i32 [%x, %yes], [%y, %no]
      store i32 %r, ptr addrspace(1) %a
      ret void
    })"));
  EXPECT_EQ(occurrences(kernel.text, "call i32 @__ingot_simd_reduce"), 2) << kernel.text;
}

TEST(Scalarizing, LeavesNoAggregatesOrOddIntegers) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
      %i = call i32 @__ingot_thread_index()
      %low = icmp ult i32 %i, 7
      %x = load { float, i8, i24 }, ptr addrspace(1) %a
      %y = load { float, i8, i24 }, ptr addrspace(1) %b
      %z = select i1 %low, { float, i8, i24 } %x, { float, i8, i24 } %y
      store { float, i8, i24 } %z, ptr addrspace(1) %c
      ret void
    })"));
  EXPECT_EQ(occurrences(kernel.text, "store "), 4) << kernel.text;
}

TEST(Scalarizing, CopiesUseTheWidestAlignedPiecesOrALoop) {
  const Lowered kernel = specialized(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
      call void @llvm.memcpy(ptr addrspace(1) align 16 %a, ptr addrspace(1) align 16 %b, i64 20, i1 false)
      call void @llvm.memset(ptr addrspace(1) align 2 %c, i8 1, i64 4000, i1 false)
      ret void
    })"));
  EXPECT_EQ(occurrences(kernel.text, "store i64"), 2) << kernel.text;
  EXPECT_EQ(occurrences(kernel.text, "store i32"), 1) << kernel.text;
  EXPECT_EQ(occurrences(kernel.text, "store i16 257"), 1) << kernel.text;
}

} // namespace
} // namespace ingot::test
