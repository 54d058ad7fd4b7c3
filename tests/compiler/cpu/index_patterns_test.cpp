// Random index expressions, of the kinds that the vectoriser finds patterns in, against their plain
// evaluation. For a longer run, set INGOT_TEST_ROUNDS.
#include "support/device_test.h"
#include "support/rounds.h"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <random>

namespace ingot::test {
namespace {

struct Thread {
  uint32_t x, y, lane;
  std::array<uint32_t, 4> uniforms;
};

struct Expression {
  std::string text;
  std::function<uint32_t(const Thread&)> value;
};

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed) {}

  uint32_t below(uint32_t limit) { return random_() % limit; }
  uint32_t oneOf(std::initializer_list<uint32_t> choices) { return choices.begin()[below(choices.size())]; }

  Expression uniform() {
    if (below(2)) {
      const uint32_t which = below(4);
      return {fmt::format("u[{}]", which), [=](const Thread& thread) { return thread.uniforms[which]; }};
    }
    return constant(oneOf({1, 2, 3, 4, 7, 8, 15, 16, 18, 31, 32, 33, 64, 96, 255, 1000, -1U, -4U}));
  }

  Expression index(unsigned depth) {
    if (depth == 0) {
      const uint32_t which = oneOf({0, 0, 0, 1, 2});
      return {std::array{"p.x", "p.y", "lane"}[which],
              [=](const Thread& thread) { return std::array{thread.x, thread.y, thread.lane}[which]; }};
    }
    const Expression left = index(depth - 1);
    const auto binary = [&](const char* form, const Expression& right, auto apply) {
      return Expression{
          fmt::format(fmt::runtime(form), left.text, right.text),
          [=](const Thread& thread) -> uint32_t { return apply(left.value(thread), right.value(thread)); }};
    };
    using U = uint32_t;
    switch (below(16)) {
    case 0:
    case 1:
      return binary("({} + {})", index(below(depth)), std::plus());
    case 2:
      return binary("({} + {})", uniform(), std::plus());
    case 3:
      return binary("({1} - {0})", uniform(), [](U a, U b) { return b - a; });
    case 4:
    case 5:
      return binary("({} * {})", uniform(), std::multiplies());
    case 6:
      return binary("({} >> {})", constant(1 + below(5)), [](U a, U b) { return a >> b; });
    case 7:
      return binary("uint(int({}) >> {})", constant(1 + below(3)), [](U a, U b) { return int32_t(a) >> b; });
    case 8:
      return binary("({} & {})", uniform(), std::bit_and());
    case 9:
      return below(2) ? binary("({} ^ {})", uniform(), std::bit_xor())
                      : binary("({} | {})", uniform(), std::bit_or());
    case 10:
      return below(2) ? binary("({} / {})", uniform(), std::divides())
                      : binary("({} % {})", uniform(), std::modulus());
    case 11:
      return below(2) ? binary("uint(int({}) / int({}))", uniform(),
                               [](U a, U b) { return int64_t{int32_t(a)} / int32_t(b); })
                      : binary("uint(int({}) % int({}))", uniform(),
                               [](U a, U b) { return int64_t{int32_t(a)} % int32_t(b); });
    case 12:
      return below(2) ? binary("min({}, {})", uniform(), [](U a, U b) { return std::min(a, b); })
                      : binary("uint(max(int({}) - 3, int({})))", uniform(),
                               [](U a, U b) { return std::max<int32_t>(a - 3, b); });
    case 13:
      return binary("({0} < {1} ? {0} : {0} + 5)", uniform(), [](U a, U b) { return a < b ? a : a + 5; });
    case 14:
      return binary("uint(uchar({} + {}))", uniform(), [](U a, U b) { return uint8_t(a + b); });
    default:
      return binary("uint(short({} - {}))", uniform(), [](U a, U b) { return int16_t(a - b); });
    }
  }

