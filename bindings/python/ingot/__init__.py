"""Runs Metal compute kernels on NumPy arrays, PyTorch tensors and any DLPack array, where they live."""

import atexit
import sys
from pathlib import Path

from ingot import _core, denoise
from ingot._core import (
    Buffer,
    Denoiser,
    Elementwise,
    Graph,
    GraphCache,
    Kernel,
    Symbol,
    Tensor,
    devices,
    offset_table,
)
from ingot._errors import (
    ArgumentError,
    CompileError,
    DeviceError,
    Error,
    KernelError,
    OutOfMemoryError,
    UnknownKernelError,
)
from ingot._library import Library, compile_file, compile_shader
from ingot._metal_kernel import MetalKernel, metal_kernel
from ingot._texture import Sampler, Texture

__all__ = [
    "ArgumentError",
    "Buffer",
    "CompileError",
    "Denoiser",
    "DeviceError",
    "Elementwise",
    "Error",
    "Graph",
    "GraphCache",
    "Kernel",
    "KernelError",
    "Library",
    "MetalKernel",
    "OutOfMemoryError",
    "Sampler",
    "Symbol",
    "Tensor",
    "Texture",
    "UnknownKernelError",
    "compile_file",
    "compile_shader",
    "denoise",
    "devices",
    "metal_kernel",
    "offset_table",
    "prefix",
    "strided",
    "synchronize",
]
__version__ = _core.version


def strided(array: object) -> _core.Strided:
    """Bind an array's storage as it is, from its first element, for a kernel that follows the strides."""
    return _core.Strided(array)


def synchronize() -> None:
    """Wait for every kernel launched so far, and raise the first error that has not been raised yet."""
    # A captured graph may be replayed on a stream that no call has seen.
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    _core.synchronize()


def prefix() -> Path:
    """The folder of Ingot's own bin/, include/ and lib/."""
    return Path(__file__).parent


@atexit.register
def _report_unseen_errors() -> None:
    try:
        _core.synchronize()
    except Error as error:
        print(f"ingot: {error}", file=sys.stderr)
