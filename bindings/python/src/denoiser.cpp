#include "tensor.h"

#include <ingot/denoiser.h>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace ingot::python {
namespace {

using namespace nb::literals;
using OptionalName = const std::optional<std::string>&;

Device deviceNamed(OptionalName name) {
  return name ? Device(*name) : Device();
}

void makeDenoiser(Denoiser* self, nb::handle weights, OptionalName device, nb::handle dtype) {
  const auto type = dtype.is_none() ? std::nullopt : std::optional(toDType(dtype));
  if (nb::bytes bytes; nb::try_cast(weights, bytes))
    new (self) Denoiser(deviceNamed(device), {bytes.c_str(), bytes.size()}, type);
  else if (std::filesystem::path path; nb::try_cast(weights, path))
    new (self) Denoiser(Denoiser::fromFile(deviceNamed(device), path, type));
  else
    throw nb::type_error("Denoiser: the weights must be a path or bytes");
}

nb::object runDenoiser(const Denoiser& denoiser, nb::handle color, nb::handle albedo, nb::handle normal,
                       nb::handle out, bool isHdr, std::optional<float> exposure, uint64_t maxMemory,
                       nb::handle progress) {
  TensorCall call("Denoiser");
  const denoise::Images images{call.input(color), call.input(albedo), call.input(normal)};
  const Tensor output = out.is_none()
                            ? Tensor::empty(call.device(), images.color.dtype(), images.color.shape())
                            : call.output(out);
  DenoiseOptions options{isHdr, exposure, maxMemory};
  // On the CPU the call waits anyway, and Ctrl-C is seen between layers.
  if (!progress.is_none() || call.device().info().kind == DeviceInfo::Kind::Cpu) {
    options.progress = [&](double fraction) {
      const nb::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0)
        throw nb::python_error();
      if (!progress.is_none())
        progress(fraction);
      return true;
    };
  }
  call.run([&](const Stream& stream) { denoiser.run(stream, output, images, options); });
  return out.is_none() ? toPython(output) : nb::borrow(out);
}

void makeConvolution(denoise::Convolution* self, nb::handle weights, nb::handle bias, int64_t secondChannels,
                     bool hasRelu, bool upsamples, bool pools, OptionalName device, nb::handle dtype) {
  TensorCall call("Convolution");
  const Tensor filter = call.input(weights);
  const Tensor offsets = call.input(bias);
  if (filter.rank() != 4 || filter.shape()[2] != 3 || filter.shape()[3] != 3)
    throw ArgumentError("Convolution: the weights must have the shape [outputs, channels, 3, 3]");
  const denoise::ConvolutionOptions options{
      toDType(dtype), filter.shape()[0], filter.shape()[1] - secondChannels,
      secondChannels, hasRelu,           upsamples,
      pools};
  call.run([&](const Stream& stream) {
    new (self) denoise::Convolution(device ? Device(*device) : call.device(), options,
                                    filter.read<float>(stream), offsets.read<float>(stream));
  });
}

/// Binds an operation that takes a stream, a result and a source.
template <auto operation>
void withResult(nb::handle out, nb::handle source) {
  TensorCall call("denoise");
  const Tensor result = call.output(out), input = call.input(source);
  call.run([&](const Stream& stream) { operation(stream, result, input); });
}

void bindOperations(nb::module_& module) {
  const auto convolve = [](const denoise::Convolution& self, nb::handle out, nb::handle source,
                           nb::handle second) {
    TensorCall call("Convolution");
    const Tensor result = call.output(out), first = call.input(source), other = call.input(second);
    call.run([&](const Stream& stream) { self(stream, result, first, other); });
  };
  nb::class_<denoise::Convolution>(module, "Convolution", nb::is_final())
      .def("__init__", makeConvolution, "weights"_a, "bias"_a, nb::kw_only(), "second_channels"_a = 0,
           "relu"_a = true, "upsample"_a = false, "pool"_a = false, "device"_a = nb::none(),
           "dtype"_a = "float32")
      .def("result_shape", &denoise::Convolution::resultShape)
      .def("__call__", convolve, "out"_a, "source"_a, "second"_a = nb::none());

  const auto measure = [](nb::handle color) {
    TensorCall call("autoexposure");
    Tensor tensor = call.input(color);
    call.run([&](const Stream& stream) { tensor = denoise::autoexposure(stream, tensor); });
    return toPython(tensor);
  };
  const auto encode = [](nb::handle out, nb::handle color, nb::handle albedo, nb::handle normal,
                         nb::handle exposure, bool isHdr) {
    TensorCall call("process_input");
    const Tensor features = call.output(out);
    const denoise::Images images{call.input(color), call.input(albedo), call.input(normal)};
    const denoise::Encoding encoding{isHdr, call.input(exposure)};
    call.run([&](const Stream& stream) { denoise::processInput(stream, features, images, encoding); });
  };
  const auto decode = [](nb::handle out, nb::handle source, nb::handle exposure, bool isHdr) {
    TensorCall call("process_output");
    const Tensor image = call.output(out), features = call.input(source);
    const denoise::Encoding encoding{isHdr, call.input(exposure)};
    call.run([&](const Stream& stream) { denoise::processOutput(stream, image, features, encoding); });
  };
  module.def("pool", withResult<denoise::pool>, "out"_a, "source"_a)
      .def("upsample", withResult<denoise::upsample>, "out"_a, "source"_a)
      .def("copy_image", withResult<denoise::copyImage>, "out"_a, "source"_a)
      .def("autoexposure", measure, "color"_a)
      .def("process_input", encode, "out"_a, "color"_a, "albedo"_a = nb::none(), "normal"_a = nb::none(),
           nb::kw_only(), "exposure"_a, "hdr"_a = true)
      .def("process_output", decode, "out"_a, "features"_a, nb::kw_only(), "exposure"_a, "hdr"_a = true);
}

} // namespace

void bindDenoiser(nb::module_& module) {
  nb::class_<Denoiser>(module, "Denoiser", nb::is_final())
      .def("__init__", makeDenoiser, "weights"_a, "device"_a = nb::none(), "dtype"_a = nb::none())
      .def_prop_ro("device", [](const Denoiser& self) { return self.device().name(); })
      .def_prop_ro("image_count", &Denoiser::imageCount)
      .def("__call__", runDenoiser, "color"_a, "albedo"_a = nb::none(), "normal"_a = nb::none(),
           nb::kw_only(), "out"_a = nb::none(), "hdr"_a = true, "exposure"_a = nb::none(),
           "max_memory"_a = DenoiseOptions().maxMemory, "progress"_a = nb::none());
  bindOperations(module);
}

} // namespace ingot::python
