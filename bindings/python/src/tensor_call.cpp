#include "call.h"
#include "tensor.h"

#include <ingot/interop.h>

#include <fmt/format.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/string.h>

#include <map>

namespace ingot::python {
namespace {

Tensor wrap(const Array& array, std::shared_ptr<void> owner) {
  const ingot::DType dtype =
      dtypeNamed(array.dtype.kind == DType::Kind::Untyped ? "uint8" : array.dtype.name());
  const auto size = int64_t(sizeOf(dtype));
  Layout layout;
  for (int axis = 0; axis < array.dimensions; ++axis) {
    if (array.stride(axis) % size != 0 && array.extent(axis) > 1)
      throw Refusal(fmt::format("has a stride of {} bytes between elements of {}", array.stride(axis), size));
    layout.shape.push_back(array.extent(axis));
    layout.strides.push_back(array.stride(axis) / size);
  }
  const Device device = deviceOf(array);
  const auto [first, end] = layout.reach();
  layout.offset = -first;
  const auto share = array.device == Array::cpu ? Buffer::wrap : Buffer::wrapNative;
  return {first == end ? Buffer(device, 0)
                       : share(device, array.data + first * size, (end - first) * size, std::move(owner)),
          dtype, std::move(layout)};
}

} // namespace

ingot::DType toDType(nb::handle dtype) {
  return dtypeNamed(
      nb::cast<std::string>(nb::module_::import_("ingot._frameworks").attr("dtype_name")(dtype)));
}

std::optional<Scalar> toScalar(nb::handle value) {
  if (nb::isinstance<PythonTensor>(value) || isArray(value) || !PyNumber_Check(value.ptr()))
    return std::nullopt;
  if (PyComplex_Check(value.ptr()) ||
      (!PyLong_Check(value.ptr()) && nb::hasattr(value.type(), "__complex__")))
    return nb::cast<std::complex<double>>(value);
  return std::visit([](auto number) { return Scalar(number); }, toNumber(value));
}

PythonTensor shareArray(nb::handle array) try {
  if (nb::isinstance<PythonTensor>(array))
    return nb::cast<PythonTensor>(array);
  struct Owner {
    nb::object object;
    Array array{object};
  };
  // The last to let go may be a stream's own thread.
  const std::shared_ptr<Owner> owner(new Owner{nb::borrow(array)}, [](Owner* released) {
    if (!nb::is_alive())
      return;
    const nb::gil_scoped_acquire acquire;
    delete released;
  });
  // What its library has queued must come before whatever is done with the tensor.
  TensorCall call("Tensor");
  call.input(array);
  call.run([](const Stream&) {});
  return {wrap(owner->array, owner), owner->array.isReadOnly};
} catch (const Refusal& refusal) {
  throw ArgumentError(fmt::format("Tensor: the argument {}", refusal.what()));
}

nb::object toPython(Tensor tensor) {
  return nb::cast(PythonTensor{std::move(tensor)});
}

Tensor TensorCall::borrow(nb::handle value, bool isWritten) try {
  if (value.is_none())
    return {};
  PythonTensor borrowed;
  if (nb::isinstance<PythonTensor>(value)) {
    borrowed = nb::cast<PythonTensor>(value);
  } else {
    const Array& array = arrays_.emplace_front(value);
    borrowed = {wrap(array, nullptr), array.isReadOnly};
    if (array.device != Array::cpu) {
      const std::optional<void*> stream = array.currentStream();
      hasUnknownStream_ |= !stream;
      libraryStream_ = libraryStream_ ? libraryStream_ : stream;
    }
  }
  if (isWritten && borrowed.isReadOnly)
    throw Refusal("is read-only; pass a writable copy");
  use(borrowed.tensor.device());
  return std::move(borrowed.tensor);
} catch (const Refusal& refusal) {
  throw ArgumentError(
      fmt::format("{}: {} {}", operation_, isWritten ? "the output" : "an input", refusal.what()));
}

std::vector<Feed> TensorCall::feeds(nb::handle values) {
  std::vector<Feed> result;
  for (const nb::handle value : values) {
    const std::optional<Scalar> number = toScalar(value);
    result.push_back(number ? Feed(*number) : Feed(input(value)));
  }
  return result;
}

void TensorCall::run(const std::function<void(const Stream&)>& work) const {
  const Device device = this->device();
  if (device == cpuDevice()) {
    const nb::gil_scoped_release release;
    const Stream& stream = threadStream();
    try {
      work(stream);
    } catch (...) {
      // What was queued before the error still uses the arrays.
      stream.wait();
      throw;
    }
    return stream.wait();
  }
  static std::map<unsigned, void*> lastStreams;
  void*& last = lastStreams[device.info().index];
  void* const previous = std::exchange(last, libraryStream_.value_or(hasUnknownStream_ ? nullptr : last));
  void* const current = last;
  const nb::gil_scoped_release release;
  for (void* earlier : {previous, hasUnknownStream_ ? nullptr : current})
    if (earlier != current)
      sharedNativeStream(device, earlier).wait();
  const Stream& stream = sharedNativeStream(device, current);
  stream.check();
  work(stream);
  if (hasUnknownStream_)
    stream.wait();
}

} // namespace ingot::python
