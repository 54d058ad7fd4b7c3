// For PyTorch C++ extensions: launches a kernel on tensors, where they live and without a copy.
#pragma once

#include <ingot/ingot.h>
#include <ingot/interop.h>

#include <ATen/core/Tensor.h>
#include <c10/core/impl/VirtualGuardImpl.h>

namespace ingot::pytorch {

inline Device deviceOf(const at::Tensor& tensor) {
  return Device(tensor.is_cpu() ? "cpu" : tensor.device().str());
}

namespace detail {

inline std::optional<ScalarType> scalarTypeOf(at::ScalarType type) {
  static constexpr std::pair<at::ScalarType, ScalarType> types[] = {
      {at::kFloat, ScalarType::Float},   {at::kHalf, ScalarType::Half},   {at::kBFloat16, ScalarType::BFloat},
      {at::kBool, ScalarType::Bool},     {at::kChar, ScalarType::Char},   {at::kByte, ScalarType::UChar},
      {at::kShort, ScalarType::Short},   {at::kInt, ScalarType::Int},     {at::kLong, ScalarType::Long},
      {at::kUInt16, ScalarType::UShort}, {at::kUInt32, ScalarType::UInt}, {at::kUInt64, ScalarType::ULong}};
  for (auto [torchType, scalar] : types)
    if (torchType == c10::toRealValueType(type))
      return scalar;
  return std::nullopt;
}

inline Argument bind(const Kernel& kernel, unsigned index, const at::Tensor& tensor) {
  for (const ArgumentInfo& parameter : kernel.info().arguments) {
    if (parameter.kind != ArgumentInfo::Kind::Buffer || parameter.index != index)
      continue;
    auto refuse = [&](const std::string& reason) {
      throw ArgumentError(kernel.name() + ": argument '" + parameter.name + "' " + reason);
    };
    if (!acceptsElements(parameter.type, scalarTypeOf(tensor.scalar_type())))
      refuse("is declared as " + parameter.type.name + ", but the tensor holds " +
             c10::toString(tensor.scalar_type()) + "; convert it with to(), or reinterpret it with view()");
    if (!tensor.is_contiguous() || tensor.is_conj() || tensor.is_neg())
      refuse("is not contiguous, or is lazily conjugated or negated; pass a contiguous copy");
    if (tensor.is_cpu() && tensor.dim() == 0 && !parameter.isWritten)
      return Argument::bytes(tensor.const_data_ptr(), tensor.nbytes());
    if (deviceOf(tensor) != kernel.device())
      refuse("is on " + tensor.device().str() + ", but the kernel is on " + kernel.device().name());
    return Argument::memory(parameter.isWritten ? tensor.mutable_data_ptr() : tensor.const_data_ptr(),
                            tensor.nbytes());
  }
  return {};
}

template <typename T>
Argument bind(const Kernel&, unsigned, const T& value) {
  return value;
}

} // namespace detail

/// As Stream::launch(), with tensors among the arguments. On the CPU it returns when the result is there. On
/// CUDA it uses PyTorch's current stream and does not wait, so a fault is thrown by a later launch or by
/// waitForNativeStreams().
template <typename... Values>
void launch(const Kernel& kernel, const Grid& grid, const Values&... values) {
  checkNativeStreams();
  [[maybe_unused]] unsigned index = 0;
  const std::array<Argument, sizeof...(Values)> arguments{detail::bind(kernel, index++, values)...};
  Device device = kernel.device();
  if (device.info().kind == DeviceInfo::Kind::Cuda) {
    c10::Device torchDevice(c10::kCUDA, c10::DeviceIndex(device.info().index));
    void* handle = c10::impl::VirtualGuardImpl(c10::kCUDA).getStream(torchDevice).native_handle();
    sharedNativeStream(device, handle).dispatch(kernel, grid, arguments.data(), arguments.size());
  } else {
    Stream stream(device);
    stream.dispatch(kernel, grid, arguments.data(), arguments.size());
    stream.wait();
  }
}

} // namespace ingot::pytorch
