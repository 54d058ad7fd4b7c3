"""Makes `torch.mps.compile_shader` work on CPU and CUDA tensors, and builds C++ extensions against Ingot."""

import struct
from pathlib import Path
from typing import Any

import torch

import ingot
from ingot._library import make_library

# The layout of c10::metal::ErrorMessages: a count, then a file, function, text and line for each message.
_ERROR_COUNT = struct.Struct("I")
_ERROR_MESSAGE = struct.Struct("128s128s250sI")
_MOST_ERROR_MESSAGES = 30


def compile_shader(source: str) -> ingot.Library:
    """Compile with PyTorch's include folder and its binding rules, which check no dtype and no stride."""
    return make_library(
        source.encode(), include_dirs=[Path(torch.__file__).parent / "include"], follows_torch=True
    )


def install() -> None:
    """Put `compile_shader` in the place of `torch.mps.compile_shader`, unless that works already."""
    if not torch.backends.mps.is_available():
        torch.mps.compile_shader = compile_shader
        # PyTorch's own function, which some code has imported already, pastes in the headers and calls this.
        vars(torch._C)["_mps_compileShader"] = compile_shader


def extension_arguments() -> dict[str, Any]:
    """What `torch.utils.cpp_extension.load` needs for a source that includes <ingot/pytorch.h>."""
    libraries = ingot.prefix() / "lib"
    return {
        "extra_include_paths": [str(ingot.prefix() / "include")],
        "extra_ldflags": [f"-L{libraries}", "-lingot", f"-Wl,-rpath,{libraries}"],
    }


def _call_with_error_buffer(kernel: ingot.Kernel, *args: object, error_buf_idx: int, **keywords: Any) -> None:
    """Raise what a kernel reports through TORCH_REPORT_ERROR. This waits for the kernel."""
    device = next((arg.device for arg in args if isinstance(arg, torch.Tensor) and arg.dim() > 0), None)
    size = _ERROR_COUNT.size + _MOST_ERROR_MESSAGES * _ERROR_MESSAGE.size
    errors = torch.zeros(size, dtype=torch.uint8, device=device)
    padded = args + (None,) * (error_buf_idx - len(args))
    kernel(*padded[:error_buf_idx], errors, *padded[error_buf_idx + 1 :], **keywords)
    first = bytes(errors[: _ERROR_COUNT.size + _ERROR_MESSAGE.size].tolist())
    if _ERROR_COUNT.unpack_from(first)[0] > 0:
        text = _ERROR_MESSAGE.unpack_from(first, _ERROR_COUNT.size)[2]
        raise torch.AcceleratorError(text.partition(b"\0")[0].decode(errors="replace"))
