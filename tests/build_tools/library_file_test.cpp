#include "support/device_test.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>

namespace ingot::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;

const std::string storedPath = TEST_FOLDER "/version1.metallib";
constexpr size_t headerSize = 28;

class LibraryFiles : public DeviceTest {
protected:
  int valueOf(const Kernel& kernel) const {
    const Buffer out = zeros<int>(1);
    stream.launch(kernel, 1, out);
    return read<int>(out)[0];
  }
};
INGOT_ON_EVERY_DEVICE(LibraryFiles);

auto opening(const std::string& bytes) {
  return [=] { Library(Device("cpu"), bytes, {}, "kernels.metallib"); };
}

/// With the size and the checksum that its body calls for.
std::string resealed(std::string bytes) {
  const uint64_t fields[] = {bytes.size() - headerSize,
                             XXH64(&bytes[headerSize], bytes.size() - headerSize, 0)};
  return bytes.replace(headerSize - sizeof fields, sizeof fields, reinterpret_cast<const char*>(fields),
                       sizeof fields);
}

// This file must never be made again: it stands for those that users have.
TEST_P(LibraryFiles, OfVersion1StillOpen) {
  const Library library = Library::fromFile(device, storedPath);
  EXPECT_THAT(library.kernelNames(), ElementsAre("answer", "chosen", "twice_int"));
  EXPECT_EQ(valueOf(library.kernel("answer")), 40 + 2 + 310);
  EXPECT_EQ(valueOf(library.kernel("chosen", {{"choice", {int64_t{7}}}})), 7);
  EXPECT_EQ(valueOf(library.kernel("twice_int")), 10);
  EXPECT_THAT(library.constants(), ElementsAre(testing::Field(&FunctionConstantInfo::name, "choice")));
}

TEST_P(LibraryFiles, TakeNoNoticeOfTheDisk) {
  const TemporaryFolder folder;
  folder.write("second/value.h", "#pragma once\nconstant int value = 1;");
  std::filesystem::create_directory_symlink("second", folder.path() / "link");
  const std::string source = R"(
    #include <value.h>
    #include "link/value.h"
    #if __has_include("later.h")
    #error later.h was seen
    #endif
    kernel void get(device int* out) { *out = value; })";
  const CompileOptions options{.includeDirs = {folder.path() / "first", folder.path() / "second"}};
  const std::string bytes =
      LibraryFile::compile(source, options, (folder.path() / "get.metal").string()).serialize();

  std::filesystem::remove_all(folder.path() / "second");
  folder.write("first/value.h", "constant int value = 2;");
  folder.write("later.h", "");
  EXPECT_EQ(valueOf(Library(device, bytes).kernel("get")), 1);
}

TEST_P(LibraryFiles, KeepTheirUnitsApart) {
  const auto unit = [](const char* name, const char* value) {
    return LibraryFile::compile(
        "static int helper() { return VALUE; } kernel void NAME(device int* out) { *out = helper(); }",
        {.defines = {{"NAME", name}, {"VALUE", value}}}, name + ".metal"s);
  };
  LibraryFile file = unit("one", "1");
  file.link(unit("two", "2"));
  EXPECT_THAT([&] { file.link(unit("two", "3")); },
              throwsWith<ArgumentError>("kernel 'two' is defined in both"));

  const Library library(device, file.serialize());
  EXPECT_EQ(valueOf(library.kernel("one")), 1);
  EXPECT_EQ(valueOf(library.kernel("two")), 2);
}

TEST(LibraryFile, TakesAnyOfItsConstantsForAnyKernel) {
  const Library library = Library::fromFile(Device("cpu"), storedPath);
  EXPECT_TRUE(library.kernel("answer", {{"choice", {int64_t{7}}}}));
  EXPECT_THAT([&] { library.kernel("answer", {{"chance", {int64_t{7}}}}); },
              throwsWith<ArgumentError>("'chance'"));
}

TEST(LibraryFile, IsParsedOnlyAsFarAsItIsUsed) {
  std::string bytes = contentsOf(storedPath);
  bytes.replace(bytes.find("function_constant"), 8, "(((((((("s);
  const Library library(Device("cpu"), resealed(bytes));
  EXPECT_TRUE(library.kernel("answer"));
  EXPECT_THROW(library.kernel("chosen"), CompileError);
}

TEST(LibraryFile, IsWrittenAsItWasRead) {
  const std::string bytes = contentsOf(storedPath);
  EXPECT_TRUE(LibraryFile::parse(bytes, "stored").serialize() == bytes);
  EXPECT_THAT(Library(Device("cpu"), LibraryFile().serialize()).kernelNames(), IsEmpty());
}

TEST(LibraryFile, OfApplesIsRefusedWithAdvice) {
  for (const std::string& start : {"MTLB\1\x80\2\0"s, "\xde\xc0\x17\x0b"s, "BC\xc0\xde"s})
    EXPECT_THAT(opening(start + std::string(80, '\0')),
                throwsWith<ArgumentError>("'kernels.metallib' was made by Apple's compiler", "ingot metal"));
}

TEST(LibraryFile, SaysWhatIsWrongWithIt) {
  const std::string bytes = contentsOf(storedPath);
  const auto changed = [&](size_t at, size_t count, const char* text) {
    return std::string(bytes).replace(at, count, text);
  };
  EXPECT_THAT(opening(bytes.substr(0, bytes.size() - 3)), throwsWith<ArgumentError>("ends 3 bytes too soon"));
  EXPECT_THAT(opening(bytes + "\n"), throwsWith<ArgumentError>("1 bytes follow its end"));
  EXPECT_THAT(opening(changed(100, 1, "~")), throwsWith<ArgumentError>("checksum"));
  EXPECT_THAT(opening(changed(6, 1, "")), throwsWith<ArgumentError>("line ends"));
  EXPECT_THAT(opening(changed(8, 1, "\x63")), throwsWith<ArgumentError>("version 99", "newer Ingot"));
  EXPECT_THAT(
      [&] {
        Library(Device("cpu"), resealed(changed(bytes.rfind("twice_int"), 1, "T"))).kernel("Twice_int");
      },
      throwsWith<ArgumentError>("does not define it"));
  EXPECT_THAT([&] { Library(Device("cpu"), bytes, {.defines = {{"N", "1"}}}); },
              throwsWith<ArgumentError>("too late to define N"));
}

TEST(LibraryFile, SurvivesMutation) {
  const std::string original = contentsOf(storedPath);
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string bytes = original;
    for (unsigned edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
      const size_t at = random() % bytes.size(), count = 1 + random() % 8;
      switch (random() % 5) {
      case 0:
        bytes.resize(at);
        break;
      case 1:
        bytes.erase(at, count);
        break;
      case 2:
        bytes.insert(at, count, char(random()));
        break;
      case 3:
        bytes.replace(at, count, count, '\xff');
        break;
      default:
        bytes[at] ^= char(1 << random() % 8);
      }
    }
    if (bytes != original) {
      ASSERT_THROW(LibraryFile::parse(bytes, "mutant"), ArgumentError) << round;
    }
    if (bytes.size() < headerSize)
      continue;
    // Behind a right checksum, it is either refused or something that can be written and read again.
    std::string again;
    try {
      again = LibraryFile::parse(resealed(bytes), "mutant").serialize();
    } catch (const ArgumentError&) {
      continue;
    }
    ASSERT_TRUE(LibraryFile::parse(again, "again").serialize() == again) << round;
    ++accepted;
  }
  EXPECT_GT(accepted, 100);
}

} // namespace
} // namespace ingot::test
