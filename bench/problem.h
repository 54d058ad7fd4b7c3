// What the benchmarks compute, apart from who computes it.
#pragma once

#include <ingot/size.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace bench {

/// An array that its copies share, so that a reference can capture it cheaply.
template <typename T>
class Array {
public:
  explicit Array(size_t size) : elements_(std::make_shared<std::vector<T>>(size)) {}

  T& operator[](size_t index) const { return (*elements_)[index]; }
  std::span<T> elements() const { return *elements_; }
  std::shared_ptr<void> owner() const { return elements_; }

private:
  std::shared_ptr<std::vector<T>> elements_;
};

struct Input {
  template <typename T>
  Input(const Array<T>& array) : bytes(std::as_bytes(array.elements())), owner(array.owner()) {}

  std::span<const std::byte> bytes;
  std::shared_ptr<void> owner;
};

/// A kernel's arguments are its output, its inputs and its scalars, in that order.
struct Problem {
  /// Of four bytes each.
  size_t outputs = 0;
  bool outputsAreFloat = true;
  /// The kernel adds to its output, which therefore starts as zero.
  bool accumulates = false;
  std::vector<Input> inputs;
  std::vector<std::variant<uint32_t, float>> scalars;
  ingot::Size threadgroups;
  ingot::Size threadgroupSize;
  /// One output, worked out on the host in double precision.
  std::function<double(size_t)> expected;
  /// Of the error, as a fraction of 1 + |expected|.
  double tolerance = 1e-5;
  /// The fraction of outputs that may differ, where the computation is chaotic.
  double outliers = 0;
  /// For the rate that is reported; at most one is given.
  double flops = 0;
  double bytes = 0;
};

inline const std::array<std::string, 3> sizeNames = {"small", "large", "odd"};

struct Benchmark {
  /// Of its file in kernels/.
  std::string name;
  Problem (*make)(uint32_t n);
  /// `n` for each of sizeNames; 0 where it is not run.
  std::array<uint32_t, 3> cpuSizes;
  std::array<uint32_t, 3> gpuSizes;
  /// False if OpenCL and CUDA have no counterpart of what the kernel uses.
  bool hasTwins = true;
  /// Means are reported for each group apart.
  std::string group = "main";
};

const std::vector<Benchmark>& benchmarks();
/// Parts of benchmarks().
std::vector<Benchmark> applicationBenchmarks();
std::vector<Benchmark> algorithmBenchmarks();
std::vector<Benchmark> pipelineBenchmarks();
std::vector<Benchmark> untunedBenchmarks();

} // namespace bench
