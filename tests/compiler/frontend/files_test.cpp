#include "compiler/frontend/compile.h"

#include <filesystem>
#include <fstream>

#include <sys/stat.h>
#include <unistd.h>

namespace ingot::frontend::test {
namespace {

using testing::Contains;
using testing::Field;

class Files : public testing::Test {
protected:
  ~Files() override { std::filesystem::remove_all(root_); }

  std::string path(const std::string& name) const { return root_ / name; }
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name, std::ios::binary) << text;
  }
  LibraryInfo parse(const std::string& text, const CompileOptions& options = {}) const {
    return TranslationUnit({path("main.metal"), text}, options).info();
  }

private:
  std::filesystem::path root_ = testing::TempDir() + "ingot é " + std::to_string(getpid());
};

TEST_F(Files, ThoseReadAndThoseMissedAreRecorded) {
  write("second/a.h", "#pragma once\nkernel void a() {}");
  const LibraryInfo info =
      parse("#include \"a.h\"\n#include <../second/a.h>\n#if __has_include(<b.h>)\n#endif",
            {.includeDirs = {path("first"), path("second")}});
  EXPECT_THAT(info.kernelNames, ElementsAre("a"));
  EXPECT_THAT(info.includedFiles, Contains(AllOf(Field(&Source::path, path("second/a.h")),
                                                 Field(&Source::text, HasSubstr("void a")))));
  EXPECT_THAT(info.absentFiles, testing::IsSupersetOf({path("a.h"), path("first/a.h"), path("second/b.h")}));
}

TEST_F(Files, InMemoryComeBeforeTheDisk) {
  write("a.h", "kernel void disk() {}");
  const LibraryInfo info = parse("#include \"a.h\"\n#include <a.h>",
                                 {.headers = {{"a.h", "#pragma once\nkernel void memory() {}"}}});
  EXPECT_THAT(info.kernelNames, ElementsAre("memory"));
  EXPECT_THAT(info.includedFiles, IsEmpty());
}

TEST_F(Files, CompileAsEditorsSaveThem) {
  write("größe.h", "\xEF\xBB\xBF#define NAME \\\r\n  fine // größe \xE9\r\n");
  const LibraryInfo info =
      parse("\xEF\xBB\xBF#include \"größe.h\"\r\nkernel void NAME(device float4*) {} /* 大小 */");
  EXPECT_THAT(info.kernelNames, ElementsAre("fine"));
  EXPECT_THAT(info.warnings, IsEmpty());
}

TEST_F(Files, ThatCannotBeSourceGetAMessage) {
  write("wide.h", std::string("\xFF\xFEk\0", 4));
  write("huge.h", "");
  std::filesystem::resize_file(path("huge.h"), (size_t{64} << 20) + 1);
  ASSERT_EQ(mkfifo(path("pipe.h").c_str(), 0600), 0);
  EXPECT_THAT(errorOf("#include \"" + path("wide.h") + "\""), HasSubstr("UTF-16"));
  EXPECT_THAT(errorOf("#include \"" + path("huge.h") + "\""), HasSubstr("too large"));
  EXPECT_THAT(errorOf("#include \"" + path("pipe.h") + "\""), HasSubstr("not found"));
}

TEST(Defines, ReachTheSourceButNotTheLibrary) {
  EXPECT_THAT(optimizedText("kernel void k(device T* p) { *p = TWICE(max(N, 1)); }", {},
                            {.defines = {{"T", "int"}, {"N", "4"}, {"TWICE(x)", "2 * x"}}}),
              HasSubstr("store i32 8,"));
}

TEST(Defines, StayOnTheirLine) {
  EXPECT_THAT(errorOf("", {.defines = {{"A", "1\nkernel void smuggled() {}"}}}),
              HasSubstr("cannot define 'A'"));
  EXPECT_THAT(errorOf("", {.defines = {{"A B", "1"}}}), HasSubstr("cannot define 'A B'"));
}

TEST(Preprocessing, GivesSourceThatStandsAlone) {
  const Preprocessed result = preprocess(
      {"a.metal", "#include <metal_stdlib>\n#include \"b.h\"\n// note\n#pragma METAL fp "
                  "contract(off)\nkernel void NAME(device float* p) { *p = M_PI_F; }"},
      {.headers = {{"b.h", "#include \"c.h\""}, {"c.h", "#define NAME k"}}}, {.lineMarkers = false});
  EXPECT_THAT(result.text, AllOf(HasSubstr("#pragma METAL fp contract(off)"), Not(HasSubstr("note"))));
  EXPECT_THAT(result.includes, ElementsAre(testing::FieldsAre(1, "b.h"), testing::FieldsAre(2, "c.h")));
  EXPECT_EQ(reflect(result.text).name, "k");
}

} // namespace
} // namespace ingot::frontend::test