  Expression comparison() {
    const Expression left = index(below(2));
    const Expression right = uniform();
    const uint32_t which = below(6);
    const bool isSigned = below(2);
    const auto holds = [=](const Thread& thread) {
      const auto read = [&](const Expression& side) {
        return isSigned ? int64_t{int32_t(side.value(thread))} : int64_t{side.value(thread)};
      };
      const int64_t a = read(left), b = read(right);
      return std::array{(a < b), (a > b), a <= b, a >= b, a == b, a != b}[which];
    };
    return {fmt::format("{0}({1}) {2} {0}({3})", isSigned ? "int" : "uint", left.text,
                        std::array{"<", ">", "<=", ">=", "==", "!="}[which], right.text),
            holds};
  }

  Expression condition() {
    Expression first = comparison();
    const Expression second = comparison();
    switch (below(6)) {
    case 0:
      return constant(1);
    case 1:
      return {first.text + " && " + second.text,
              [=](const Thread& thread) { return first.value(thread) && second.value(thread); }};
    case 2:
      return {first.text + " || " + second.text,
              [=](const Thread& thread) { return first.value(thread) || second.value(thread); }};
    default:
      return first;
    }
  }

private:
  static Expression constant(uint32_t number) {
    return {fmt::format("{}u", number), [=](const Thread&) { return number; }};
  }

  std::mt19937 random_;
};

/// Under `condition`, `count` elements from `index * scale`, counted as uint or int from the buffer's
/// element 40.
struct Transfer {
  Expression condition, index;
  uint32_t scale, count;
  bool isSigned;

  explicit Transfer(Generator& random)
      : condition(random.condition()), index(random.index(random.below(4))),
        scale(random.oneOf({1, 1, 1, 2, 4, 4, 9})), count(random.oneOf({1, 1, 2, 3, 4, 8})),
        isSigned(random.below(2)) {}

  std::string text(uint32_t member) const {
    return fmt::format("{}({} * {}u + {}u)", isSigned ? "int" : "uint", index.text, scale, member);
  }
  int64_t element(const Thread& thread, uint32_t member) const {
    const uint32_t bits = index.value(thread) * scale + member;
    return start + (isSigned ? int64_t{int32_t(bits)} : int64_t{bits});
  }

  static constexpr int64_t start = 40;
};

class IndexPatterns : public DeviceTest {
protected:
  static constexpr int64_t length = 3000;

