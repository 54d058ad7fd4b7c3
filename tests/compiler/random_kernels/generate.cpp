// Writes random kernels as a C++ file that holds each body twice: as code for the host compiler, and as text
// for Ingot. Every kernel is free of races and has one right result.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

using Choices = std::vector<std::string>;

Choices operator+(Choices first, const Choices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Choices when(bool condition, const Choices& choices) {
  return condition ? choices : Choices{};
}

/// Where in the kernel a piece of code goes.
struct Context {
  int statementDepth = 0;
  int expressionDepth = 0;
  /// All threads of the threadgroup that have not returned come here together.
  bool isUniform = true;
  /// The nearest loop may be left by some threads only.
  bool mayLeaveLoop = false;
  bool mayReadTile = true;
  /// The number and the counter of each enclosing loop.
  std::string position;
  Choices counters;
};

/// Expands a grammar, in which `$x` stands for a random piece of kind `x`.
class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed), usesSimd_(seed % 3 != 0), usesTile_(seed % 3 == 2) {}

  std::string body() {
    const std::string tile = "threadgroup uint tile[1024];\ntile[index] = id;\n$B";
    return expand(
        "const uint id = position.x + grid.x * (position.y + grid.y * position.z);\n"
        "const uint total = grid.x * grid.y * grid.z;\n"
        "uint v0 = id, v1 = in[id % 1024u], v2 = $n, v3 = $u;\n"
        "uint words[8] = {1, 2, v0, 4, 5, v1, 7, 8};\nuchar bytes[7] = {};\nulong longs[3] = {v1, 9, 0};\n" +
            (usesTile_ ? tile : "") + "$s$s$s$s$s$f",
        {});
  }

