#include "matmul/portable_product.h"

#include "core/arithmetic.h"
#include "matmul/epilogue.h"
#include "runtime/access.h"

#include <mutex>

namespace ingot {
namespace {

constexpr std::string_view source =
#include "matmul.metal.inc"
    ;

// As in square.h.
constexpr uint64_t side = 64;
constexpr uint64_t threadCount = side * side / 16;

struct Parameters {
  struct Layout {
    Layout(const runtime::Operand& operand)
        : rowStride(operand.rowStride), columnStride(operand.columnStride), batchStride(operand.batchStride) {
    }
    uint64_t rowStride, columnStride, batchStride;
  } result;
  struct Factors {
    Layout left, right;
    uint32_t rows, columns, depth;
  } factors;
  float alpha, beta;
};

Kernel kernelFor(const Device& device, ScalarType type) {
  static std::mutex mutex;
  static auto& kernels = *new std::map<std::pair<const runtime::Device*, ScalarType>, Kernel>;
  const std::lock_guard lock(mutex);
  Kernel& kernel = kernels[{&runtime::Access::of(device), type}];
  if (!kernel) {
    // The operands' extents have been validated.
    const Library library(device, source, {.headers = {{"square.h", squareHeader()}}, .boundsChecks = false},
                          "matmul.metal");
    kernel = library.kernel(type == ScalarType::Float  ? "matmul_float"
                            : type == ScalarType::Half ? "matmul_half"
                                                       : "matmul_bfloat");
  }
  return kernel;
}

Buffer bufferOf(const runtime::Operand& operand) {
  return runtime::Access::handle(regionOf(operand));
}

} // namespace

const char* squareHeader() {
  return
#include "square.h.inc"
      ;
}

Grid gridOfSquares(uint64_t rows, uint64_t columns, uint64_t batchCount) {
  return Grid::threadgroups(Size(divideRoundingUp(columns, side), divideRoundingUp(rows, side), batchCount),
                            threadCount);
}

void multiplyPortably(const Stream& stream, const runtime::Product& product) {
  const Parameters parameters{product.result,
                              {product.left, product.right, uint32_t(product.rows), uint32_t(product.columns),
                               uint32_t(product.depth)},
                              product.alpha,
                              product.beta};
  stream.launch(kernelFor(stream.device(), product.type),
                gridOfSquares(product.rows, product.columns, product.batchCount), bufferOf(product.result),
                bufferOf(product.left), bufferOf(product.right), parameters);
}

} // namespace ingot
