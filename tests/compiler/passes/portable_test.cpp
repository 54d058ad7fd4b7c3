#include "compiler/passes/guard.h"
#include "compiler/passes/ir.h"

#include <fmt/format.h>
#include <llvm/Support/ErrorHandling.h>

namespace ingot::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto isRefusedWith(const std::string& part) {
  return testing::ThrowsMessage<CompileError>(HasSubstr(part));
}

/// The portable form of a kernel that stores `%r`.
std::string storing(const std::string& code) {
  return textOf(portable("define void @ingot_kernel(ptr addrspace(1) %a) {\n" + code +
                         "\n store i32 %r, ptr addrspace(1) %a\n ret void }"));
}

TEST(Semantics, ShiftCountsAreMasked) {
  EXPECT_THAT(storing("%r = shl nsw i32 1, 33"), HasSubstr("store i32 2,"));
}

TEST(Semantics, DivisionNeverTraps) {
  EXPECT_THAT(storing("%r = udiv i32 7, 0"), HasSubstr("store i32 7,"));
  EXPECT_THAT(storing("%r = sdiv i32 -2147483648, -1"), HasSubstr("store i32 -2147483648,"));
  EXPECT_THAT(storing("%r = sdiv i32 6, -1"), HasSubstr("store i32 -6,"));
  EXPECT_THAT(storing("%r = srem i32 -2147483648, -1"), HasSubstr("store i32 0,"));
}

TEST(Semantics, ConversionsSaturateAndNaNIsZero) {
  EXPECT_THAT(storing("%r = fptosi float 1.0e10 to i32"), HasSubstr("store i32 2147483647,"));
  EXPECT_THAT(storing("%r = fptoui float 0x7FF8000000000000 to i32"), HasSubstr("store i32 0,"));
}

TEST(Semantics, SignedOverflowWraps) {
  EXPECT_THAT(storing(R"(
    %x = load i32, ptr addrspace(1) %a
    %y = add nsw i32 %x, 1
    %grows = icmp sgt i32 %y, %x
    %r = zext i1 %grows to i32)"),
              HasSubstr("2147483647"));
}

TEST(Semantics, ABranchOnAnUninitialisedVariableGoesOneWay) {
  EXPECT_THAT(storing(R"(
      %variable = alloca i32
      %x = load i32, ptr %variable, !noundef !{}
      %c = icmp eq i32 %x, 5
      br i1 %c, label %yes, label %end
    yes:
      br label %end
    end:
      %r = phi i32 [1, %yes], [2, %0])"),
              HasSubstr("store i32 2,"));
}

TEST(Semantics, AReadOutsideAConstantTableIsZero) {
  EXPECT_THAT(specialized(portable(R"(
    @table = constant [2 x i32] [i32 5, i32 6]
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %inside = load i32, ptr getelementptr (i32, ptr @table, i64 1)
      %outside = load i32, ptr getelementptr inbounds (i32, ptr @table, i64 2)
      %r = add i32 %inside, %outside
      store i32 %r, ptr addrspace(1) %a
      ret void
    })"))
                  .text,
              AllOf(HasSubstr("@table, i64 8, i64 8,"), HasSubstr(", 6")));
}

