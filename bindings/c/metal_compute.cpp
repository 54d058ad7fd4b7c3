#include "context.h"
#include "errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace ingot::c {
namespace {

/// Metal's buffer indices are 0 to 30.
constexpr size_t maxArguments = 31;

void checkArgumentCount(int64_t count) {
  if (count < 0 || count > int64_t{maxArguments})
    throw ArgumentError(
        fmt::format("a kernel takes 0 to {} arguments, but {} were given", maxArguments, count));
}

void checkType(int type, size_t index) {
  if (type != ::Buffer && type != ::Scalar)
    throw ArgumentError(
        fmt::format("the type of argument {} must be Buffer or Scalar, but is {}", index, type));
}

void checkPresent(const void* pointer, const char* role) {
  if (!pointer)
    throw ArgumentError(fmt::format("the {} is null", role));
}

uint64_t declaredSize(const Kernel& kernel, size_t index) {
  for (const ArgumentInfo& parameter : kernel.info().arguments)
    if (parameter.kind == ArgumentInfo::Kind::Buffer && parameter.index == index)
      return parameter.type.size;
  return 0;
}

void launch(const char* name, MetalSize threads, MetalSize threadgroup, size_t threadgroupMemory,
            std::span<const MetalArgument> given) {
  Context& context = Context::instance();
  const Kernel kernel = context.kernels.find(name);

  std::array<Allocations::Place, maxArguments> places;
  std::array<Argument, maxArguments + 1> arguments;
  for (size_t index = 0; index < given.size(); ++index) {
    const auto& [type, pointer, size] = given[index];
    checkType(type, index);
    if (type == ::Scalar) {
      arguments[index] = Argument::bytes(pointer, size ? size : declaredSize(kernel, index)).at(index);
      continue;
    }
    try {
      places[index] = context.allocations.find(pointer, "it");
    } catch (const Failure& failure) {
      throw Failure(failure.code, fmt::format("kernel '{}': argument {}: {}", name, index, failure.what()));
    }
    arguments[index] = Argument(places[index].buffer, places[index].offset).at(index);
  }
  size_t count = given.size();
  if (threadgroupMemory)
    arguments[count++] = Argument::threadgroupMemory(threadgroupMemory).at(0);

  Grid grid(threads.x, threads.y, threads.z);
  if (threadgroup.x || threadgroup.y || threadgroup.z)
    grid.threadgroup = Size(threadgroup.x, threadgroup.y, threadgroup.z);
  context.commands.record(
      [&](const Stream& stream) { stream.dispatch(kernel, grid, arguments.data(), count); });
}

Matrices matricesAt(const float* pointer, const char* role, size_t rows, size_t columns, bool transposes) {
  const auto [buffer, offset] = Context::instance().allocations.find(pointer, role);
  const Matrices matrices{buffer.slice(offset, buffer.size() - offset), rows, columns};
  return transposes ? matrices.transposed() : matrices;
}

template <typename Load>
MetalErrorCode loadLibrary(const char* function, const void* from, const char* role, const Load& load) {
  return guarded(function, MetalErrorLibraryCreationFailed, [&] {
    checkPresent(from, role);
    Context& context = Context::instance();
    context.kernels.add(load(context.device));
  });
}

} // namespace
} // namespace ingot::c

using namespace ingot::c;
using ingot::Device;
using ingot::Library;

MetalErrorCode metalMalloc(void** out, size_t sizeBytes) {
  return guarded(__func__, MetalErrorMallocFailed, [&] {
    if (!out)
      throw Failure(MetalErrorMallocInvalidOutPtr, "the address for the pointer is null");
    *out = nullptr;
    if (sizeBytes == 0)
      throw ingot::ArgumentError("the size must be at least 1 byte, but is 0");
    Context& context = Context::instance();
    *out = context.allocations.add({context.device, sizeBytes});
  });
}

MetalErrorCode metalFree(void* buffer) {
  return guarded(__func__, MetalErrorFailedToLocateBuffer,
                 [&] { Context::instance().allocations.remove(buffer); });
}

