// ingot.Tensor, and what the bindings of graphs and of the denoiser share with it.
#pragma once

#include "array.h"

#include <ingot/error.h>
#include <ingot/graph.h>

#include <forward_list>

namespace ingot::python {

struct PythonTensor {
  Tensor tensor;
  bool isReadOnly = false;
};

/// From a name, or a dtype of any array library.
ingot::DType toDType(nb::handle dtype);
/// Nothing if it is not a number.
std::optional<Scalar> toScalar(nb::handle value);
/// A tensor that keeps the array alive.
PythonTensor shareArray(nb::handle array);
nb::object toPython(Tensor tensor);

/// One operation on tensors and arrays. On the CPU it has finished when run() returns. On a GPU it is queued
/// on the stream of the arrays' library, after all earlier operations on tensors.
class TensorCall {
public:
  explicit TensorCall(const char* operation) : operation_(operation) {}

  /// None gives a null handle.
  Tensor input(nb::handle value) { return borrow(value, false); }
  Tensor output(nb::handle value) { return borrow(value, true); }
  std::vector<Feed> feeds(nb::handle values);
  void use(const Device& device) { device_ = device_.value_or(device); }
  /// That of the first tensor, or the default.
  Device device() const { return device_ ? *device_ : Device(); }

  /// `work` runs without the GIL.
  void run(const std::function<void(const Stream&)>& work) const;

private:
  Tensor borrow(nb::handle value, bool isWritten);

  const char* operation_;
  std::forward_list<Array> arrays_;
  std::optional<Device> device_;
  std::optional<void*> libraryStream_;
  bool hasUnknownStream_ = false;
};

void bindTensor(nb::module_& module);
void bindGraph(nb::module_& module);
void bindDenoiser(nb::module_& module);

} // namespace ingot::python
