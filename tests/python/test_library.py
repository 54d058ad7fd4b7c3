import os
import signal
import threading
import time

import numpy as np
import pytest
from conftest import ADD, finish, kernel, start_python

import ingot


def test_kernels_are_attributes_with_their_limits():
    library = ingot.compile_shader(
        ADD
        + """#include <metal_stdlib>
        [[max_total_threads_per_threadgroup(64)]]
        kernel void staged(device float* out, uint i [[thread_position_in_threadgroup]]) {
          threadgroup float tile[64];
          tile[i] = out[i];
          metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup);
          out[i] = tile[63 - i];
        }"""
    )
    assert dir(library) == ["add", "staged"]
    assert library.staged.max_threads_per_threadgroup == 64
    assert library.staged.thread_execution_width == 32
    assert library.staged.static_thread_group_memory_length == 256


def test_an_unknown_kernel_suggests_the_nearest():
    library = ingot.compile_shader(ADD)
    assert not hasattr(library, "sum")
    with pytest.raises(ingot.UnknownKernelError, match="no kernel 'ad'; the nearest are add"):
        library.kernel("ad")


def test_a_compile_error_is_a_syntax_error_with_its_place():
    with pytest.raises(SyntaxError, match=r"source\.metal:2:3: .*missing"):
        ingot.compile_shader("kernel void k() {\n  missing();\n}")


def test_a_file_finds_its_includes_and_defines(tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far" / "far.h").write_text("#define FAR 100")
    (tmp_path / "near.h").write_bytes(b"// caf\xe9\r\n#define NEAR 20\r\n")
    (tmp_path / "größe.metal").write_text(
        '#include "near.h"\n#include <far.h>\nkernel void k(device int* out) { *out = FAR + NEAR + GIVEN; }',
        encoding="utf-8-sig",
    )
    out = np.zeros(1, np.int32)
    ingot.compile_file(tmp_path / "größe.metal", defines={"GIVEN": 3}, include_dirs=[tmp_path / "far"]).k(out)
    assert out[0] == 123


def test_function_constants_go_by_name_or_index():
    library = ingot.compile_shader("""
        constant float scale [[function_constant(0)]];
        constant int2 steps [[function_constant(3)]];
        kernel void k(device float* out) { *out = scale * steps.x + steps.y; }""")
    out = np.zeros(1, np.float32)
    library.kernel("k", constants={"scale": 2.0, 3: (4, 1)})(out)
    assert out[0] == 9
    with pytest.raises(ingot.ArgumentError, match="function constant 'scale' needs a number, but got str"):
        library.kernel("k", constants={"scale": "2"})


def test_the_grid_defaults_as_in_pytorch():
    sizes = ingot.compile_shader("""
        kernel void k(device uint* out, uint3 at [[thread_position_in_grid]], uint3 all [[threads_per_grid]],
                      uint3 group [[threads_per_threadgroup]]) {
          if (at.x + at.y == 0) { out[0] = all.x; out[1] = all.y; out[2] = group.x; out[3] = group.y; }
        }""").k
    out = np.zeros((2, 2), np.uint32)
    for keywords, expected in [
        ({}, [[4, 1], [4, 1]]),
        ({"threads": 5000}, [[5000, 1], [1024, 1]]),
        ({"threads": (2000, 3)}, [[2000, 3], [1024, 1]]),
        ({"threads": [20, np.int64(9)], "group_size": (8, 4)}, [[20, 9], [8, 4]]),
        ({"threadgroups": (3, 2), "group_size": (8, 4)}, [[24, 8], [8, 4]]),
    ]:
        sizes(out, **keywords)
        assert out.tolist() == expected


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"threads": -1}, "threads needs whole numbers"),
        ({"threads": 2.0}, "threads needs whole numbers"),
        ({"threads": (1, 1, 1, 1)}, "1 to 3 dimensions, but got 4"),
        ({"threadgroups": 1}, "needs group_size"),
        ({"group_size": 2048}, "2048"),
        ({"grid": 1}, "no keyword 'grid'"),
    ],
)
def test_a_bad_grid_is_refused(add, keywords, message):
    with pytest.raises(ingot.ArgumentError, match=message):
        add(*np.zeros((3, 4), np.float32), **keywords)


def test_threadgroup_memory_is_sized_at_the_call():
    reverse = kernel(
        "device int* x, threadgroup int* tile",
        "tile[i] = x[i]; threadgroup_barrier(mem_flags::mem_threadgroup); x[i] = tile[63 - i];",
    )
    x = np.arange(64, dtype=np.int32)
    reverse(x, threadgroup_memory=256)
    assert x.tolist() == list(range(63, -1, -1))


def test_buffers_stay_on_their_device_between_calls(add, device):
    whole, result = ingot.Buffer(48, device), np.zeros(4, np.float32)
    whole.write(np.arange(8, dtype=np.float32))
    add(whole.slice(32, 16), whole.slice(0, 16), whole.slice(16, 16), threads=4)
    whole.slice(32, 16).read(result)
    assert result.tolist() == [4, 6, 8, 10]


def test_other_threads_run_while_a_kernel_does():
    wait = kernel(
        "device atomic_int* flags",
        """atomic_store_explicit(flags, 1, memory_order_relaxed);
        while (atomic_load_explicit(flags + 1, memory_order_relaxed) == 0) {}""",
    )
    flags = np.zeros(2, np.int32)
    thread = threading.Thread(target=wait, args=[flags], kwargs={"threads": 1})
    thread.start()
    while thread.is_alive() and not flags[0]:
        time.sleep(0.001)
    flags[1] = 1
    thread.join()
    assert flags[0] == 1


def test_ctrl_c_stops_a_kernel_and_the_next_one_runs():
    process = start_python("""
import ingot, numpy, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
library = ingot.compile_shader('''
    kernel void forever(volatile device int* x) { x[0] = 1; while (x[1] == 0) {} }
    kernel void mark(device int* x) { x[1] = 7; }''')
x = numpy.zeros(2, "int32")
def announce():
    while not x[0]: time.sleep(0.001)
    print("running", flush=True)
threading.Thread(target=announce, daemon=True).start()
try:
    library.forever(x, threads=1)
except KeyboardInterrupt:
    library.mark(x, threads=1)
    print(x[1])
""")
    assert process.stdout.readline() == "running\n"
    os.kill(process.pid, signal.SIGINT)
    assert finish(process)[0] == "7\n"