TEST(Inlining, FollowsFunctionPointers) {
  EXPECT_THAT(textOf(portable(R"(
    define i32 @twice(i32 %x) noinline {
      %r = mul i32 %x, 2
      ret i32 %r
    }
    define i32 @apply(ptr %f) {
      %r = call i32 %f(i32 21)
      ret i32 %r
    }
    define void @ingot_kernel(ptr addrspace(1) %a) {
      %r = call i32 @apply(ptr @twice)
      store i32 %r, ptr addrspace(1) %a
      ret void
    })")),
              AllOf(HasSubstr("store i32 42,"), Not(HasSubstr("@twice"))));
}

TEST(Inlining, RefusesRecursion) {
  EXPECT_THAT(
      [] {
        portable(R"(
    define void @_Z5againv() {
      call void @_Z5againv()
      ret void
    }
    define void @ingot_kernel() {
      call void @_Z5againv()
      ret void
    })");
      },
      isRefusedWith("kernel 'test': 'again' is recursive"));
}

TEST(Inlining, RefusesAnUndefinedFunction) {
  EXPECT_THAT(
      [] {
        portable(R"(
    declare void @_Z7missingv()
    define void @ingot_kernel() {
      call void @_Z7missingv()
      ret void
    })");
      },
      isRefusedWith("'missing' is called but never defined"));
}

TEST(Inlining, RefusesCodeThatExplodes) {
  std::string ir = "define void @f0() {\n call void @__ingot_threadgroup_barrier(i32 0)\n ret void }\n";
  for (int level = 1; level <= 3; ++level) {
    ir += fmt::format("define void @{}() {{\n", level == 3 ? "ingot_kernel" : fmt::format("f{}", level));
    for (int call = 0; call < 101; ++call)
      ir += fmt::format("call void @f{}()\n", level - 1);
    ir += "ret void }\n";
  }
  EXPECT_THAT([&] { portable(ir); }, isRefusedWith("the limit is 1000000"));
}

TEST(Limits, TooMuchPrivateMemoryIsRefusedWithBothNumbers) {
  EXPECT_THAT(
      [] {
        storing(R"(
    %array = alloca [1000000 x i32]
    %i = load i32, ptr addrspace(1) %a
    %p = getelementptr i32, ptr %array, i32 %i
    store i32 1, ptr %p
    %r = load i32, ptr %array)");
      },
      isRefusedWith("4000000 bytes of private memory, and the limit is 262144"));
}

TEST(Usage, TellsReadsFromWrites) {
  const KernelInfo info = portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
      %i = call i32 @__ingot_grid_position(i32 0)
      %p = getelementptr i32, ptr addrspace(1) %b, i32 %i
      call void @llvm.memcpy(ptr addrspace(1) %p, ptr addrspace(1) %a, i64 16, i1 false)
      ret void
    })")
                              .info;
  EXPECT_TRUE(info.arguments[0].isRead && !info.arguments[0].isWritten);
  EXPECT_TRUE(!info.arguments[1].isRead && info.arguments[1].isWritten);
  EXPECT_TRUE(!info.arguments[2].isRead && !info.arguments[2].isWritten);
  EXPECT_FALSE(info.observesThreadgroups);
  EXPECT_FALSE(info.followsAddresses);
}

TEST(Usage, CountsOnlyTheThreadgroupMemoryInUse) {
  const KernelInfo info = portable(R"(
    @used = addrspace(3) global [25 x i32] undef
    @unused = addrspace(3) global [64 x i32] undef
    define void @ingot_kernel() {
      store i32 1, ptr addrspace(3) @used
      ret void
    })")
                              .info;
  EXPECT_EQ(info.staticThreadgroupMemory, 112);
  EXPECT_TRUE(info.observesThreadgroups);
}

TEST(Usage, AKernelThatMaySpinObservesThreadgroups) {
  EXPECT_TRUE(portable(R"(
    define void @ingot_kernel(ptr addrspace(1) %a) {
      br label %wait
    wait:
      %flag = load atomic i32, ptr addrspace(1) %a monotonic, align 4
      %unset = icmp eq i32 %flag, 0
      br i1 %unset, label %wait, label %end
    end:
      ret void
    })")
                  .info.observesThreadgroups);
}

TEST(Guard, TurnsAFatalErrorIntoACompileError) {
  const auto fail = [](llvm::LLVMContext&) -> int { llvm::report_fatal_error("cannot select"); };
  EXPECT_THAT([&] { passes::guarded(fail); }, isRefusedWith("cannot select"));
  EXPECT_EQ(passes::guarded([](llvm::LLVMContext&) { return 7; }), 7);
}

} // namespace
} // namespace ingot::test
