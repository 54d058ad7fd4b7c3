"""Makes arrays of the same library, and on the same device, as a given one."""

import importlib
from collections.abc import Sequence
from typing import Any

from ingot._errors import ArgumentError


class Framework:
    """NumPy, or a library with its interface."""

    def __init__(self, module: Any, example: Any) -> None:
        self.module = module
        self.example = example

    def dtype(self, name: str, given: Any) -> Any:
        return self.module.dtype(given if _package_of(given) in ("numpy", "ml_dtypes") else name)

    def contiguous(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)

    def make(self, shape: Sequence[int], dtype: Any, value: float | None) -> Any:
        return self.module.empty(shape, dtype) if value is None else self.module.full(shape, value, dtype)


class _Torch(Framework):
    def dtype(self, name: str, given: Any) -> Any:
        return getattr(self.module, name)

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def make(self, shape: Sequence[int], dtype: Any, value: float | None) -> Any:
        device = getattr(self.example, "device", None)
        if value is None:
            return self.module.empty(shape, dtype=dtype, device=device)
        return self.module.full(shape, value, dtype=dtype, device=device)


class _Mlx(Framework):
    def dtype(self, name: str, given: Any) -> Any:
        return getattr(self.module, "bool_" if name == "bool" else name)

    def contiguous(self, array: Any) -> Any:
        return self.module.contiguous(array)

    def make(self, shape: Sequence[int], dtype: Any, value: float | None) -> Any:
        return self.module.full(shape, value or 0, dtype)


_FRAMEWORKS = {
    "numpy": (Framework, "numpy"),
    "ml_dtypes": (Framework, "numpy"),
    "cupy": (Framework, "cupy"),
    "torch": (_Torch, "torch"),
    "mlx": (_Mlx, "mlx.core"),
}


def _package_of(thing: object) -> str | None:
    for base in (thing if isinstance(thing, type) else type(thing)).__mro__:
        if (package := base.__module__.partition(".")[0]) in _FRAMEWORKS:
            return package
    return None


def framework_of(thing: object) -> Framework:
    """The library of an array or a dtype. For any other, NumPy."""
    kind, module = _FRAMEWORKS[_package_of(thing) or "numpy"]
    return kind(importlib.import_module(module), thing)


def dtype_name(dtype: Any) -> str:
    """Such as "float32", for a dtype of any library."""
    if _package_of(dtype) in ("torch", "mlx"):
        return str(dtype).rpartition(".")[2]
    if isinstance(dtype, str):
        return dtype
    try:
        return str(importlib.import_module("numpy").dtype(dtype))
    except TypeError:
        raise ArgumentError(f"{dtype!r} is not a dtype") from None
