#include "errors.h"

#include <ingot/error.h>

#include <cstring>

namespace ingot::python {
namespace {

/// Messages quote source and paths, which need not be valid UTF-8.
void raise(const char* className, const std::exception& error) noexcept {
  nb::object module = nb::steal(PyImport_ImportModule("ingot._errors"));
  nb::object type = module ? nb::steal(PyObject_GetAttrString(module.ptr(), className)) : nb::object();
  if (!type)
    return;
  if (nb::object text = nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace")))
    PyErr_SetObject(type.ptr(), text.ptr());
}

} // namespace

void translateException() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Interrupted& error) {
    // Python's own handler is still due, and raises KeyboardInterrupt in the main thread.
    if (PyErr_CheckSignals() == 0)
      raise("KernelError", error);
  } catch (const CompileError& error) {
    raise("CompileError", error);
  } catch (const ArgumentError& error) {
    raise("ArgumentError", error);
  } catch (const Refusal& error) {
    raise("ArgumentError", error);
  } catch (const KernelError& error) {
    raise("KernelError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const OutOfMemoryError& error) {
    raise("OutOfMemoryError", error);
  } catch (const std::bad_alloc& error) {
    raise("OutOfMemoryError", error);
  } catch (const std::exception& error) {
    raise("Error", error);
  }
}

} // namespace ingot::python
