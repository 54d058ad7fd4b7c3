"""Importing this makes tinygrad's METAL device, with tinygrad's own MetalRenderer, run on Ingot.

It runs on the device that INGOT_DEVICE names; without it, on a GPU if there is one.
"""

import sys
import time
from typing import Any

from tinygrad.device import BufferSpec, Compiled, CompileError, Compiler, LRUAllocator, Program, TinyELF
from tinygrad.renderer import cstyle

import ingot


class MetalRenderer(cstyle.MetalRenderer):
    """It adds nothing, but unpickling it imports this module into tinygrad's compiling workers."""


class MetalCompiler(Compiler):
    """tinygrad's binary is the source itself, since Ingot has its own cache."""

    def compile(self, src: str) -> bytes:
        try:
            ingot.compile_shader(src)
        except ingot.CompileError as error:
            raise CompileError(str(error)) from error
        return src.encode()


class MetalProgram(Program["MetalDevice"]):
    def __init__(self, dev: "MetalDevice", obj: TinyELF) -> None:
        self._kernel = ingot.compile_shader(obj.lib.decode()).kernel(obj.name)

    def __call__(
        self,
        *bufs: ingot.Buffer,
        global_size: tuple[int, int, int] = (1, 1, 1),
        local_size: tuple[int, int, int] = (1, 1, 1),
        vals: tuple[int, ...] = (),
        wait: bool = False,
        **_: Any,
    ) -> float | None:
        if wait:
            ingot.synchronize()
        start = time.perf_counter()
        self._kernel(*bufs, *vals, threadgroups=global_size, group_size=local_size)
        if not wait:
            return None
        ingot.synchronize()
        return time.perf_counter() - start


class MetalAllocator(LRUAllocator["MetalDevice"]):
    def _alloc(self, size: int, options: BufferSpec) -> ingot.Buffer:
        if options.external_ptr:
            raise NotImplementedError("Ingot's tinygrad device cannot adopt an MTLBuffer")
        return ingot.Buffer(size)

    def _copyin(self, dest: ingot.Buffer, src: memoryview) -> None:
        dest.write(src)

    def _copyout(self, dest: memoryview, src: ingot.Buffer) -> None:
        src.read(dest)

    def _offset(self, buf: ingot.Buffer, size: int, offset: int) -> ingot.Buffer:
        return buf.slice(offset, size)


class MetalDevice(Compiled):
    def __init__(self, device: str) -> None:
        # Apple7 is the first family with SIMD-group matrices.
        super().__init__(device, MetalAllocator(self), [MetalRenderer], MetalProgram, arch="Apple7")

    def synchronize(self) -> None:
        ingot.synchronize()


sys.modules["tinygrad.runtime.ops_metal"] = sys.modules[__name__]
