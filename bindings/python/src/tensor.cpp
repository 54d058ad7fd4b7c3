#include "tensor.h"

#include <dlpack/dlpack.h>
#include <fmt/format.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace ingot::python {
namespace {

using namespace nb::literals;
using Self = const PythonTensor&;

MemoryFormat formatOf(bool isChannelsLast) {
  return isChannelsLast ? MemoryFormat::ChannelsLast : MemoryFormat::Contiguous;
}

/// What `work` gives when it runs on the tensor's stream.
template <typename Work>
auto on(Self self, const Work& work) {
  TensorCall call("Tensor");
  call.use(self.tensor.device());
  std::optional<decltype(work(Stream()))> result;
  call.run([&](const Stream& stream) { result = work(stream); });
  return *result;
}

PythonTensor derived(Self source, Tensor tensor) {
  const bool isReadOnly = source.isReadOnly && tensor.overlaps(source.tensor);
  return {std::move(tensor), isReadOnly};
}

PythonTensor index(Self self, nb::handle key) {
  const nb::tuple parts = nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  const auto integer = [](nb::handle value) -> std::optional<int64_t> {
    if (value.is_none())
      return std::nullopt;
    // Clamped, as the bounds of a slice are.
    const Py_ssize_t number = PyNumber_AsSsize_t(value.ptr(), nullptr);
    if (number == -1 && PyErr_Occurred())
      throw nb::python_error();
    return number;
  };
  Tensor tensor = self.tensor;
  int64_t axis = 0;
  for (size_t position = 0; position < parts.size(); ++position) {
    const nb::handle part = parts[position];
    if (part.is(nb::ellipsis())) {
      axis = std::max(axis, int64_t(tensor.rank()) - int64_t(parts.size() - position - 1));
    } else if (nb::isinstance<nb::slice>(part)) {
      tensor = tensor.slice(axis++, integer(part.attr("start")), integer(part.attr("stop")),
                            integer(part.attr("step")).value_or(1));
    } else if (part.is_none()) {
      Shape shape = tensor.shape();
      shape.insert(shape.begin() + axis++, 1);
      tensor = tensor.view(shape);
    } else {
      try {
        tensor = tensor.select(axis, *integer(part));
      } catch (const ArgumentError& error) {
        throw nb::index_error(error.what());
      }
    }
  }
  return derived(self, std::move(tensor));
}

void copyInto(nb::handle destination, nb::handle source) {
  TensorCall call("copy_from");
  const Tensor target = call.output(destination);
  const Feed feed = call.feeds(nb::make_tuple(source))[0];
  call.run([&](const Stream& stream) {
    if (const auto* number = std::get_if<Scalar>(&feed))
      target.fill(*number, stream);
    else
      target.copyFrom(std::get<Tensor>(feed), stream);
  });
}

nb::object exportCapsule(Self self, nb::handle, nb::handle, nb::handle device, std::optional<bool> copies) {
  if (!device.is_none() && !device.equal(nb::find(self).attr("__dlpack_device__")()))
    throw nb::buffer_error("a Tensor is exported only on its own device");
  if (self.isReadOnly && copies == false)
    throw nb::buffer_error("a read-only Tensor is exported only as a copy");
  DLManagedTensor* managed = on(self, [&](const Stream& stream) {
    Tensor tensor = self.tensor;
    if (copies.value_or(self.isReadOnly)) {
      tensor = Tensor::empty(tensor.device(), tensor.dtype(), tensor.shape());
      tensor.copyFrom(self.tensor, stream);
    }
    stream.wait();
    return tensor.toDLPack();
  });
  // A consumer renames the capsule as it takes the tensor.
  return owned(PyCapsule_New(managed, "dltensor", [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, "dltensor"))
      return;
    auto* unused = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
    unused->deleter(unused);
  }));
}

template <auto make>
PythonTensor allocate(Shape shape, nb::handle dtype, const std::optional<std::string>& device,
                      bool isChannelsLast) {
  return {
      make(device ? Device(*device) : Device(), toDType(dtype), std::move(shape), formatOf(isChannelsLast))};
}

} // namespace

void bindTensor(nb::module_& module) {
  const auto asTuple = [](const Shape& numbers) { return nb::tuple(nb::cast(numbers)); };
  nb::class_<PythonTensor>(module, "Tensor", nb::is_final())
      .def("__init__",
           [](PythonTensor* self, nb::handle array) { new (self) PythonTensor(shareArray(array)); })
      .def_static("empty", allocate<Tensor::empty>, "shape"_a, "dtype"_a = "float32", "device"_a = nb::none(),
                  "channels_last"_a = false)
      .def_static("zeros", allocate<Tensor::zeros>, "shape"_a, "dtype"_a = "float32", "device"_a = nb::none(),
                  "channels_last"_a = false)
      .def_prop_ro("shape", [=](Self self) { return asTuple(self.tensor.shape()); })
      .def_prop_ro("strides", [=](Self self) { return asTuple(self.tensor.strides()); })
      .def_prop_ro("offset", [](Self self) { return self.tensor.offset(); })
      .def_prop_ro("dtype", [](Self self) { return nameOf(self.tensor.dtype()); })
      .def_prop_ro("device", [](Self self) { return self.tensor.device().name(); })
      .def(
          "is_contiguous", [](Self self, bool isLast) { return self.tensor.isContiguous(formatOf(isLast)); },
          "channels_last"_a = false)
      .def("__getitem__", index, "key"_a.none())
      .def("__setitem__",
           [](Self self, nb::handle key, nb::handle source) { copyInto(nb::cast(index(self, key)), source); })
      .def("copy_from", copyInto)
      .def("permute", [](Self self, const Shape& axes) { return derived(self, self.tensor.permute(axes)); })
      .def("transpose",
           [](Self self, int64_t a, int64_t b) { return derived(self, self.tensor.transpose(a, b)); })
      .def("expand", [](Self self, const Shape& shape) { return derived(self, self.tensor.expand(shape)); })
      .def("view", [](Self self, const Shape& shape) { return derived(self, self.tensor.view(shape)); })
      .def("reshape",
           [](Self self, const Shape& shape) {
             return derived(
                 self, on(self, [&](const Stream& stream) { return self.tensor.reshape(shape, stream); }));
           })
      .def(
          "contiguous",
          [](Self self, bool isLast) {
            return derived(self, on(self, [&](const Stream& stream) {
                             return self.tensor.contiguous(formatOf(isLast), stream);
                           }));
          },
          "channels_last"_a = false)
      .def("to",
           [](Self self, nb::handle name) {
             const ingot::DType dtype = toDType(name);
             return derived(self,
                            on(self, [&](const Stream& stream) { return self.tensor.to(dtype, stream); }));
           })
      .def("item",
           [](Self self) {
             return on(self, [&](const Stream& stream) { return self.tensor.item(stream); }).number();
           })
      .def("__repr__",
           [](Self self) {
             return on(self, [&](const Stream& stream) { return self.tensor.toString(stream); });
           })
      .def("__dlpack__", exportCapsule, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](Self self) {
        const DeviceInfo& info = self.tensor.device().info();
        return nb::make_tuple(int(info.kind == DeviceInfo::Kind::Cpu ? kDLCPU : kDLCUDA), info.index);
      });
}

} // namespace ingot::python
