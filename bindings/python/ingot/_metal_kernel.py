import functools
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ingot import _core
from ingot._errors import ArgumentError
from ingot._frameworks import dtype_name, framework_of
from ingot._library import make_library

_TYPES = {
    "bool": "bool",
    "float32": "float",
    **{name: f"{name}_t" for name in ("float16", "bfloat16", "complex64")},
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}
_SCALAR_DTYPES = {bool: "bool", int: "int32", float: "float32", complex: "complex64"}
_ATTRIBUTES = {
    **dict.fromkeys(
        """dispatch_quadgroups_per_threadgroup dispatch_simdgroups_per_threadgroup quadgroups_per_threadgroup
        quadgroup_index_in_threadgroup simdgroup_index_in_threadgroup simdgroups_per_threadgroup
        thread_execution_width thread_index_in_quadgroup thread_index_in_simdgroup thread_index_in_threadgroup
        threads_per_simdgroup""".split(),
        "uint",
    ),
    **dict.fromkeys(
        """dispatch_threads_per_threadgroup grid_origin grid_size thread_position_in_grid threads_per_grid
        thread_position_in_threadgroup threadgroup_position_in_grid threadgroups_per_grid
        threads_per_threadgroup""".split(),
        "uint3",
    ),
}
_LEAST_DEVICE_ELEMENTS = 8


class _Signature(NamedTuple):
    """What the generated source depends on, besides the kernel itself."""

    parameters: tuple[str, ...]
    template_parameters: tuple[str, ...]
    template_arguments: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class MetalKernel:
    """The body of a kernel, whose signature follows from the arrays that it is called with."""

    name: str
    input_names: Sequence[str]
    output_names: Sequence[str]
    source: str
    header: str
    ensure_row_contiguous: bool
    atomic_outputs: bool
    fast_math: bool
    _kernels: dict[_Signature, _core.Kernel] = field(default_factory=dict, repr=False)

    def __call__(
        self,
        *,
        inputs: Sequence[Any],
        output_shapes: Sequence[Sequence[int]],
        output_dtypes: Sequence[Any],
        grid: Sequence[int],
        threadgroup: Sequence[int],
        template: Sequence[tuple[str, Any]] | None = None,
        init_value: float | None = None,
        verbose: bool = False,
        stream: object = None,
    ) -> list[Any]:
        """Launch `grid` threads, and return the outputs as arrays of the inputs' library and device."""
        self._check_length("inputs", inputs, len(self.input_names))
        self._check_length("output_shapes", output_shapes, len(self.output_names))
        self._check_length("output_dtypes", output_dtypes, len(self.output_names))
        self._check_length("threadgroup", threadgroup, len(grid))

        bound: dict[str, object] = {}
        for name, value in zip(self.input_names, inputs, strict=True):
            self._bind_input(name, value, bound)

        framework = framework_of(next((x for x in inputs if getattr(x, "ndim", 0) > 0), output_dtypes[0]))
        outputs = []
        for name, shape, dtype in zip(self.output_names, output_shapes, output_dtypes, strict=True):
            element = self._type(name, known_as := dtype_name(dtype))
            outputs.append(framework.make(tuple(shape), framework.dtype(known_as, dtype), init_value))
            bound[f"device {f'atomic<{element}>' if self.atomic_outputs else element}* {name}"] = outputs[-1]

        entries = [self._template_entry(name, value) for name, value in template or ()]
        signature = _Signature(tuple(bound), tuple(p for p, _ in entries), tuple(a for _, a in entries))
        if verbose:
            print(f"Generated source code for `{self.name}`:\n```\n{self._generate(signature)}\n```")
        kernel = self._kernels.get(signature) or self._compile(signature)
        group_size = [min(size, max(threads, 1)) for size, threads in zip(threadgroup, grid, strict=True)]
        kernel(*bound.values(), threads=grid, group_size=group_size)
        return outputs

    def _check_length(self, keyword: str, values: Sequence[object], expected: int) -> None:
        if len(values) != expected:
            raise ArgumentError(f"{self.name}: {keyword} needs {expected} entries, but got {len(values)}")

    def _type(self, name: str, dtype: str) -> str:
        if dtype not in _TYPES:
            raise ArgumentError(
                f"{self.name}: '{name}' is {dtype}, which Metal lacks; convert it, say to float32"
            )
        return _TYPES[dtype]

    def _bind_input(self, name: str, value: Any, bound: dict[str, object]) -> None:
        """Add its parameters to `bound`, each as its declaration and its argument."""
        if isinstance(value, numbers.Number):
            dtype = _SCALAR_DTYPES.get(type(value)) or dtype_name(type(value))
            bound[f"const constant {self._type(name, dtype)}& {name}"] = value
            return
        try:
            dtype, shape, strides, is_contiguous = _core.describe(value)
        except ArgumentError as error:
            raise ArgumentError(f"{self.name}: input '{name}' {error}") from None
        if not is_contiguous and self.ensure_row_contiguous:
            value = framework_of(value).contiguous(value)
            strides = _core.describe(value)[2]
        elif not is_contiguous:
            value = _core.Strided(value)

        space = "constant" if math.prod(shape) < _LEAST_DEVICE_ELEMENTS else "device"
        bound[f"const {space} {self._type(name, dtype)}{'*' if shape else '&'} {name}"] = value
        if shape and f"{name}_shape" in self.source:
            bound[f"const constant int* {name}_shape"] = shape
        if shape and f"{name}_strides" in self.source:
            bound[f"const constant int64_t* {name}_strides"] = strides
        if shape and f"{name}_ndim" in self.source:
            bound[f"const constant int& {name}_ndim"] = len(shape)

    def _template_entry(self, name: str, value: Any) -> tuple[str, str]:
        _check_identifier(self.name, name)
        if isinstance(value, bool):
            return f"bool {name}", str(value).lower()
        if isinstance(value, int | numbers.Integral):
            return f"int {name}", str(value)
        return f"typename {name}", self._type(name, dtype_name(value))

    def _generate(self, signature: _Signature) -> str:
        name = re.sub(r"\W", "_", self.name, flags=re.ASCII)
        function = f"custom_kernel_{name}"
        parameters = [f"{parameter} [[buffer({i})]]" for i, parameter in enumerate(signature.parameters)]
        parameters += [
            f"{kind} {word} [[{word}]]" for word, kind in _ATTRIBUTES.items() if word in self.source
        ]
        lines = [f'#line 1 "{name}.header"', self.header, f'#line 1 "{name}.signature"']
        if signature.template_parameters:
            lines.append(f"template <{', '.join(signature.template_parameters)}>")
        lines += [f"[[kernel]] void {function}(", ",\n".join(f"  {p}" for p in parameters) + ") {"]
        lines += [f'#line 1 "{name}.source"', self.source, "}"]
        if signature.template_parameters:
            instance = f"{function}<{', '.join(signature.template_arguments)}>"
            lines.append(f'template [[host_name("{function}")]] [[kernel]] decltype({instance}) {instance};')
        return "\n".join(lines)

    def _compile(self, signature: _Signature) -> _core.Kernel:
        library = make_library(_prelude() + self._generate(signature).encode(), fast_math=self.fast_math)
        kernel = self._kernels[signature] = library.kernel(library.kernel_names[-1])
        return kernel


