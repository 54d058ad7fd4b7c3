#include "cli/array.h"
#include "support/device_test.h"
#include "support/mutation.h"

namespace ingot::test {
namespace {

using namespace std::string_literals;
using cli::Array;
using cli::NpyArray;
using cli::parseNpy;
using testing::ElementsAre;

/// A file of version 1, as numpy.lib.format lays it out.
std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                bool isFortran = false) {
  const std::string header = "{'descr': " + type + ", 'fortran_order': " + (isFortran ? "True" : "False") +
                             ", 'shape': " + shape + ", }";
  return "\x93NUMPY\1\0\x76\0"s + header + std::string(117 - header.size(), ' ') + '\n' + data;
}

template <typename T>
std::string bytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TypeInfo typeOf(const std::string& name) {
  const std::string source = "struct Pair { float x; short n; }; kernel void k(device " + name + "* p) {}";
  return Library(Device("cpu"), withPrelude(source)).kernel("k").info().arguments.at(0).type;
}

Array load(const std::string& type, const std::string& file) {
  return Array::fromNpy(typeOf(type), parseNpy(file));
}

TEST(Npy, IsWrittenAsNumPyWritesIt) {
  for (const std::string& file : {npy("'<f4'", "(2,)", bytesOf<float>({1, 2})), npy("'<i2'", "()", "ab"),
                                  npy("'<u4'", "(2, 0, 2)", ""), npy("[('shape', '<i2')]", "(1, 1)", "ab")})
    EXPECT_EQ(formatNpy(parseNpy(file)), file);
}

TEST(Npy, InFortranOrderOrBigEndianReadsAsAnyOther) {
  const NpyArray transposed = parseNpy(npy("'|u1'", "(2, 1, 3)", "adbecf", true));
  EXPECT_EQ(transposed.data, "abcdef");
  EXPECT_THAT(transposed.shape, ElementsAre(2, 1, 3));
  EXPECT_EQ(parseNpy(npy("'>i2'", "(2,)", "badc")).data, "abcd");
  EXPECT_EQ(parseNpy(npy("'>c8'", "(1,)", "dcbahgfe")).data, "abcdefgh");
}

TEST(Npy, ThatCannotBeUsedSaysWhy) {
  const auto parsing = [](const std::string& file) { return [=] { parseNpy(file); }; };
  EXPECT_THAT(parsing(npy("'<f4'", "(3,)", "1234")), throwsWith<ArgumentError>("12 bytes", "has 4"));
  EXPECT_THAT(parsing(npy("'|O'", "(1,)", "x")), throwsWith<ArgumentError>("'|O'"));
  EXPECT_THAT(parsing(npy("'<f4'", "(4294967296, 4294967296)", "")), throwsWith<ArgumentError>("too large"));
  EXPECT_THAT(parsing("PK\3\4 and so on"), throwsWith<ArgumentError>("archive"));
}

TEST(Npy, IsConvertedToTheDeclaredTypeIfItFits) {
  EXPECT_EQ(load("float", npy("'<f8'", "(2,)", bytesOf<double>({0.5, -2}))).bytes, bytesOf<float>({0.5, -2}));
  EXPECT_EQ(load("int", npy("'<i8'", "(1,)", bytesOf<int64_t>({-7}))).bytes, bytesOf<int>({-7}));
  EXPECT_THAT([] { load("uint", npy("'<i8'", "(1,)", bytesOf<int64_t>({-7}))); },
              throwsWith<ArgumentError>("uint", "-7"));
  EXPECT_THAT([] { load("int", npy("'<f4'", "(1,)", bytesOf<float>({1.5}))); },
              throwsWith<ArgumentError>("1.5"));
  EXPECT_THAT([] { load("uchar", npy("'<i4'", "(1,)", "1234")); },
              throwsWith<ArgumentError>("values or their bytes"));
}

TEST(Npy, OfTriplesIsPaddedForFloat3AndSavedWithout) {
  const std::string file = npy("'<f4'", "(2, 3)", bytesOf<float>({1, 2, 3, 4, 5, 6}));
  const Array points = load("float3", file);
  EXPECT_EQ(points.bytes, bytesOf<float>({1, 2, 3, 0, 4, 5, 6, 0}));
  EXPECT_EQ(points.toText(), "[(1, 2, 3), (4, 5, 6)]");
  EXPECT_EQ(formatNpy(points.toNpy()), file);
}

TEST(Npy, OfRecordsMustHaveTheSizeOfTheStruct) {
  EXPECT_THAT([] { load("Pair", npy("[('x', '<f4'), ('n', '<i2')]", "(4,)", std::string(24, 0))); },
              throwsWith<ArgumentError>("8 bytes", "record has 6"));
  const NpyArray saved = Array::fromNumbers(typeOf("Pair"), {1.5, int64_t{2}}).toNpy();
  EXPECT_EQ(saved.fields, "[('at0', '<f4'), ('at4', '<i2'), ('', '|V2')]");
  EXPECT_EQ(load("Pair", formatNpy(saved)).toText(), "[(1.5, 2)]");
}

TEST(Npy, WithAnyDamageIsReadOrRefused) {
  const std::string files[] = {
      npy("'<f4'", "(2, 3)", std::string(24, 1)), npy("'>c8'", "(1, 2)", std::string(16, 2), true),
      npy("[('a', '<i4', (2,))]", "(2,)", std::string(16, 3), true), npy("'<f8'", "(0,)", "")};
  const TypeInfo types[] = {typeOf("float3"), typeOf("Pair"), typeOf("char"), typeOf("bfloat")};
  std::mt19937 random(3);
  int accepted = 0;
  int refused = 0;
  for (int round = 0; round < 30'000; ++round) {
    const TypeInfo& type = types[random() % 4];
    try {
      const Array array = Array::fromNpy(type, parseNpy(mutated(files[round % 4], random)));
      ASSERT_EQ(array.bytes.size(), cli::product(array.shape, type.size)) << "round " << round;
      ASSERT_FALSE(array.toText().empty());
      ++accepted;
    } catch (const ArgumentError&) {
      ++refused;
    }
  }
  EXPECT_GT(accepted, 100);
  EXPECT_GT(refused, 100);
}

} // namespace
} // namespace ingot::test
