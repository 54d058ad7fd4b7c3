#include <ingot/tensor.h>

#include "runtime/refuse.h"
#include "tensor/dtype.h"

#include <dlpack/dlpack.h>

namespace ingot {
namespace {

using runtime::refuse;

/// kDLBool, which headers before 0.8 lack.
constexpr uint8_t boolCode = 6;

DLDataType describe(DType dtype) {
  const int code = dtype == DType::Bool        ? boolCode
                   : dtype == DType::BFloat16  ? int(kDLBfloat)
                   : isComplex(dtype)          ? int(kDLComplex)
                   : isFloating(dtype)         ? int(kDLFloat)
                   : tensor::isUnsigned(dtype) ? int(kDLUInt)
                                               : int(kDLInt);
  return {uint8_t(code), uint8_t(sizeOf(dtype) * 8), 1};
}

DType dtypeOf(DLDataType type) {
  for (size_t index = 0; index < tensor::dtypeCount; ++index)
    if (const DLDataType known = describe(DType(index));
        known.code == type.code && known.bits == type.bits && type.lanes == 1)
      return DType(index);
  if (type.lanes == 1 && (type.code == kDLFloat || type.code == kDLComplex))
    return dtypeNamed(fmt::format("{}{}", type.code == kDLFloat ? "float" : "complex", type.bits));
  refuse("DLPack: no dtype has the code {} with {} bits and {} lanes", type.code, type.bits, type.lanes);
}

Device deviceOf(DLDevice device) {
  switch (device.device_type) {
  case kDLCPU:
  case kDLCUDAHost:
    return Device("cpu");
  case kDLCUDA:
    return Device(fmt::format("cuda:{}", device.device_id));
  case kDLMetal:
    return Device("metal");
  default:
    refuse("DLPack: expected memory of the CPU, CUDA or Metal, but got device type {}",
           int(device.device_type));
  }
}

} // namespace

Tensor Tensor::fromDLPack(DLManagedTensor* tensor) {
  if (!tensor)
    refuse("DLPack: the tensor is null");
  const DLTensor& source = tensor->dl_tensor;
  if (source.ndim < 0 || size_t(source.ndim) > maxRank)
    refuse("DLPack: a tensor may have at most {} axes, but this one has {}", maxRank, source.ndim);
  const DType dtype = dtypeOf(source.dtype);
  const Device device = deviceOf(source.device);
  Layout layout = Layout::dense(Shape(source.shape, source.shape + source.ndim));
  if (source.strides)
    layout.strides.assign(source.strides, source.strides + source.ndim);

  // It gets the tensor only when nothing can fail any more.
  struct Owner {
    DLManagedTensor* tensor = nullptr;
    ~Owner() {
      if (tensor && tensor->deleter)
        tensor->deleter(tensor);
    }
  };
  const auto owner = std::make_shared<Owner>();
  const auto [first, end] = layout.reach();
  const int64_t start = int64_t(source.byte_offset) + first * int64_t(sizeOf(dtype));
  const uint64_t size = (end - first) * sizeOf(dtype);
  Buffer buffer;
  if (size == 0)
    buffer = Buffer(device, 0);
  else if (source.device.device_type == kDLMetal) // `data` is an MTLBuffer
    buffer = Buffer::wrapNative(device, source.data, start + size, owner).slice(start, size);
  else
    buffer = (source.device.device_type == kDLCUDA ? Buffer::wrapNative : Buffer::wrap)(
        device, static_cast<char*>(source.data) + start, size, owner);
  layout.offset = -first;
  Tensor result(std::move(buffer), dtype, std::move(layout));
  owner->tensor = tensor;
  return result;
}

DLManagedTensor* Tensor::toDLPack() const {
  struct Export {
    Tensor tensor;
    DLManagedTensor managed;
  };
  auto shared = std::make_unique<Export>(Export{*this});
  const DeviceInfo& info = device().info();
  const uint64_t start = offset() * sizeOf(dtype_);
  const bool isMetal = info.kind == DeviceInfo::Kind::Metal;
  const DLDeviceType type = isMetal ? kDLMetal : info.kind == DeviceInfo::Kind::Cuda ? kDLCUDA : kDLCPU;
  // Consumers commonly ignore byte_offset, so it is used only where `data` is no address.
  shared->managed = {{isMetal ? buffer_.nativeHandle() : reinterpret_cast<void*>(buffer_.address() + start),
                      {type, int(info.index)},
                      int(rank()),
                      describe(dtype_),
                      shared->tensor.layout_.shape.data(),
                      shared->tensor.layout_.strides.data(),
                      isMetal ? buffer_.nativeOffset() + start : 0},
                     shared.get(),
                     [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return &shared.release()->managed;
}

} // namespace ingot
