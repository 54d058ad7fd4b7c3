// A PyTorch extension that runs a Metal kernel on CPU and CUDA tensors. extension.py builds it.
#include <ingot/pytorch.h>

#include <ATen/ops/empty.h>
#include <torch/library.h>

namespace {

at::Tensor addTensors(const at::Tensor& a, const at::Tensor& b, const std::string& shaderPath) {
  TORCH_CHECK(a.sizes() == b.sizes(), "add_tensors_metal: the shapes ", a.sizes(), " and ", b.sizes(),
              " differ");
  // Libraries are cached, so only the first call compiles.
  ingot::Kernel kernel =
      ingot::Library::fromFile(ingot::pytorch::deviceOf(a), shaderPath).kernel("addTensors");
  at::Tensor sum = at::empty(a.sizes(), a.options());
  ingot::pytorch::launch(kernel, sum.numel(), a.contiguous(), b.contiguous(), sum);
  return sum;
}

} // namespace

TORCH_LIBRARY(example, library) {
  library.def("add_tensors_metal(Tensor a, Tensor b, str shader_path) -> Tensor", &addTensors);
}