  template <typename T>
  void check(const char* type, unsigned seed) {
    Generator random(seed);
    const std::array<Size, 5> groups{Size(64), Size(16, 4), Size(8, 8), Size(24, 2), Size(32, 2)};
    const Size group = groups[random.below(groups.size())];
    const Size grid(group.x * 3 - random.oneOf({0, 0, 5}), group.y * 2);
    const std::array uniforms{random.oneOf({1, 2, 32, 64}), random.oneOf({40, 100, 127}),
                              random.oneOf({-2U, -20U, 5}), 1 + random.below(70)};
    const std::array loads{Transfer(random), Transfer(random), Transfer(random), Transfer(random)};
    const Transfer store(random);

    std::string body;
    for (const Transfer& load : loads) {
      body += fmt::format("  if ({}) {{\n", load.condition.text);
      for (uint32_t member = 0; member < load.count; ++member)
        body += fmt::format("    sum = sum * 31 + in[{}];\n", load.text(member));
      body += "  }\n";
    }
    body += fmt::format("  sums[p.y * {} + p.x] = sum;\n  if ({}) {{\n", grid.x, store.condition.text);
    for (uint32_t member = 0; member < store.count; ++member)
      body += fmt::format("    out[{}] = sum + {};\n", store.text(member), member);
    const std::string source = fmt::format(
        "kernel void k(device const {0}* in, device {0}* out, device uint* sums, constant uint* u,\n"
        "              uint2 p [[thread_position_in_grid]]) {{\n  uint sum = 0, lane = p.x & 31;\n{1}  "
        "}}\n}}",
        type, body);
    // Half the kernels keep their threadgroups, by asking for them.
    const std::string observing = seed % 2 ? "" : "simdgroup_barrier(mem_flags::mem_none);";
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, source));

    std::vector<T> in(length);
    std::ranges::generate(in, [&] { return random.below(UINT32_MAX); });
    std::vector<uint32_t> sums;
    std::multimap<int64_t, T> stored;
    for (uint32_t y = 0; y < grid.y; ++y) {
      for (uint32_t x = 0; x < grid.x; ++x) {
        const Thread thread{x, y, x & 31, uniforms};
        uint32_t sum = 0;
        for (const Transfer& load : loads) {
          for (uint32_t member = 0; member < load.count && load.condition.value(thread); ++member) {
            const int64_t element = load.element(thread, member);
            sum = sum * 31 + (element >= 0 && element < length ? in[element] : 0);
          }
        }
        sums.push_back(sum);
        for (uint32_t member = 0; member < store.count && store.condition.value(thread); ++member)
          stored.emplace(store.element(thread, member), sum + member);
      }
    }

    const Buffer out = zeros<T>(length);
    const Buffer actualSums = zeros<uint32_t>(sums.size());
    stream.launch(kernel(std::string(source).insert(source.find("uint sum ="), observing)),
                  Grid::threads(grid, group), Argument(buffer(in), Transfer::start * sizeof(T)),
                  Argument(out, Transfer::start * sizeof(T)), actualSums, uniforms);
    if (!stored.empty() && (stored.begin()->first < 0 || stored.rbegin()->first >= length)) {
      EXPECT_THAT([&] { stream.wait(); }, throwsWith<KernelError>("out of bounds", "'out'"));
    }
    ASSERT_EQ(read<uint32_t>(actualSums), sums);
    const std::vector<T> actual = read<T>(out);
    for (int64_t element = 0; element < length; ++element) {
      const auto [first, last] = stored.equal_range(element);
      const bool isStored =
          std::any_of(first, last, [&](const auto& entry) { return entry.second == actual[element]; });
      ASSERT_TRUE(first == last ? actual[element] == 0 : isStored) << "element " << element;
    }
  }
};
INGOT_ON_EVERY_DEVICE(IndexPatterns);

TEST_P(IndexPatterns, EveryLaneReachesItsOwnElementOrNone) {
  for (unsigned seed = 0; seed < 5 * testRounds() && !HasFailure(); seed += 5) {
    check<uint8_t>("uchar", seed);
    check<uint16_t>("ushort", seed + 1);
    check<uint32_t>("uint", seed + 2);
    check<uint32_t>("uint", seed + 3);
    check<uint64_t>("ulong", seed + 4);
  }
}

TEST_P(IndexPatterns, ThreadsThatWalkRowsOfTheirOwnGetEachElementOnce) {
  std::vector<uint32_t> in(1000);
  std::iota(in.begin(), in.end(), 1);
  std::vector<uint32_t> expected;
  for (uint32_t i = 0; i < 100; ++i) {
    uint32_t sum = 0;
    for (uint32_t k = i * i / 9 - 2, left = i % 11; left; ++k, --left)
      sum = sum * 31 + (k < in.size() ? in[k] : 0);
    expected.push_back(sum);
  }
  const Buffer out = zeros<uint32_t>(expected.size());
  stream.launch(kernel(R"(
    kernel void k(device const uint* in, device uint* out, constant uint& period, uint i [[thread_position_in_grid]]) {
      uint sum = 0;
      for (uint k = i * i / 9 - 2, left = i % period; left; ++k, --left)
        sum = sum * 31 + in[k];
      out[i] = sum;
    })"),
                expected.size(), buffer(in), out, 11);
  EXPECT_EQ(read<uint32_t>(out), expected);
}

} // namespace
} // namespace ingot::test
