// Times ingot::matmul against OpenBLAS on the CPU, or against cuBLAS on CUDA, and checks that they agree.
//
//     ingot-bench-matmul [DEVICE [LIBRARY [SGEMM_SYMBOL]]]
#include "peer.h"

#include <ingot/ingot.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

namespace bench {
namespace {

using namespace ingot;
using Seconds = std::chrono::duration<double>;

struct Shape {
  int64_t batch, rows, columns, depth;
  bool transposesRight = false;
  ScalarType type = ScalarType::Float;
};

constexpr Shape shapes[] = {
    // Square.
    {1, 128, 128, 128},
    {1, 256, 256, 256},
    {1, 512, 512, 512},
    {1, 1000, 1000, 1000},
    {1, 2048, 2048, 2048},
    // A transformer's layers.
    {1, 256, 3072, 768, true},
    {1, 256, 768, 3072, true},
    // Skinny.
    {1, 1, 3072, 768},
    {1, 1, 3072, 768, true},
    {1, 8, 3072, 768},
    {1, 8, 3072, 768, true},
    {1, 4096, 1, 1024},
    {1, 4096, 16, 1024},
    {1, 2048, 2048, 16},
    {1, 32, 32, 32768},
    // Small and batched.
    {4096, 4, 4, 4},
    {4096, 8, 8, 8},
    {1024, 16, 16, 16},
    {1024, 13, 13, 13},
    {256, 32, 32, 32},
    {48, 64, 64, 64, true}};
constexpr Shape gpuShapes[] = {{1, 4096, 4096, 4096},
                               {1, 4096, 4096, 4096, false, ScalarType::Half},
                               {1, 4096, 4096, 4096, true, ScalarType::BFloat},
                               {48, 64, 64, 64, true, ScalarType::Half}};

template <typename Function>
Function* load(const std::string& library, const char* name) {
  return reinterpret_cast<Function*>(findSymbol(library, name));
}

struct Reference {
  std::function<void(const Shape&, const Buffer& result, const Buffer& left, const Buffer& right)> multiply;
  std::function<void()> wait = [] {};
};

Reference openBlas(const std::string& library, const char* symbol) {
  // In registers and on the stack, 64-bit integers suit a build with either width.
  const auto sgemm = load<void(int, int, int, int64_t, int64_t, int64_t, float, const float*, int64_t,
                               const float*, int64_t, float, float*, int64_t)>(library, symbol);
  return {[=](const Shape& shape, const Buffer& result, const Buffer& left, const Buffer& right) {
    constexpr int rowMajor = 101, plain = 111, transposed = 112;
    const auto [batch, m, n, k, transposes, type] = shape;
    float *a = left.data<float>(), *b = right.data<float>(), *c = result.data<float>();
    for (int64_t i = 0; i < batch; ++i)
      sgemm(rowMajor, plain, transposes ? transposed : plain, m, n, k, 1, a + i * m * k, k, b + i * k * n,
            transposes ? k : n, 0, c + i * m * n, n);
  }};
}

Reference cuBlas(const std::string& library) {
  const auto succeed = [](int status) {
    if (status != 0)
      throw std::runtime_error(fmt::format("cuBLAS failed with status {}", status));
  };
  void* handle = nullptr;
  succeed(load<int(void**)>(library, "cublasCreate_v2")(&handle));
  const auto single =
      load<int(void*, int, int, int, int, int, const float*, uint64_t, int, int, uint64_t, int, int,
               const float*, uint64_t, int, int, int, int)>(library, "cublasGemmEx");
  const auto batched =
      load<int(void*, int, int, int, int, int, const float*, uint64_t, int, int, int64_t, uint64_t, int, int,
               int64_t, const float*, uint64_t, int, int, int64_t, int, int, int)>(
          library, "cublasGemmStridedBatchedEx");
  const auto synchronize = load<int()>("libcuda.so.1", "cuCtxSynchronize");
  return {[=](const Shape& shape, const Buffer& result, const Buffer& left, const Buffer& right) {
            constexpr int sumsInFloat = 68, defaultAlgorithm = -1;
            const float one = 1, zero = 0;
            const int batch = shape.batch, m = shape.rows, n = shape.columns, k = shape.depth;
            const int type = shape.type == ScalarType::Float ? 0 : shape.type == ScalarType::Half ? 2 : 14;
            const int stride = shape.transposesRight ? k : n;
            const uint64_t a = left.address(), b = right.address(), c = result.address();
            succeed(batch == 1 ? single(handle, shape.transposesRight, 0, n, m, k, &one, b, type, stride, a,
                                        type, k, &zero, c, type, n, sumsInFloat, defaultAlgorithm)
                               : batched(handle, shape.transposesRight, 0, n, m, k, &one, b, type, stride,
                                         k * n, a, type, k, m * k, &zero, c, type, n, m * n, batch,
                                         sumsInFloat, defaultAlgorithm));
          },
          [=] { succeed(synchronize()); }};
}

/// Of -1, 0 and 1, whose sums are exact in any order.
Buffer randomMatrices(const Device& device, int64_t count, ScalarType type) {
  static std::minstd_rand random;
  const auto fill = [&]<typename Bits>(Bits one) {
    const Bits values[] = {0, one, Bits(one | Bits{1} << (8 * sizeof(Bits) - 1))};
    std::vector<Bits> elements(count);
    std::ranges::generate(elements, [&] { return values[random() % 3]; });
    return Buffer::copyOf(device, elements);
  };
  return type == ScalarType::Float ? fill(uint32_t{0x3f800000})
                                   : fill(uint16_t(type == ScalarType::Half ? 0x3c00 : 0x3f80));
}

/// The best time of one call, among rounds that each take about a millisecond or one call.
double bestTime(const std::function<void()>& call, const std::function<void()>& wait) {
  const auto round = [&](int calls) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i)
      call();
    wait();
    return Seconds(std::chrono::steady_clock::now() - start).count();
  };
  round(1);
  const int calls = std::clamp(int(1e-3 / round(1)), 1, 200);
  double best = INFINITY, spent = 0;
  for (int rounds = 0; rounds < 2 || spent < 0.04; ++rounds) {
    const double time = round(calls);
    best = std::min(best, time / calls);
    spent += time;
  }
  return best;
}

