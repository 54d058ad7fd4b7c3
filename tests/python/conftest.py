import os
import subprocess
import sys
from pathlib import Path

import pytest

import ingot

HAS_CUDA = any(name.startswith("cuda") for name in ingot.devices())
needs_cuda = pytest.mark.skipif(not HAS_CUDA, reason="no NVIDIA GPU")
EXAMPLES = Path(__file__).parents[2] / "examples" / "python"

ADD = """
kernel void add(device float* out, device const float* a, device const float* b,
                uint i [[thread_position_in_grid]]) {
  out[i] = a[i] + b[i];
}
"""


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def device(request):
    return request.param


@pytest.fixture(scope="session")
def add():
    return ingot.compile_shader(ADD).add


def kernel(parameters, body, before="", **options):
    """A kernel named `k`, in which `i` is the thread's position."""
    source = f"""#include <metal_stdlib>
using namespace metal;
{before}
kernel void k({parameters}, uint i [[thread_position_in_grid]]) {{ {body} }}"""
    return ingot.compile_shader(source, **options).k


def start_python(script, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """Its output and errors, once it has ended well."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return output, errors