@functools.cache
def _prelude() -> bytes:
    return (Path(__file__).parent / "metal_kernel_prelude.metal").read_bytes()


def _check_identifier(kernel: str, name: str) -> None:
    if not name.isidentifier():
        raise ArgumentError(f"{kernel}: {name!r} is not an identifier")


def metal_kernel(
    name: str,
    input_names: Sequence[str],
    output_names: Sequence[str],
    source: str,
    header: str = "",
    ensure_row_contiguous: bool = True,
    atomic_outputs: bool = False,
    compile_options: Mapping[str, str] | None = None,
) -> MetalKernel:
    """As `mx.fast.metal_kernel`, for NumPy, PyTorch, CuPy and MLX arrays. `source` is the kernel's body."""
    names = [*input_names, *output_names]
    if not output_names or len(set(names)) != len(names):
        raise ArgumentError(
            f"{name}: needs at least one output, and a different name for each input and output"
        )
    for argument in names:
        _check_identifier(name, argument)
    options = {"math_mode": "safe", **(compile_options or {})}
    if len(options) > 1 or options["math_mode"] not in ("safe", "relaxed", "fast"):
        raise ArgumentError(
            f"{name}: compile_options takes a math_mode of safe, relaxed or fast, but got {options}"
        )
    fast_math = options["math_mode"] == "fast"
    return MetalKernel(
        name,
        tuple(input_names),
        tuple(output_names),
        source,
        header,
        ensure_row_contiguous,
        atomic_outputs,
        fast_math,
    )