/// Returns Ingot's speed as a multiple of the reference's.
double compare(const Stream& stream, const Reference& reference, const Shape& shape) {
  const Device device = stream.device();
  const uint64_t batch = shape.batch, m = shape.rows, n = shape.columns, k = shape.depth;
  const Buffer left = randomMatrices(device, shape.batch * m * k, shape.type);
  const Buffer right = randomMatrices(device, shape.batch * k * n, shape.type);
  const uint64_t resultSize = batch * m * n * (shape.type == ScalarType::Float ? 4 : 2);
  const Buffer result(device, resultSize), expected(device, resultSize);
  const Matrices c{result, m, n}, a{left, m, k};
  const Matrices b = shape.transposesRight ? Matrices{right, n, k}.transposed() : Matrices{right, k, n};
  const auto timeIngot = [&](bool reproducible) {
    const MatmulOptions options{.type = shape.type, .batchCount = batch, .reproducible = reproducible};
    const double time = bestTime([&] { matmul(stream, c, a, b, options); }, [&] { stream.wait(); });
    std::vector<uint16_t> ours = result.read<uint16_t>(), theirs = expected.read<uint16_t>();
    // The sign of a zero is free.
    if (!std::ranges::equal(ours, theirs, [](uint16_t x, uint16_t y) { return x == y || (x | y) == 0x8000; }))
      throw std::runtime_error("the results differ");
    return time;
  };

  const bool isCpu = device.info().kind == DeviceInfo::Kind::Cpu;
  double ours = INFINITY, theirs = INFINITY;
  for (int turn = 0; turn < 3; ++turn) {
    theirs =
        std::min(theirs, bestTime([&] { reference.multiply(shape, expected, left, right); }, reference.wait));
    // OpenBLAS's threads spin for a while after their work.
    std::this_thread::sleep_for(Seconds(isCpu ? 0.15 : 0));
    ours = std::min(ours, timeIngot(false));
  }
  const double gigaflops = 2e-9 * double(batch * m * n * k);
  const char* type = shape.type == ScalarType::Float  ? "float"
                     : shape.type == ScalarType::Half ? "half"
                                                      : "bfloat";
  fmt::print("{:<6} {:>5} {:>5} {:>5} {:>6} {:>2} {:>10.1f} {:>10.1f} {:>6.2f} {:>12.1f}\n", type, batch, m,
             n, k, shape.transposesRight ? "T" : "", gigaflops / ours, gigaflops / theirs, theirs / ours,
             gigaflops / timeIngot(true));
  std::fflush(stdout);
  return theirs / ours;
}

void run(std::span<char*> arguments) {
  const Stream stream(arguments.empty() ? Device() : Device(arguments[0]));
  const bool isCpu = stream.device().info().kind == DeviceInfo::Kind::Cpu;
  const std::string library = arguments.size() > 1 ? arguments[1]
                              : isCpu              ? "libopenblas.so.0"
                                                   : "libcublas.so.13";
  const Reference reference =
      isCpu ? openBlas(library, arguments.size() > 2 ? arguments[2] : "cblas_sgemm") : cuBlas(library);

  fmt::print("GFLOP/s on {}, against {}\n", stream.device().info().model, library);
  fmt::print("type   batch  rows  cols  depth         ingot    library  ratio reproducible\n");
  std::vector<Shape> chosen(std::begin(shapes), std::end(shapes));
  if (!isCpu)
    chosen.insert(chosen.end(), std::begin(gpuShapes), std::end(gpuShapes));
  double logarithms = 0, worst = INFINITY;
  for (const Shape& shape : chosen) {
    const double ratio = compare(stream, reference, shape);
    logarithms += std::log(ratio);
    worst = std::min(worst, ratio);
  }
  fmt::print("geometric mean {:.2f}, worst {:.2f}\n", std::exp(logarithms / double(chosen.size())), worst);
}

} // namespace
} // namespace bench

int main(int argc, char** argv) try {
  bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  fmt::print(stderr, "ingot-bench-matmul: {}\n", error.what());
  return 1;
}