private:
  unsigned below(size_t limit) { return random_() % limit; }

  std::string pick(const Choices& choices, const Context& context) {
    return expand(choices[below(choices.size())], context);
  }

  std::string expand(const std::string& pattern, const Context& context) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? piece(pattern[++i], context) : pattern.substr(i, 1);
    return text;
  }

  std::string piece(char kind, Context context) {
    switch (kind) {
    case 'n':
      return std::to_string(1 + below(below(2) ? 7 : 70)) + "u";
    case 'v':
      return "v" + std::to_string(below(4));
    case 'u':
      return pick(Choices{"$n", "uniforms[$n % 8u]", "grid.x"} +
                      when(usesSimd_, {"group.x", "(group.y + $n)"}),
                  context);
    case 't':
      return pick(Choices{"id", "id", "position.x", "position.y", "position.z"} +
                      when(usesSimd_, {"lane", "lane", "index", "local.x", "local.y", "size.x"}),
                  context);
    case 'k':
      return pick(Choices{"$n", "$u"} + context.counters + context.counters, context);
    case 'i':
      return pick({"$t", "$t + $k", "$t * 2u + $k", "$t * 4u + 3u", "$t * 3u", "$t / 4u + $k", "($t ^ $n)",
                   "$k", "$t % 8u + $k * 8u", "position.y * $u + position.x", "$t - $k", "$n - $t",
                   "int($t) - int($k)", "$t + 1000u", "ulong($t) + $k", "ushort($t + 65530u)",
                   "uchar($t + $k)", "$e % 1024u"},
                  context);
    case 'o':
      return pick({"rows[id * 4u + $k % 4u]", "rows[id * 4u + $e % 4u]", "columns[$k % 4u * total + id]",
                   "columns[$e % 4u * total + id]", "shorts[total - 1u - id]"},
                  context);
    case 'p':
      return pick({"words[$k % 8u]", "words[$e % 8u]", "bytes[$e % 7u]", "bytes[$k % 7u]", "longs[$e % 3u]"},
                  context);
    case 'e':
      return expression(context);
    case 'c':
      return condition(context);
    case 's':
      return statement(context);
    case 'd':
      context.isUniform = false;
      [[fallthrough]];
    case 'b':
      ++context.statementDepth;
      return pick({"$s", "$s$s", "$s$s$s"}, context);
    case 'w':
      context.mayReadTile = false;
      return pick({"tile[index] = $e;\n", "if ($c) tile[size.x * size.y * size.z - 1u - index] += $e;\n"},
                  context);
    case 'B':
      return "threadgroup_barrier(mem_flags::mem_threadgroup);\n";
    case '@':
      return "AT(" + context.position + std::to_string(++places_) + ") ";
    case 'l':
      return loop(context);
    default:
      return "rows[id * 4u] += v0 + 3u * v1 + 5u * v2 + 7u * v3 + words[v0 % 8u] + bytes[v1 % 7u];\n";
    }
  }

  std::string expression(Context context) {
    if (++context.expressionDepth > 2 || below(4) == 0)
      return pick({"$v", "$v", "$v", "$t", "$k"}, context);
    return pick(Choices{"($e + $e)",
                        "($e - $e)",
                        "($e * $e)",
                        "($e ^ $e)",
                        "($e & $e)",
                        "($e >> $e % 32u)",
                        "($e << $k % 32u)",
                        "($e / ($e | 1u))",
                        "($e % ($u + 1u))",
                        "uint(int($e) / int($k % 9u + 2u))",
                        "uint(int($e) >> 3)",
                        "($c ? $e : $e)",
                        "uint(ulong($e) * $e >> 20)",
                        "uint(short($e))",
                        "uint(float($e % 1024u) * 0.5f + 3.0f)",
                        "in[$i]",
                        "in[$i]",
                        "uint(inBytes[$i])",
                        "($c ? in : in + $n)[$i]",
                        "(id - 3u < 40u ? in[id - 3u] : $n)",
                        "uint($p)",
                        "uint($o)"} +
                    when(usesTile_ && context.mayReadTile,
                         {"tile[$e % (size.x * size.y * size.z)]", "tile[index / 2u]"}),
                context);
  }

  std::string condition(Context context) {
    const bool mayNest = ++context.expressionDepth <= 1;
    return pick(Choices{"$e % 2u == 0u", "$e % 5u != 1u", "$t < $k", "$t + $k >= $u", "int($e) < int($e)",
                        "$u % 2u == 1u", "$t - $n < $u"} +
                    when(mayNest, {"($c && $c)", "($c || $c)"}),
                context);
  }

  std::string statement(const Context& context) {
    const Choices simple = {"$v += $e;\n",
                            "$v = $e;\n",
                            "$v = $v * 31u + $e;\n",
                            "$o = $e;\n",
                            "$o += $e;\n",
                            "$p = $e;\n",
                            "atomic_fetch_add_explicit(&counters[$e % 16u], $e, memory_order_relaxed);\n"};
    const Choices simd = {"$@$v += simd_sum($e);\n",
                          "$@$v ^= simd_max($e);\n",
                          "$@$v += simd_prefix_exclusive_sum($e);\n",
                          "$@$v += ballot($c);\n",
                          "$@$v += simd_broadcast_first($e);\n",
                          "$@$v += shuffleOrZero($e, $e % 32u);\n",
                          "$@$v += shuffleOrZero($e, (lane ^ $n) % 32u);\n"};
    // A case that is fallen into may or may not run together with the lanes that jump there.
    const std::string endOfCase = usesSimd_ ? "break;\n" : "";
    const Choices nested = {"if ($c) {\n$d}\n",
                            "if ($c) {\n$d} else {\n$d}\n",
                            "if ($u % 3u != 0u) {\n$b} else {\n$b}\n",
                            "$l",
                            "$l",
                            "$l",
                            "if ($c && $e % 8u == 0u) {\n$d$freturn;\n}\n",
                            "switch ($e % 5u) {\ncase 0: {\n$d}\n" + endOfCase +
                                "case 1:\ncase 3: {\n$d}\nbreak;\ndefault: {\n$d}\n}\n"};
    const Choices jumps = {"if ($c) break;\n", "if ($c) continue;\n", "if ($c) {\n$dbreak;\n}\n",
                           "if ($c) {\n$dcontinue;\n}\n"};

    if (context.statementDepth < 3 && below(2 + context.statementDepth) < 1 + (context.statementDepth == 0))
      return pick(nested + when(context.mayLeaveLoop, jumps) +
                      when(usesTile_ && context.isUniform, {"$B$w$B", "$B$w$B"}),
                  context);
    return pick(simple + when(usesSimd_, simd) + when(context.mayLeaveLoop, {jumps[0], jumps[1]}) +
                    when(usesTile_ && context.isUniform, {"$B$w$B", "$B$w$B"}),
                context);
  }

  std::string loop(Context context) {
    const std::string number = std::to_string(++places_), n = "n" + number;
    context.isUniform &= below(2) == 0;
    context.mayLeaveLoop = !context.isUniform;
    const std::string count =
        pick(Choices{"3u", "$u % 5u"} + when(!context.isUniform, {"$e % 5u", "$t % 4u"}), context);
    const std::string start = expand("$t", context);
    context.position += number + ", " + n + ", ";
    context.counters.push_back(n);
    const std::string counting = "for (uint " + n + " = 0; " + n + " < " + count + "; ++" + n;
    return pick({counting + ") {\n$b}\n",
                 "{\nuint " + n + " = 0;\nwhile (" + n + "++ < " + count + ") {\n$b}\n$v += " + n + ";\n}\n",
                 "{\nuint " + n + " = 0;\ndo {\n$b} while (++" + n + " < " + count + ");\n}\n",
                 "{\nauto p" + number + " = in + " + start + ";\n" + counting + ", p" + number +
                     " += $n) {\n$v += p" + number + "[0];\n$b}\n$v += p" + number + "[1];\n}\n"},
                context);
  }

  std::mt19937 random_;
  bool usesSimd_;
  bool usesTile_;
  /// Loops and SIMD-group operations are numbered in the order of the source.
  unsigned places_ = 0;
};

} // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: generate_random_kernels SEED COUNT FILE\n";
    return 2;
  }
  const unsigned first = std::stoul(arguments[1]), end = first + std::stoul(arguments[2]);
  std::ofstream file(arguments[3]);
  file << "#include \"compiler/random_kernels/host_metal.h\"\n\nnamespace ingot::test::host {\n"
          "const std::vector<RandomKernel> randomKernels = {\n";
  for (unsigned seed = first; seed < end; ++seed) {
    const std::string body = Generator(seed).body();
    file << "{" << seed << ", R\"(" << body << ")\",\n[](KERNEL_PARAMETERS) {\n" << body << "}},\n";
  }
  file << "};\n}\n";
  return file.flush() ? 0 : 1;
}
