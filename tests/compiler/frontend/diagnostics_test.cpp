#include "compiler/frontend/compile.h"

namespace ingot::frontend::test {
namespace {

CompileError failure(const Source& source, const CompileOptions& options = {}) {
  try {
    TranslationUnit(source, options).emit("k", {});
  } catch (const CompileError& error) {
    return error;
  }
  throw std::logic_error("the source compiled");
}

std::string firstPlace(const CompileError& error) {
  const Diagnostic& first = error.diagnostics().at(0);
  return first.file + ":" + std::to_string(first.line) + ":" + std::to_string(first.column);
}

TEST(Diagnostics, NameVectorsAsMetalDoes) {
  EXPECT_THAT(errorOf("kernel void k(device packed_uint3* p) { float2 v = *p; }"),
              AllOf(HasSubstr("from 'device packed_uint3' to 'float2'"), Not(HasSubstr("aka"))));
}

TEST(Diagnostics, ShowTheUsersLineWithACaret) {
  EXPECT_STREQ(failure({"a.metal", "\nkernel void k(device float* p) { *p = 1.0 + oops; }"}).what(),
               "a.metal:2:45: error: use of undeclared identifier 'oops'\n"
               "kernel void k(device float* p) { *p = 1.0 + oops; }\n"
               "                                            ^");
}

TEST(Diagnostics, NameTheHeaderOrMacroUse) {
  EXPECT_EQ(
      firstPlace(failure({"a.metal", "#include <lib/b.h>"}, {.headers = {{"lib/b.h", "\n\n oops x;"}}})),
      "lib/b.h:3:2");
  EXPECT_EQ(firstPlace(failure({"a.metal", "#define BAD oops x;\n  BAD"})), "a.metal:2:3");
}

TEST(Diagnostics, FromInsideTheLibraryMoveToTheUsersLine) {
  const CompileError error =
      failure({"a.metal", "kernel void k(device int* p) {\n *p = as_type<int>(1.0h); }"});
  EXPECT_EQ(firstPlace(error), "a.metal:2:7");
  EXPECT_THAT(error.diagnostics()[0].message, HasSubstr("same size"));
}

TEST(Diagnostics, UseMetalsWords) {
  EXPECT_THAT(errorOf("kernel void k(device half* p, constant bfloat* c) { int a = p; int b = c; }"),
              AllOf(HasSubstr("'device half *'"), HasSubstr("'constant bfloat *'")));
}

TEST(Diagnostics, WarningsAreKept) {
  const TranslationUnit unit(source("#warning careful\nkernel void k(const constant int& n) {}"), {});
  ASSERT_EQ(unit.info().warnings.size(), 1);
  EXPECT_EQ(unit.info().warnings[0].message, "careful");
}

TEST(Diagnostics, ABrokenTemplateFailsEachKernelThatUsesItAndNoOther) {
  TranslationUnit unit(source(R"(
    template <typename T> struct Checked { static_assert(sizeof(T) == 4, "four bytes"); };
    template <typename T, int> kernel void f(device T* p) { Checked<T> c; }
    template [[host_name("a")]] kernel void f<half, 0>(device half*);
    template [[host_name("b")]] kernel void f<half, 1>(device half*);
    template [[host_name("c")]] kernel void f<int, 0>(device int*);)"),
                       {});
  for (const char* name : {"a", "b", "a"})
    EXPECT_THAT([&] { unit.emit(name, {}); }, testing::ThrowsMessage<CompileError>(HasSubstr("four bytes")));
  EXPECT_EQ(unit.emit("c", {}).info.name, "c");
  EXPECT_THROW(unit.emit("d", {}), ArgumentError);
}

} // namespace
} // namespace ingot::frontend::test