MetalErrorCode metalLoadLibrary(const char* path) {
  return loadLibrary(__func__, path, "path",
                     [&](const Device& device) { return Library::fromFile(device, path); });
}

MetalErrorCode metalLoadLibraryData(const void* data, size_t sizeBytes) {
  return loadLibrary(__func__, data, "data", [&](const Device& device) {
    return Library(device, {static_cast<const char*>(data), sizeBytes}, {}, "data");
  });
}

MetalErrorCode metalLoadLibrarySource(const char* source) {
  return loadLibrary(__func__, source, "source",
                     [&](const Device& device) { return Library(device, source); });
}

MetalErrorCode metalInitKernel(const char* name) {
  return guarded(__func__, MetalErrorLibraryCreationFailed, [&] { Context::instance().kernels.find(name); });
}

MetalErrorCode __initKernels(int unused, ...) {
  va_list names;
  va_start(names, unused);
  const MetalErrorCode code = guarded("initKernels", MetalErrorLibraryCreationFailed, [&] {
    while (const char* name = va_arg(names, const char*))
      Context::instance().kernels.find(name);
  });
  va_end(names);
  return code;
}

void launchKernel(const char* name, size_t threadCount, size_t threadgroupSize, size_t threadgroupMemory,
                  int argumentCount, ...) {
  va_list pairs;
  va_start(pairs, argumentCount);
  const MetalErrorCode code = guarded(__func__, MetalErrorBindArgFailed, [&] {
    checkArgumentCount(argumentCount);
    std::array<MetalArgument, maxArguments> arguments;
    for (int index = 0; index < argumentCount; ++index) {
      const int type = va_arg(pairs, int);
      checkType(type, index);
      arguments[index] = {MetalArgType(type), va_arg(pairs, const void*), 0};
    }
    launch(name, {threadCount, 1, 1}, threadgroupSize ? MetalSize{threadgroupSize, 1, 1} : MetalSize{},
           threadgroupMemory, std::span(arguments).first(argumentCount));
  });
  va_end(pairs);
  if (code != MetalSuccess)
    exitWithLastError();
}

MetalErrorCode metalLaunchKernel(const char* name, MetalSize threadCount, MetalSize threadgroupSize,
                                 size_t threadgroupMemory, const MetalArgument* arguments,
                                 size_t argumentCount) {
  return guarded(__func__, MetalErrorBindArgFailed, [&] {
    checkArgumentCount(int64_t(argumentCount));
    if (argumentCount)
      checkPresent(arguments, "array of arguments");
    launch(name, threadCount, threadgroupSize, threadgroupMemory, {arguments, argumentCount});
  });
}

MetalErrorCode metalSgemmBatched(bool transposeLeft, bool transposeRight, size_t leftRows, size_t leftColumns,
                                 size_t rightRows, size_t rightColumns, float* left, float* right,
                                 float* result, size_t batchCount, float alpha, float beta) {
  return guarded(__func__, MetalErrorMPSMatrixMultiplicationCreationFailed, [&] {
    const ingot::Matrices a = matricesAt(left, "the left operand", leftRows, leftColumns, transposeLeft);
    const ingot::Matrices b = matricesAt(right, "the right operand", rightRows, rightColumns, transposeRight);
    const ingot::Matrices c = matricesAt(result, "the result", a.rows, b.columns, false);
    Context::instance().commands.record([&](const ingot::Stream& stream) {
      matmul(stream, c, a, b, {.batchCount = batchCount, .alpha = alpha, .beta = beta});
    });
  });
}

MetalErrorCode metalCommitCommands() {
  return guarded(__func__, MetalErrorExecutionFailed, [] { Context::instance().commands.commit(false); });
}

MetalErrorCode metalCommitCommandsAndWait() {
  return guarded(__func__, MetalErrorExecutionFailed, [] { Context::instance().commands.commit(true); });
}
