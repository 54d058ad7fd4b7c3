from collections.abc import Mapping, Sequence
from typing import Any, final

version: str

@final
class Program:
    def __init__(
        self,
        source: bytes,
        path: str,
        defines: Mapping[str, str],
        include_dirs: Sequence[str],
        files: dict[str, bytes] | None,
        fast_math: bool,
        bounds_checks: bool,
        sanitize: bool,
        logging: bool,
        follows_torch: bool,
    ) -> None: ...
    @property
    def kernel_names(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...

@final
class Kernel:
    """A kernel that runs where its arguments live."""

    def __init__(self, program: Program, name: str, constants: dict[Any, Any], /) -> None: ...
    def __call__(
        self,
        *args: object,
        threads: int | Sequence[int] | None = None,
        threadgroups: int | Sequence[int] | None = None,
        group_size: int | Sequence[int] | None = None,
        threadgroup_memory: int | Sequence[int] | None = None,
        arg_casts: str | dict[int, str] | None = None,
        error_buf_idx: int | None = None,
    ) -> None:
        """Bind argument i to buffer i and launch. By default there is a thread for each element of the first
        array."""

    @property
    def name(self) -> str: ...
    @property
    def max_threads_per_threadgroup(self) -> int: ...
    @property
    def thread_execution_width(self) -> int: ...
    @property
    def static_thread_group_memory_length(self) -> int: ...

@final
class Buffer:
    """Bytes on a device, zero at first. By default the device is a GPU if there is one."""

    def __init__(self, size: int, device: str | None = None) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def device(self) -> str: ...
    def slice(self, offset: int, size: int) -> Buffer: ...
    def read(self, array: object, /) -> None:
        """Wait for the kernels launched so far, then fill a CPU array from the start of the buffer."""

    def write(self, array: object, /) -> None:
        """Wait for the kernels launched so far, then copy a CPU array to the start of the buffer."""

class Texture:
    def __init__(
        self,
        pixels: object,
        format: str,
        type: str,
        width: int,
        height: int,
        depth: int,
        layers: int,
        mip_levels: int,
        /,
    ) -> None: ...
    @property
    def pixels(self) -> Any: ...

class Sampler:
    def __init__(
        self,
        mag_filter: int,
        min_filter: int,
        mip_filter: int,
        address: Sequence[int],
        border_color: int,
        compare_func: int,
        normalized: bool,
        lod_min: float,
        lod_max: float,
        /,
    ) -> None: ...

@final
class Strided:
    def __init__(self, array: object, /) -> None: ...

def bytes_per_pixel(format: str, /) -> int: ...
def describe(array: object, /) -> tuple[str, list[int], list[int], bool]:
    """The name of its dtype, its shape, its strides in elements, and whether it is contiguous."""

def devices() -> list[str]:
    """The names of the devices on this machine, such as "cpu" and "cuda:0"."""

def synchronize() -> None: ...
