#pragma once

#include <nanobind/nanobind.h>

#include <stdexcept>

namespace ingot::python {

namespace nb = nanobind;

/// Why a value cannot be bound, in words that follow the argument's name: "is read-only".
class Refusal : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Sets Python's error from the exception in flight.
void translateException() noexcept;

/// For the result of a Python C function that gives a new reference, or null and an error.
inline nb::object owned(PyObject* result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(result);
}

} // namespace ingot::python
